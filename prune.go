package baton

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/baton/internal/bus"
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
// A pruned run's id stays taken for at least seven days, so that no late delivery revives it. [Client.Usage] keeps what it used.
// It also removes the folders that killed workers have left on this machine.
func (c *Client) Prune(ctx context.Context, o Prune) (Pruned, error) {
	if o.OlderThan < 0 {
		return Pruned{}, fmt.Errorf("the age of runs to prune cannot be negative: %s", o.OlderThan)
	}
	if !o.DryRun {
		scratch.Reclaim(os.TempDir())
		scratch.Reclaim(filepath.Dir(c.dataDir))
	}
	now := time.Now() // what has ended by now is in the ledger before it goes
	if !o.DryRun {
		if err := c.recordUsage(bus.UseReserve(ctx)); err != nil {
			return Pruned{}, fmt.Errorf("record usage: %w", err)
		}
	}
	p, err := c.control.Prune(ctx, control.Pruning{Now: now, OlderThan: o.OlderThan, DryRun: o.DryRun})
	return Pruned(p), err
}

// retain prunes the runs that ended more than age ago, again and again until ctx ends.
func (c *Client) retain(ctx context.Context, age time.Duration) {
	every := min(max(age/10, time.Second), time.Hour) // each prune goes through the whole log
	for pause := time.Second; bus.Sleep(ctx, pause); pause = every {
		pruned, err := c.Prune(ctx, Prune{OlderThan: age})
		if len(pruned.Runs) > 0 {
			c.log.Info().Int("runs", len(pruned.Runs)).Int("objects", pruned.Objects).Msg("pruned")
		}
		if err != nil && ctx.Err() == nil {
			c.log.Warn().Err(err).Msg("could not prune; will try again")
		}
	}
}
