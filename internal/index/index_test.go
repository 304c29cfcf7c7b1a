package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

type fixture struct {
	*Index
	t   *testing.T
	ctx context.Context
}

func setUp(t *testing.T) fixture {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	f := fixture{t: t, ctx: ctx}
	b, err := bus.Open(ctx, bus.Options{URL: natstest.Server(t)})
	f.check(err)
	t.Cleanup(b.Close)
	f.Index = New(b, journal.New(b))
	return f
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) start(team, id, workspace string) {
	f.t.Helper()
	first, err := run.Roster{Team: team, Agents: []string{"a"}}.Start(handoff.State{Task: "task"}, nil, time.Now())
	f.check(err)
	first.Progress.Workspace = workspace
	_, err = f.journal.Extend(f.ctx, &run.Branch{Team: team, Run: id, ID: events.MainBranch}, first)
	f.check(err)
}

func (f fixture) end(id string, how events.Stage) {
	f.t.Helper()
	_, err := f.journal.Amend(f.ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) { return r.Main(), r.Ending(how, "", ""), nil })
	f.check(err)
}

func (f fixture) ids(filter Filter) (ids []string) {
	f.t.Helper()
	list, err := f.List(f.ctx, filter)
	f.check(err)
	for _, s := range list {
		ids = append(ids, s.ID)
	}
	return ids
}

func (f fixture) lists(filter Filter, want ...string) {
	f.t.Helper()
	if got := f.ids(filter); !slices.Equal(got, want) {
		f.t.Errorf("%+v lists %v, want %v", filter, got, want)
	}
}

// covers waits until the checkpoint has reached the end of the log.
func (f fixture) covers() {
	f.t.Helper()
	last, err := f.journal.LastSeq(f.ctx)
	for seq := uint64(0); err == nil && seq < last; seq, _, err = f.checkpoint(f.ctx) {
		time.Sleep(10 * time.Millisecond)
	}
	f.check(err)
}

func TestFilters(t *testing.T) {
	f := setUp(t)
	f.lists(Filter{})
	f.start("red", "r1", "/one")
	f.start("red", "r2", "/two")
	f.start("blue", "r3", "/one")
	f.end("r1", events.Failed)
	f.check(f.CatchUp(f.ctx))
	f.lists(Filter{}, "r1", "r3", "r2")
	f.lists(Filter{Team: "RED"}, "r1", "r2")
	f.lists(Filter{Open: true}, "r3", "r2")
	f.lists(Filter{Status: events.Failed}, "r1")
	f.lists(Filter{Workspace: "/one", Open: true}, "r3")
	f.lists(Filter{Team: "green"})
}

func TestAPageIsTheStartOfTheWholeList(t *testing.T) {
	f := setUp(t)
	f.start("rare", "oldest", "")
	for i := range 400 {
		f.start("t", fmt.Sprint("r", i), "")
	}
	f.check(f.CatchUp(f.ctx))
	f.end("r7", events.Completed)
	f.check(f.CatchUp(f.ctx))
	whole := f.ids(Filter{})
	if len(whole) != 401 || whole[0] != "r7" || whole[1] != "r399" {
		t.Fatalf("%d runs, starting with %v", len(whole), whole[:2])
	}
	for _, n := range []int{1, 10, 64, 150, 401, 1000} {
		f.lists(Filter{Limit: n}, whole[:min(n, len(whole))]...)
	}
	f.lists(Filter{Team: "rare", Limit: 1}, "oldest")

	// A rebuild writes old runs last, which must not put them on the first page.
	for _, id := range whole[200:] {
		f.check(f.bucket.Remove(f.ctx, id))
	}
	_, err := f.Rebuild(f.ctx, Observer{}, nil)
	f.check(err)
	f.lists(Filter{Limit: 10}, whole[:10]...)
}

func TestTwoKeepersAgreeWithTheLogAndOutliveTheBucket(t *testing.T) {
	f := setUp(t)
	ctx, stop := context.WithCancel(f.ctx)
	var keepers sync.WaitGroup
	defer keepers.Wait()
	defer stop()
	for range 2 {
		keepers.Go(func() { New(f.bus, f.journal).Keep(ctx, Observer{}) })
	}
	for i := range 60 {
		f.start("t", fmt.Sprint("r", i), "")
		switch i {
		case 20:
			f.covers()
		case 40:
			f.covers()
			f.check(f.bus.JS.DeleteKeyValue(f.ctx, bus.RunsBucket))
		}
		if i%2 == 1 {
			f.end(fmt.Sprint("r", i/2), events.Completed)
		}
	}
	f.covers()
	if done, open := f.ids(Filter{Status: events.Completed}), f.ids(Filter{Open: true}); len(done) != 30 || len(open) != 30 {
		t.Errorf("%d completed and %d open, want 30 of each", len(done), len(open))
	}
	if n, err := f.Rebuild(f.ctx, Observer{}, nil); n != 0 || err != nil {
		t.Errorf("a rebuild wrote %d entries (%v), want none", n, err)
	}
}

func TestRebuildMendsWrongEntriesAndDropsUnknownOnes(t *testing.T) {
	f := setUp(t)
	f.start("t", "garbled", "")
	f.start("t", "right", "")
	f.check(f.CatchUp(f.ctx))
	f.check(f.bucket.Put(f.ctx, "garbled", []byte("not JSON")))
	f.check(f.bucket.Put(f.ctx, "ghost", []byte(`{"id":"ghost","status":"running"}`)))
	if n, err := f.Rebuild(f.ctx, Observer{}, nil); n != 2 || err != nil {
		t.Errorf("mended %d entries (%v), want 2", n, err)
	}
	f.lists(Filter{}, "right", "garbled")
}

// A server that is killed loses the index's latest writes, though it has acknowledged them.
func TestACheckpointNeverCoversWritesFromBeforeAReconnect(t *testing.T) {
	f := setUp(t)
	f.start("t", "r", "")
	var lose sync.Once
	written := make(chan struct{}, 2)
	ctx, stop := context.WithCancel(f.ctx)
	var keeping sync.WaitGroup
	defer keeping.Wait()
	defer stop()
	keeping.Go(func() {
		f.Keep(ctx, Observer{Changed: func(*run.Run) {
			lose.Do(func() {
				session := f.bus.Session()
				if err := errors.Join(f.bucket.Remove(ctx, "r"), f.bus.Conn.ForceReconnect()); err != nil {
					t.Error(err)
				}
				<-session.Done()
			})
			select {
			case written <- struct{}{}:
			default:
			}
		}})
	})
	for range 2 {
		select {
		case <-written:
		case <-ctx.Done():
			t.Fatal("the lost entry was not written again")
		}
	}
	f.lists(Filter{}, "r")
}
