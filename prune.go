package baton

import (
	"context"
	"fmt"
	"time"

	"example.com/baton/internal/control"
)

// Prune says which runs to remove.
type Prune struct {
	// OlderThan is how long ago a run must have ended. Zero takes every run that has ended.
	OlderThan time.Duration
	// DryRun only reports what would be removed.
	DryRun bool
}

// Pruned is what a prune removed.
type Pruned struct {
	Runs []string `json:"runs"`
	// Objects counts stored files and large payloads, also those of runs that never began.
	Objects int `json:"objects"`
	// Tombstones counts the runs of earlier prunes whose ids are free again.
	Tombstones int `json:"tombstones"`
}

// Prune removes ended runs with their payloads, files and shared state, and never an open run.
// A pruned run's id stays taken for at least seven days, so that no late delivery revives it.
func (c *Client) Prune(ctx context.Context, o Prune) (Pruned, error) {
	if o.OlderThan < 0 {
		return Pruned{}, fmt.Errorf("the age of runs to prune cannot be negative: %s", o.OlderThan)
	}
	p, err := c.control.Prune(ctx, control.Pruning{Now: time.Now(), OlderThan: o.OlderThan, DryRun: o.DryRun})
	return Pruned(p), err
}
