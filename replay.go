package baton

import (
	"context"

	"example.com/baton/internal/control"
)

// Replay says what to replay. Its zero value is the whole log.
type Replay struct {
	// Run limits the replay to one run.
	Run string
	// Progress, if set, is told now and then how far into the whole log the replay has read.
	Progress func(seq, last uint64)
}

// Replayed is what a replay found, and what it had to put right.
type Replayed struct {
	Runs int `json:"runs"`
	Open int `json:"open"`
	// IndexEntries and StateKeys count what was missing from KV, or out of date there.
	IndexEntries int        `json:"index_entries"`
	StateKeys    int        `json:"state_keys"`
	Requeued     []Requeued `json:"requeued"`
}

// Requeued is open work that had no delivery to come, and was sent again.
type Requeued struct {
	Run    string `json:"run"`
	Branch string `json:"branch"`
	To     string `json:"to"`
}

// Replay folds the log again. It rebuilds the run index and the shared state, and requeues open
// work that has no delivery to come. It calls no model and no tool, and is safe beside live daemons.
func (c *Client) Replay(ctx context.Context, o Replay) (Replayed, error) {
	if o.Progress == nil {
		o.Progress = func(_, _ uint64) {}
	}
	var m control.Mended
	var err error
	if o.Run != "" {
		m, err = c.control.ReplayRun(ctx, o.Run)
	} else {
		m, err = c.control.Replay(ctx, o.Progress)
	}
	r := Replayed{Runs: m.Runs, Open: m.Open, IndexEntries: m.Entries, StateKeys: m.StateKeys, Requeued: []Requeued{}}
	for _, a := range m.Requeued {
		r.Requeued = append(r.Requeued, Requeued{Run: a.Run, Branch: a.Branch, To: a.To})
	}
	return r, err
}
