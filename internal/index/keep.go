package index

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/retry"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const (
	// flushEvery is how long changes to a run are gathered into one write.
	flushEvery = 250 * time.Millisecond
	// forgetAfter is how long the fold of a quiet open run is kept.
	forgetAfter = time.Minute
	parallel    = 16
)

// Observer is told of what a keeper finds. Its functions may be nil, and are called concurrently.
type Observer struct {
	// Changed gets each run that had new events.
	Changed func(*run.Run)
	// Misplaced gets a message that belongs to no run, since its subject has a bad id or the run has no main branch.
	Misplaced func(journal.Entry)
	// Newer gets the error of a run that a later release wrote, and that is therefore left out.
	Newer func(error)
}

// keeper gathers which runs have changed, and writes their entries.
type keeper struct {
	*Index
	observer Observer
	force    bool
	written  atomic.Int64

	mu    sync.Mutex
	dirty map[string]change
	heard journal.Heard
	seen  uint64
	known map[string]bool // in a rebuild, the runs that have a main branch

	covered uint64
	open    map[string]*cached
}

// change is a run's newest event, and the newest sequence of each of its branches that has moved.
type change struct {
	journal.Entry
	heads map[string]uint64
}

// cached is an open run, kept so that only its new events need be read.
type cached struct {
	run      *run.Run
	revision uint64
	used     time.Time
}

func (x *Index) keeper(from uint64) *keeper {
	return &keeper{Index: x, dirty: map[string]change{}, open: map[string]*cached{}, seen: from, covered: from}
}

// Keep follows the log and keeps the index up to date, until ctx ends.
func (x *Index) Keep(ctx context.Context, o Observer) {
	for ctx.Err() == nil {
		// Whatever went wrong, starting again from the stored checkpoint puts it right.
		if err := x.keepFromCheckpoint(ctx, o); !errors.Is(err, errLost) {
			bus.Sleep(ctx, flushEvery)
		}
	}
}

func (x *Index) keepFromCheckpoint(ctx context.Context, o Observer) error {
	from, _, err := x.checkpoint(ctx)
	if err != nil {
		return err
	}
	k := x.keeper(from)
	k.observer = o
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return x.journal.Hear(ctx, "*", k.hear) })
	marked := bus.NewAlarm()
	group.Go(func() error {
		return x.journal.Tail(ctx, from, func(e journal.Entry) error {
			k.mark(e)
			marked.Ring()
			return nil
		})
	})
	group.Go(func() error {
		for marked.Wait(ctx, nil) && bus.Sleep(ctx, flushEvery) {
			if err := k.flush(ctx); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return group.Wait()
}

// CatchUp brings the index to the present end of the log.
func (x *Index) CatchUp(ctx context.Context) error {
	for {
		from, _, err := x.checkpoint(ctx)
		if err == nil {
			err = x.keeper(from).readToEnd(ctx, nil)
		}
		if !errors.Is(err, errLost) {
			return err
		}
	}
}

func (k *keeper) readToEnd(ctx context.Context, progress func(seq uint64)) error {
	const batch = 2000
	flush := func() error {
		if progress != nil {
			progress(k.seen)
		}
		return k.flush(ctx)
	}
	err := k.journal.Scan(ctx, k.seen, func(e journal.Entry) error {
		k.mark(e)
		if len(k.dirty) >= batch {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (k *keeper) mark(e journal.Entry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.seen = e.Seq
	if e.Branch != events.StateBranch {
		heads := k.dirty[e.Run].heads
		if heads == nil {
			heads = map[string]uint64{}
		}
		heads[e.Branch] = e.Seq
		k.dirty[e.Run] = change{e, heads}
	}
	if k.known != nil && e.Branch == events.MainBranch {
		k.known[e.Run] = true
	}
}

func (k *keeper) hear(at events.Address, m *journal.Message) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.heard.Add(at, m)
}

// flush writes what has changed within one connection, or gives errLost. The bucket
// is not synced, so a server that was away may have lost what it had acknowledged.
func (k *keeper) flush(ctx context.Context) error {
	session := k.bus.Session()
	within, cancel := context.WithCancel(session)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	err := k.writeChanges(within)
	if err != nil && ctx.Err() == nil && session.Err() != nil && !k.bus.Conn.IsClosed() {
		return errLost
	}
	return cmp.Or(context.Cause(ctx), err)
}

// writeChanges writes the entries of the runs that have changed, oldest change first, and then the checkpoint.
func (k *keeper) writeChanges(ctx context.Context) error {
	k.mu.Lock()
	dirty, heard, seen := k.dirty, k.heard, k.seen
	k.dirty, k.heard = map[string]change{}, journal.Heard{}
	k.mu.Unlock()
	if seen == k.covered {
		return nil
	}
	now := time.Now()
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, e := range slices.SortedFunc(maps.Values(dirty), func(a, b change) int { return cmp.Compare(a.Seq, b.Seq) }) {
		c := cmp.Or(k.open[e.Run], &cached{run: run.New(e.Run)})
		c.used, k.open[e.Run] = now, c
		group.Go(func() error { return k.write(ctx, e, c, heard) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	maps.DeleteFunc(k.open, func(_ string, c *cached) bool { return c.run.Main().Ended() || now.Sub(c.used) > forgetAfter })
	if err := k.advance(ctx, k.covered, seen); err != nil {
		return err
	}
	k.covered = seen
	return nil
}

// read brings a run up to the change at least, since no later event may come to mend a stale entry.
func (k *keeper) read(ctx context.Context, at change, c *cached, heard journal.Heard) error {
	if events.CheckID(at.Run) != nil {
		return nil
	}
	log := k.journal.Knowing(heard, at.heads)
	stale := func(b *run.Branch) bool { return max(b.Last, b.EmptyAt) < at.heads[b.ID] }
	return retry.Until(ctx, func() (bool, error) {
		if err := log.Refresh(ctx, c.run); err != nil {
			return true, err
		}
		main := c.run.Main()
		if !main.Exists() {
			return main.EmptyAt >= at.Seq, nil
		}
		return !slices.ContainsFunc(c.run.Live(), stale), nil
	})
}

func (k *keeper) write(ctx context.Context, at change, c *cached, heard journal.Heard) error {
	if err := k.read(ctx, at, c, heard); errors.Is(err, events.ErrNewerFormat) {
		if k.observer.Newer != nil {
			k.observer.Newer(err)
		}
		return nil // a newer coordinator lists it, and it must not hold up the others
	} else if err != nil {
		return err
	}
	switch main := c.run.Main(); {
	case main.Pruned:
		if k.force { // a rebuild says how many entries it mended
			if _, _, err := k.bucket.Get(ctx, at.Run); err == nil {
				k.written.Add(1)
			}
		}
		return k.bucket.Remove(ctx, at.Run)
	case !main.Exists():
		if k.observer.Misplaced != nil {
			k.observer.Misplaced(at.Entry)
		}
		return nil
	}
	e := entry{Status: Listed(c.run.Status())}
	for _, b := range c.run.Live() {
		e.Seq = max(e.Seq, b.Last)
	}
	revision, changed, err := k.put(ctx, e, c.revision, k.force)
	c.revision = revision
	if changed {
		k.written.Add(1)
	}
	if err == nil && k.observer.Changed != nil {
		k.observer.Changed(c.run)
	}
	return err
}
