package agent

import (
	"context"
	"errors"
	"sync"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// sharedState is a turn's way to its run's state branch. The fence on that
// branch is what makes every change atomic, and a call id makes it happen once.
type sharedState struct {
	journal *journal.Journal
	// mirror copies a changed entry to KV.
	mirror func(ctx context.Context, run string, changed kvstate.Entry)

	team, run, agent string

	mu   sync.Mutex
	fold run.Shared
}

func (s *sharedState) get(ctx context.Context, key string) (kvstate.Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.journal.SyncShared(ctx, s.run, &s.fold)
	return s.fold.Get(key), err
}

// amend appends d unless it is done already, or check refuses it as things stand. The caller has the lock.
func (s *sharedState) amend(ctx context.Context, d events.Data, done func() bool, check func() error) (refusal, err error) {
	for {
		if err := s.journal.SyncShared(ctx, s.run, &s.fold); err != nil || done() {
			return nil, err
		}
		if refusal := check(); refusal != nil {
			return refusal, nil
		}
		address := events.Address{Team: s.team, To: events.Nobody, Run: s.run, Branch: events.StateBranch}
		e, err := s.journal.Write(ctx, events.Event{Address: address, Agent: s.agent, Data: d}, s.fold.Last)
		if err == nil {
			s.fold.Apply(e)
		}
		if !errors.Is(err, journal.ErrConflict) {
			return nil, err
		}
	}
}

func (s *sharedState) change(ctx context.Context, c events.StateChanged, revision *uint64) (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	refusal, err := s.amend(ctx, c, func() bool { return s.fold.Changed(c.CallID) != 0 }, func() error { return s.fold.Check(c, revision) })
	if err := errors.Join(refusal, err); err != nil {
		return 0, err
	}
	s.mirror(ctx, s.run, s.fold.Get(c.Key))
	return s.fold.Changed(c.CallID), nil
}

// reserve returns n branch ids for a call, the same ones each time.
func (s *sharedState) reserve(ctx context.Context, callID string, n int, allow func(*run.Shared) error) (ids []string, refusal, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	refusal, err = s.amend(ctx, events.BranchesReserved{CallID: callID, Count: n},
		func() bool { return len(s.fold.Reserved(callID)) > 0 }, func() error { return allow(&s.fold) })
	return s.fold.Reserved(callID), refusal, err
}

// mirror copies a change to KV. The change stands if that fails, and replay can make the copy again.
func (w *worker) mirror(ctx context.Context, run string, changed kvstate.Entry) {
	if _, err := w.bus.KV.PutState(ctx, run, changed); err != nil && w.bus.CreateMissing(ctx) == nil {
		_, _ = w.control.MirrorShared(ctx, run)
	}
}
