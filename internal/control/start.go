package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// ErrIDTaken means that the id belongs to a run with another task, or of another team.
var ErrIDTaken = errors.New("the run id is taken")

// Start appends a run's first event, and reports whether the run is new. The same
// task under the same id is the same run. Another task gives [ErrIDTaken].
func (c *Control) Start(ctx context.Context, teamName, id, task string, first events.Data) (bool, error) {
	if err := c.checkWords(first); err != nil {
		return false, err
	}
	main := run.Branch{Team: teamName, Run: id, ID: events.MainBranch, Traceparent: trace.Begin(ctx, teamName, id)}
	_, err := c.Journal.Append(ctx, main.Event(first), 0)
	if !errors.Is(err, journal.ErrConflict) {
		return err == nil, err
	}
	return false, c.sameRun(ctx, teamName, id, task, contextOf(first))
}

func contextOf(first events.Data) handoff.Object {
	switch d := first.(type) {
	case events.Handoff:
		return d.Progress.Context
	case events.Fanout:
		return d.Progress.Context
	}
	return handoff.Object{}
}

// checkWords refuses a first event whose tasks, constraints or context the log would alter.
func (c *Control) checkWords(first events.Data) error {
	var states []handoff.State
	switch d := first.(type) {
	case events.Handoff:
		states = append(states, d.State)
	case events.Fanout:
		states = append(states, d.State)
		for _, b := range d.Branches {
			states = append(states, handoff.State{Task: b.Task})
		}
	}
	for _, s := range states {
		if err := c.Journal.CheckWords(run.WithContext(s, contextOf(first))); err != nil {
			return refused("%v", err)
		}
	}
	return nil
}

// sameRun returns nil if the run exists and has that team, task and context.
func (c *Control) sameRun(ctx context.Context, teamName, id, task string, given handoff.Object) error {
	r := run.New(id)
	if err := c.Journal.Sync(ctx, r.Main()); err != nil {
		return err
	}
	switch s := r.Status(); {
	case !r.Main().Exists():
		return fmt.Errorf("%w: %s", journal.ErrNotFound, id)
	case r.Main().Pruned:
		return fmt.Errorf("%w: %s was pruned lately", ErrIDTaken, id)
	case !strings.EqualFold(s.Team, teamName):
		return fmt.Errorf("%w: %s is a run of team %s", ErrIDTaken, id, s.Team)
	case !c.sameTask(s.State, task) && !c.beganWith(ctx, id, task):
		return fmt.Errorf("%w: %s has a different task, %q", ErrIDTaken, id, s.Title)
	}
	r, err := c.loadPastEnd(ctx, id) // an end does not repeat the context
	if err == nil && !r.Main().HasContext(given) {
		return fmt.Errorf("%w: %s has a different context", ErrIDTaken, id)
	}
	return err
}

func (c *Control) sameTask(s handoff.State, task string) bool {
	return strings.TrimSpace(s.Task) == strings.TrimSpace(c.Journal.Redact(task))
}

// beganWith reports whether a run's first task was this one. A follow-up may have replaced it since.
func (c *Control) beganWith(ctx context.Context, id, task string) bool {
	history, err := c.Journal.Since(ctx, id, events.MainBranch, 0)
	return err == nil && len(history) > 0 && c.sameTask(run.Fold(id, history[:1]).Main().State, task)
}

// StartCampaign starts a run as the parallel branches of a coordination file.
func (c *Control) StartCampaign(ctx context.Context, t team.Team, id string, first events.Fanout, shared handoff.Object) (bool, error) {
	if err := c.sameRun(ctx, t.Name, id, first.State.Task, first.Progress.Context); !errors.Is(err, journal.ErrNotFound) {
		return false, err
	}
	if err := c.checkWords(first); err != nil {
		return false, err
	}
	seed := []events.Data{events.BranchesReserved{CallID: "campaign", Count: len(first.Branches)}}
	for key, value := range shared.All() {
		change := events.StateChanged{CallID: "campaign:" + key, Key: key, Value: value}
		if err := new(run.Shared).Check(change, nil); err != nil {
			return false, refused("shared_state: %v", err)
		}
		if source, found := c.Journal.Secrets().Source(string(value)); found {
			return false, refused("shared_state: %s holds a secret (%s)", key, source)
		}
		seed = append(seed, change)
	}
	if err := c.seedShared(ctx, t.Name, id, seed); err != nil {
		return false, err
	}
	return c.Start(ctx, t.Name, id, first.State.Task, first)
}

