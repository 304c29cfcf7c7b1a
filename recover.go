package baton

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/baton/internal/backup"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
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

// Prompt is what a model was sent in one call.
type Prompt struct {
	// Seq is the event that records the call's reply or failure.
	Seq      uint64             `json:"sequence"`
	Branch   string             `json:"branch"`
	Agent    string             `json:"agent"`
	Messages []provider.Message `json:"messages"`
	Tools    []provider.Tool    `json:"tools"`
}

// Prompts returns what each model was sent, given all of a run's events, as [Client.Events] has them.
// It leaves out the turns of external agents that recorded no prompt.
func Prompts(history []Event) []Prompt {
	prompts := []Prompt{}
	if len(history) == 0 {
		return prompts
	}
	r := run.New(history[0].Run)
	for _, e := range history {
		switch e.Data.(type) {
		case events.ModelReplied, events.ModelFailed:
			if b := r.Branch(e.Branch); b.Turn.Prompt != nil {
				sent := b.Request()
				prompts = append(prompts, Prompt{Seq: e.Seq, Branch: b.ID, Agent: b.Agent, Messages: sent.Messages, Tools: sent.Tools})
			}
		}
		r.Apply(e)
	}
	return prompts
}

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

// Backup describes a backup file.
type Backup struct {
	Format  int       `json:"format"`
	Version string    `json:"version"` // of the Baton that wrote it
	Created time.Time `json:"created"`
	Events  uint64    `json:"events"`
	Tasks   uint64    `json:"tasks"` // that waited for a coordinator
}

func describeBackup(m backup.Manifest) Backup {
	return Backup{Format: m.Format, Version: m.Version, Created: m.Created, Events: m.Messages(bus.LogStream), Tasks: m.Messages(bus.TaskStream)}
}

// Backup writes one file with all that the bus needs to go on, while work continues.
// The file appears whole or not at all, and only its owner can read it.
func (c *Client) Backup(ctx context.Context, path string) (Backup, error) {
	m, err := backup.Save(ctx, c.control.Bus, path, Version())
	return describeBackup(m), err
}

// Restore fills an empty store from a backup, and replays it, so that its open runs go on.
// Before it changes anything, it refuses a damaged file, a newer format
// ([events.ErrNewerFormat]), and a store that has runs or tasks ([ErrRefused]).
func (c *Client) Restore(ctx context.Context, path string) (Backup, Replayed, error) {
	m, err := backup.Restore(ctx, c.control.Bus, path)
	if errors.Is(err, backup.ErrNotEmpty) {
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return Backup{}, Replayed{}, err
	}
	replayed, err := c.Replay(ctx, Replay{})
	return describeBackup(m), replayed, err
}
