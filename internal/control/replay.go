package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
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
		err = c.Bus.Retry(ctx, c.Bus.Mend)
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
			one, err := c.mend(ctx, id, open[id])
			mu.Lock()
			defer mu.Unlock()
			m.Runs, m.Open, m.StateKeys, m.Requeued = m.Runs+1, m.Open+one.Open, m.StateKeys+one.StateKeys, append(m.Requeued, one.Requeued...)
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
		err = c.Bus.Retry(ctx, c.Bus.Mend)
	}
	if err != nil {
		return Mended{}, err
	}
	wrote, err := c.Index.Mend(ctx, id)
	if err != nil {
		return Mended{}, err
	}
	m, err := c.mend(ctx, id, !r.Main().Ended())
	if wrote {
		m.Entries = 1
	}
	return m, err
}

// mend puts right a run's shared state and its deliveries.
func (c *Control) mend(ctx context.Context, id string, open bool) (m Mended, err error) {
	m.Runs = 1
	if m.StateKeys, err = c.MirrorShared(ctx, id); err != nil || !open {
		return m, err
	}
	m.Open = 1
	if m.Requeued, err = c.requeue(ctx, id); errors.Is(err, journal.ErrNotFound) {
		err = nil // it ended and was pruned meanwhile
	}
	return m, err
}

// requeue gives a new ticket to each branch of a run that has work, and no delivery to come.
func (c *Control) requeue(ctx context.Context, id string) (requeued []events.Address, err error) {
	r, err := c.Journal.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	queues := map[string]*jetstream.ConsumerInfo{}
	for _, b := range r.Live() {
		if actor, _ := awaited(r, b); actor != "" && queues[actor] == nil {
			teamName := b.Team
			if actor == events.Coordinator {
				teamName = ""
			}
			if queues[actor], err = c.Bus.QueueInfo(ctx, teamName, actor); err != nil {
				return nil, err
			}
		}
	}
	// The log is read after the queues, or work that was done in between would look lost.
	if err := c.Journal.Refresh(ctx, r); err != nil {
		return nil, err
	}
	for _, b := range r.Live() {
		actor, ticket := awaited(r, b)
		if actor == "" || !settled(queues[actor], ticket) || c.held(ctx, b.Turn.Holder) {
			continue
		}
		switch e, err := c.Journal.Extend(ctx, b, events.TurnRequeued{}); {
		case err == nil:
			requeued = append(requeued, e.Address)
		case !errors.Is(err, journal.ErrConflict): // a branch that moves needs no help
			return requeued, err
		}
	}
	return requeued, nil
}

// awaited returns who must act for a branch to go on, and the newest event that would make them.
// There is nobody if it has ended, or waits for a person or for other branches.
func awaited(r *run.Run, b *run.Branch) (actor string, ticket uint64) {
	switch {
	case r.Main().Ended(), !b.Exists(), b.Ended(), b.Broken != "", b.Turn.Parked:
		return "", 0
	case b.Progress.Retries < r.Main().Progress.Retries:
		return "", 0 // its parent passes the retry on first
	case b.Fanout == nil:
		return b.Agent, b.Ticket
	}
	due, ticket := r.Joinable(b), b.Ticket
	for _, child := range r.Children(b) {
		due = due || !child.Exists() || !child.Ended() && child.Progress.Retries < b.Progress.Retries
		if child.Finished != nil {
			ticket = max(ticket, child.Ticket)
		}
	}
	if !due {
		return "", 0
	}
	return events.Coordinator, ticket
}

// settled reports whether a queue will surely not deliver an event again.
// A queue that is missing starts at the log's beginning when a daemon makes it.
func settled(queue *jetstream.ConsumerInfo, seq uint64) bool {
	return queue != nil && (seq <= queue.AckFloor.Stream || seq <= queue.Delivered.Stream && queue.NumAckPending == 0)
}

// held reports whether a turn's holder says that it still has it. Silence may count as no,
// since the worker that gets the new ticket asks again, for a whole lease.
func (c *Control) held(ctx context.Context, h *events.Holder) bool {
	if h == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(bus.RequestTimeout, time.Duration(h.LeaseMS)*time.Millisecond))
	defer cancel()
	answer, err := c.Bus.Conn.RequestWithContext(ctx, h.Inbox, []byte(h.Claim))
	return err == nil && string(answer.Data) == "held"
}
