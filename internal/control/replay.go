package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/index"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// parallel is how many runs are mended or pruned at once.
const parallel = 16

// Mended is what a replay found and put right.
type Mended struct {
	Runs, Open         int
	Entries, StateKeys int
	Requeued           []events.Address
}

// Replay makes the run index, the shared state and the queues agree with the log.
// It tells progress how far into the log it has read. A run of a newer format
// gives an error, once all the others are mended.
func (c *Control) Replay(ctx context.Context, progress func(seq, last uint64)) (Mended, error) {
	var m Mended
	last, err := c.Journal.LastSeq(ctx)
	if err == nil {
		err = c.Bus.Retry(ctx, c.Bus.CreateMissing)
	}
	if err != nil {
		return m, err
	}
	var mu sync.Mutex
	open := map[string]bool{} // of every run
	var newer error
	m.Entries, err = c.Index.Rebuild(ctx, index.Observer{
		Changed: func(r *run.Run) {
			mu.Lock()
			defer mu.Unlock()
			open[r.ID] = !r.Main().Ended()
		},
		Newer: func(err error) {
			mu.Lock()
			defer mu.Unlock()
			newer = err
		},
	}, func(seq uint64) { progress(seq, max(seq, last)) })
	if err != nil {
		return m, err
	}
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, id := range slices.Sorted(maps.Keys(open)) {
		group.Go(func() error {
			one, err := c.replayStateAndQueues(ctx, id, open[id])
			mu.Lock()
			defer mu.Unlock()
			m.Runs++
			m.Open += one.Open
			m.StateKeys += one.StateKeys
			m.Requeued = append(m.Requeued, one.Requeued...)
			return err
		})
	}
	err = cmp.Or(group.Wait(), newer)
	slices.SortFunc(m.Requeued, func(a, b events.Address) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Branch, b.Branch))
	})
	return m, err
}

// ReplayRun is [Control.Replay] for one run.
func (c *Control) ReplayRun(ctx context.Context, id string) (Mended, error) {
	r, err := c.Journal.Load(ctx, id)
	if err == nil {
		err = c.Bus.Retry(ctx, c.Bus.CreateMissing)
	}
	if err != nil {
		return Mended{}, err
	}
	wrote, err := c.Index.RebuildRun(ctx, id)
	if err != nil {
		return Mended{}, err
	}
	m, err := c.replayStateAndQueues(ctx, id, !r.Main().Ended())
	if wrote {
		m.Entries = 1
	}
	return m, err
}

// replayStateAndQueues puts right a run's shared state and its deliveries.
func (c *Control) replayStateAndQueues(ctx context.Context, id string, open bool) (m Mended, err error) {
	m.Runs = 1
	m.StateKeys, err = c.MirrorShared(ctx, id)
	if err != nil || !open {
		return m, err
	}
	m.Open = 1
	m.Requeued, err = c.requeue(ctx, id)
	return m, err
}