// seedShared writes the state branch of a run that is about to start. It goes on where an earlier try stopped.
func (c *Control) seedShared(ctx context.Context, teamName, id string, seed []events.Data) error {
	done, err := c.Journal.Since(ctx, id, events.StateBranch, 0)
	if err != nil {
		return err
	}
	var last uint64
	if len(done) > 0 {
		last = done[len(done)-1].Seq
	}
	at := events.Address{Team: teamName, To: events.Nobody, Run: id, Branch: events.StateBranch}
	for _, d := range seed[min(len(done), len(seed)):] {
		e, err := c.Journal.Append(ctx, events.Event{Address: at, Data: d}, last)
		if err != nil {
			return err
		}
		last = e.Seq
	}
	_, err = c.MirrorShared(ctx, id)
	return err
}

// MirrorShared copies a run's shared state from the log to KV, and returns how many keys it had to write.
func (c *Control) MirrorShared(ctx context.Context, id string) (written int, err error) {
	var shared run.Shared
	if err := c.Journal.SyncShared(ctx, id, &shared); err != nil {
		return 0, err
	}
	for _, entry := range shared.Entries() {
		changed, err := c.Bus.KV.PutState(ctx, id, entry)
		if err != nil {
			return written, err
		}
		if changed {
			written++
		}
	}
	return written, nil
}

// Fork starts the run newID from the nth handoff of another, with that handoff's
// files and the shared state of its time. An edited state replaces the handoff's own.
func (c *Control) Fork(ctx context.Context, id string, n int, newID string, edited *handoff.State) error {
	history, err := c.Journal.History(ctx, id)
	if err != nil {
		return err
	}
	hops := run.Handoffs(history)
	if n < 1 || n > len(hops) {
		return refused("run %s has %d handoffs, so there is no hop %d", id, len(hops), n)
	}
	if taken, err := c.Journal.Last(ctx, newID, events.MainBranch); err != nil || taken != nil {
		return errors.Join(err, fmt.Errorf("%w: %s", ErrIDTaken, newID))
	}
	at := hops[n-1]
	before := history[:slices.IndexFunc(history, func(e events.Event) bool { return e.Seq == at.Seq })+1]
	b := run.Fold(id, before).Branch(at.Branch)
	roster, err := c.Roster(ctx, at.Team)
	if err != nil && !errors.Is(err, ErrUnknownTeam) {
		return err
	}
	first, err := b.Fork(roster, edited, time.Now())
	if err != nil {
		return refused("%v", err)
	}
	first.ForkOf = &events.ForkOf{Run: id, Hop: n}
	if err := c.checkWords(first); err != nil {
		return err
	}
	if files := first.Progress.Files; files != nil {
		from, to := c.Journal.Blobs(id), c.Journal.Blobs(newID)
		if err := to.SharePacks(ctx, from); err != nil {
			return err
		}
		for _, tree := range []string{files.Seed, files.Tree} {
			if err := filetree.Copy(ctx, from, to, tree); err != nil {
				return err
			}
		}
	}
	var seed []events.Data
	for _, e := range before {
		if change, ok := e.Data.(events.StateChanged); ok {
			change.CallID = "fork:" + change.CallID // the new run numbers its calls afresh
			seed = append(seed, change)
		}
	}
	if err := c.seedShared(ctx, at.Team, newID, seed); err != nil {
		return err
	}
	_, err = c.Start(ctx, at.Team, newID, first.State.Task, first)
	return err
}
