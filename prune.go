package baton

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/baton/internal/control"
	"example.com/baton/internal/scratch"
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
// It also removes the folders that killed workers have left on this machine.
func (c *Client) Prune(ctx context.Context, o Prune) (Pruned, error) {
	if o.OlderThan < 0 {
		return Pruned{}, fmt.Errorf("the age of runs to prune cannot be negative: %s", o.OlderThan)
	}
	if !o.DryRun {
		scratch.Reclaim(os.TempDir())
		scratch.Reclaim(filepath.Dir(c.dataDir))
	}
	p, err := c.control.Prune(ctx, control.Pruning{Now: time.Now(), OlderThan: o.OlderThan, DryRun: o.DryRun})
	return Pruned(p), err
}
