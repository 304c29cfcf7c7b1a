package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// store is a bus with no daemons, whose runs the test writes.
type store struct {
	*Control
	t   *testing.T
	ctx context.Context
}

func newStore(t *testing.T) store {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	b, err := bus.Open(ctx, bus.Options{URL: natstest.Server(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return store{New(b), t, ctx}
}

func (s store) ok(_ any, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s store) first() events.Handoff {
	h, err := run.Roster{Team: "t", Agents: []string{"a"}}.Start(handoff.State{Task: "task"}, nil, time.Now())
	s.ok(nil, err)
	return h
}

// stock stores what comes before a run's first event: an object and shared state.
func (s store) stock(id string) {
	s.ok(s.Journal.Store(s.ctx, id, "payload"))
	s.ok(nil, s.seedShared(s.ctx, "t", id, []events.Data{events.StateChanged{CallID: "c", Key: "k", Value: []byte("1")}}))
}

func (s store) begin(id string) {
	s.stock(id)
	s.ok(s.Start(s.ctx, "t", id, "task", s.first()))
}

func (s store) beginAndCancel(id string) {
	s.begin(id)
	s.ok(s.Cancel(s.ctx, id, ""))
}

// prunes prunes as if some time had passed.
func (s store) prunes(after, olderThan time.Duration, want Pruned) {
	s.t.Helper()
	got, err := s.Prune(s.ctx, Pruning{Now: time.Now().Add(after), OlderThan: olderThan})
	if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("pruned %+v (%v), want %+v", got, err, want)
	}
}

// holds checks the number of messages of each kind. An object has two.
func (s store) holds(events, objects, keys uint64) {
	s.t.Helper()
	for name, want := range map[string]uint64{bus.LogStream: events, "OBJ_" + bus.ObjectsBucket: 2 * objects, "KV_BATON_STATE": keys} {
		info, err := s.Bus.StreamInfo(s.ctx, name)
		if s.ok(nil, err); info.State.Msgs != want {
			s.t.Errorf("%s has %d messages, want %d", name, info.State.Msgs, want)
		}
	}
}

func TestPruneTakesOnlyRunsThatEndedLongEnoughAgo(t *testing.T) {
	s := newStore(t)
	s.beginAndCancel("r")
	s.begin("r-open")
	s.beginAndCancel("retried")
	s.ok(s.Retry(s.ctx, "retried"))
	s.ok(nil, s.Index.CatchUp(s.ctx))
	s.prunes(0, time.Hour, Pruned{})
	if p, err := s.Prune(s.ctx, Pruning{Now: time.Now(), DryRun: true}); err != nil || !slices.Equal(p.Runs, []string{"r"}) {
		t.Fatalf("a dry run gave %+v, %v", p, err)
	}
	s.holds(9, 3, 3)

	s.prunes(1000*time.Hour, time.Hour, Pruned{Runs: []string{"r"}, Objects: 1})
	s.holds(7, 2, 2)
	if list, err := s.Index.List(s.ctx, index.Filter{}); err != nil || len(list) != 2 {
		t.Errorf("the index has %+v (%v), want the two open runs", list, err)
	}
}

func TestALateAppendCannotReviveAPrunedRun(t *testing.T) {
	s := newStore(t)
	s.begin("r")
	stale, err := s.Journal.Load(s.ctx, "r")
	s.ok(nil, err)
	s.ok(s.Cancel(s.ctx, "r", ""))
	s.prunes(0, 0, Pruned{Runs: []string{"r"}, Objects: 1})

	if _, err := s.Start(s.ctx, "t", "r", "task", s.first()); !errors.Is(err, ErrIDTaken) {
		t.Errorf("the task, delivered again: %v", err)
	}
	if _, err := s.Journal.Extend(s.ctx, stale.Main(), events.TurnStarted{}); !errors.Is(err, journal.ErrConflict) {
		t.Errorf("a late worker: %v", err)
	}
	// These are stored, since a new branch expects nothing and a stray has no fence.
	s.ok(s.Journal.Extend(s.ctx, &run.Branch{Team: "t", Run: "r", ID: "b1"}, s.first()))
	stray := run.Branch{Team: "t", Run: "r", ID: events.MainBranch}
	late := stray.Event(s.first())
	late.ID = "late"
	body, err := late.MarshalJSON()
	s.ok(nil, err)
	s.ok(s.Bus.JS.Publish(s.ctx, late.Subject(), body))
	for range 2 {
		if _, err := s.Retry(s.ctx, "r"); !errors.Is(err, journal.ErrNotFound) {
			t.Errorf("a retry: %v", err)
		}
		s.prunes(0, 0, Pruned{})
		s.holds(1, 0, 0)
	}

	s.prunes(tombstoneLife-time.Minute, 0, Pruned{})
	s.prunes(tombstoneLife+time.Minute, 0, Pruned{Tombstones: 1})
	s.holds(0, 0, 0)
	s.begin("r")
}

func TestPruneFinishesOneThatWasCutShort(t *testing.T) {
	s := newStore(t)
	s.beginAndCancel("r")
	s.ok(s.Journal.Amend(s.ctx, "r", func(r *run.Run) (*run.Branch, events.Data, error) { return r.Main(), events.RunPruned{}, nil }))
	s.prunes(0, 1000*time.Hour, Pruned{Objects: 1})
	s.holds(1, 0, 0)
}

func TestPruneRemovesWhatARunThatNeverBeganLeft(t *testing.T) {
	s := newStore(t)
	s.stock("never")
	s.stock("queued")
	s.ok(s.Bus.JS.Publish(s.ctx, events.TaskSubject("t"), []byte(`{"id":"queued","task":"task"}`)))
	s.prunes(0, 0, Pruned{}) // it may be about to begin
	s.prunes(startGrace+time.Minute, 0, Pruned{Objects: 1})
	s.holds(2, 1, 1)
	s.ok(s.Start(s.ctx, "t", "queued", "task", s.first()))
}

func TestOfAPruneAndARetryExactlyOneWins(t *testing.T) {
	s := newStore(t)
	const runs = 40
	for i := range runs {
		s.beginAndCancel(fmt.Sprint("r", i))
	}
	var wg sync.WaitGroup
	var pruned Pruned
	var fault error
	wg.Go(func() { pruned, fault = s.Prune(s.ctx, Pruning{Now: time.Now()}) })
	retries := make([]error, runs)
	for i := range runs {
		_, retries[i] = s.Retry(s.ctx, fmt.Sprint("r", i))
	}
	wg.Wait()
	s.ok(nil, fault)
	for i, err := range retries {
		if gone := slices.Contains(pruned.Runs, fmt.Sprint("r", i)); gone && !errors.Is(err, journal.ErrNotFound) || !gone && err != nil {
			t.Errorf("r%d: pruned is %v, and the retry gave %v", i, gone, err)
		}
	}
	gone := uint64(len(pruned.Runs))
	s.holds(gone+4*(runs-gone), runs-gone, runs-gone)
}
