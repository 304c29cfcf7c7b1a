package control

import (
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const (
	// tombstoneLife is how long a pruned run's id stays taken, so that no late append revives it.
	tombstoneLife = 7 * 24 * time.Hour
	// startGrace is how long a run may take from its first stored file to its first event.
	startGrace = time.Hour
)

// Pruning says what to remove.
type Pruning struct {
	Now       time.Time
	OlderThan time.Duration
	DryRun    bool
}

// Pruned is what a prune removed.
type Pruned struct {
	Runs                []string
	Objects, Tombstones int
}

// remains is all that the bus holds under one run id.
type remains struct {
	id       string
	branches map[string]uint64 // the last sequence of each
	events   int
	newest   time.Time
	objects  []*jetstream.ObjectInfo
}

// Prune removes the runs that ended long enough ago, and what runs that never began have left.
//
// A run is first closed for good by a tombstone, behind the fence of its main branch, so a
// retry either comes first or finds no run. Whatever is left beside a tombstone is
// rubbish, which is how a later prune finishes one that was cut short.
func (c *Control) Prune(ctx context.Context, p Pruning) (Pruned, error) {
	ctx = bus.UseReserve(ctx)
	total := Pruned{Runs: []string{}}
	all, objects, err := c.survey(ctx)
	if err != nil {
		return total, err
	}
	var mu sync.Mutex
	emptied := map[string]bool{} // the runs whose objects go
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, left := range all {
		group.Go(func() error {
			one, err := c.pruneRun(ctx, p, left)
			mu.Lock()
			defer mu.Unlock()
			total.Runs = append(total.Runs, one.Runs...)
			total.Objects += one.Objects
			total.Tombstones += one.Tombstones
			emptied[left.id] = one.Objects > 0
			return err
		})
	}
	if err = group.Wait(); err == nil {
		var removed int
		removed, err = c.prunePacks(ctx, p, slices.DeleteFunc(objects, func(o *jetstream.ObjectInfo) bool { return emptied[ownerOf(o)] }))
		total.Objects += removed
	}
	if !p.DryRun && len(total.Runs)+total.Objects > 0 {
		c.Bus.AwaitCompaction(ctx)
	}
	slices.Sort(total.Runs)
	return total, err
}

// MayPrune returns an error if this NATS user may not remove events. It asks to remove those of a subject that has none.
func (c *Control) MayPrune(ctx context.Context) error {
	nowhere := events.Address{Team: events.Nobody, To: events.Nobody, Run: events.Nobody, Branch: events.Nobody}
	return c.purge(ctx, bus.LogStream, nowhere.Subject(), 0)
}

// survey lists what each run id holds, except those of tasks that wait for a coordinator, and all objects.
func (c *Control) survey(ctx context.Context) ([]*remains, []*jetstream.ObjectInfo, error) {
	if err := c.Bus.Retry(ctx, c.Bus.CreateMissing); err != nil {
		return nil, nil, err
	}
	waiting, err := c.Unadmitted(ctx)
	if err != nil {
		return nil, nil, err
	}
	all := map[string]*remains{}
	of := func(id string, at time.Time) *remains {
		if all[id] == nil {
			all[id] = &remains{id: id, branches: map[string]uint64{}}
		}
		if at.After(all[id].newest) {
			all[id].newest = at
		}
		return all[id]
	}
	err = c.Journal.Scan(ctx, 0, func(e journal.Entry) error {
		left := of(e.Run, e.Time)
		left.branches[e.Branch] = e.Seq
		left.events++
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	objects, err := c.listObjects(ctx)
	for _, o := range objects {
		left := of(ownerOf(o), o.ModTime)
		left.objects = append(left.objects, o)
	}
	for _, s := range waiting {
		delete(all, s.ID)
	}
	maps.DeleteFunc(all, func(id string, _ *remains) bool { return events.CheckID(id) != nil })
	return slices.Collect(maps.Values(all)), objects, err
}

func ownerOf(o *jetstream.ObjectInfo) string {
	id, _, _ := strings.Cut(o.Name, "/")
	return id
}

func (c *Control) listObjects(ctx context.Context) (list []*jetstream.ObjectInfo, err error) {
	store, err := c.Journal.Objects(ctx)
	if err != nil {
		return nil, err
	}
	err = c.Bus.RetryWithin(ctx, 5*time.Minute, func(ctx context.Context) error {
		list, err = store.List(ctx)
		if errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		return err
	})
	return list, err
}

func (c *Control) pruneRun(ctx context.Context, p Pruning, left *remains) (done Pruned, err error) {
	main := run.NewBranch(left.id, events.MainBranch)
	if err := c.Journal.Sync(ctx, main); err != nil {
		return done, err
	}
	// A stray message behind a tombstone needs another one, or only the stray would be left.
	endsInTombstone := main.Pruned && len(main.Warnings) == 0
	expired := endsInTombstone && p.Now.Sub(main.Updated) > tombstoneLife
	switch {
	case expired:
		done.Tombstones = 1
	case main.Pruned && left.events == 1 && len(left.objects) == 0:
		return done, nil
	case main.Pruned:
	case main.End != nil && p.Now.Sub(main.Updated) >= p.OlderThan:
		done.Runs = []string{left.id}
	case !main.Exists() && p.Now.Sub(left.newest) > max(p.OlderThan, startGrace):
		main.Team = events.Nobody
	default:
		return done, nil
	}
	done.Objects = len(left.objects)
	if p.DryRun {
		return done, nil
	}
	if !endsInTombstone {
		if _, err := c.Journal.Extend(ctx, main, events.RunPruned{}); errors.Is(err, journal.ErrConflict) {
			return Pruned{}, nil // it was retried, or has begun after all
		} else if err != nil {
			return Pruned{}, err
		}
	}
	err = c.removeRemains(ctx, left, main.Last)
	if err == nil && expired {
		err = c.purge(ctx, bus.LogStream, events.BranchFilter(left.id, events.MainBranch), main.Last+1)
	}
	return done, err
}

// removeRemains removes all of a run but its tombstone. The events go last: they show a later prune that work is left.
func (c *Control) removeRemains(ctx context.Context, left *remains, tombstone uint64) error {
	if err := c.removeObjects(ctx, left.objects); err != nil {
		return err
	}
	if err := c.Bus.KV.DropState(ctx, left.id); err != nil {
		return err
	}
	if _, err := c.Index.RebuildRun(ctx, left.id); err != nil {
		return err
	}
	for branch, last := range left.branches {
		if last > tombstone && branch != events.MainBranch && events.CheckID(branch) == nil { // a late first event of a branch
			if err := c.purge(ctx, bus.LogStream, events.BranchFilter(left.id, branch), last+1); err != nil {
				return err
			}
		}
	}
	return c.purge(ctx, bus.LogStream, events.BranchFilter(left.id, "*"), tombstone)
}

// prunePacks removes the packs that none of the objects that stay holds, and returns how many objects they were.
func (c *Control) prunePacks(ctx context.Context, p Pruning, staying []*jetstream.ObjectInfo) (removed int, err error) {
	for id, objects := range journal.UnheldPacks(staying) {
		if !p.DryRun {
			if unused, err := c.Journal.RetirePack(ctx, id, objects); err != nil {
				return removed, err
			} else if !unused {
				continue
			}
			if err := c.removeObjects(ctx, objects); err != nil {
				return removed, err
			}
		}
		removed += len(objects)
	}
	return removed, nil
}

func (c *Control) removeObjects(ctx context.Context, objects []*jetstream.ObjectInfo) error {
	const stream, prefix = "OBJ_" + bus.ObjectsBucket, "$O." + bus.ObjectsBucket
	for _, o := range objects {
		// The object store's own Delete would leave a marker for ever.
		for _, subject := range []string{prefix + ".C." + o.NUID, prefix + ".M." + base64.URLEncoding.EncodeToString([]byte(o.Name))} {
			if err := c.purge(ctx, stream, subject, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// purge removes a stream's messages on a subject: those before a sequence, or with 0 all.
func (c *Control) purge(ctx context.Context, name, subject string, before uint64) error {
	if before == 1 {
		return nil
	}
	return c.Bus.RetryWithin(ctx, time.Minute, func(ctx context.Context) error {
		stream, err := c.Bus.JS.Stream(ctx, name)
		if err != nil {
			return err
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(before))
	})
}
