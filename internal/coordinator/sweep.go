package coordinator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
)

// awaited has the tickets that open runs depend on. It is a hint: the log decides.
type awaited struct {
	mu   sync.Mutex
	runs map[string][]control.Ticket
}

func (a *awaited) set(id string, tickets []control.Ticket) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.put(id, tickets)
}

// put is set for a caller that has the lock.
func (a *awaited) put(id string, tickets []control.Ticket) {
	if len(tickets) == 0 {
		delete(a.runs, id)
		return
	}
	if a.runs == nil {
		a.runs = map[string][]control.Ticket{}
	}
	a.runs[id] = tickets
}

func (a *awaited) all() map[string][]control.Ticket {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.runs)
}

// sweep requeues work that a queue has dropped, so that no run depends on a queue's state.
func (c *Coordinator) sweep(ctx context.Context) {
	every := cmp.Or(c.SweepEvery, 15*time.Second)
	for bus.Sleep(ctx, every) {
		if c.recallTickets(ctx) == nil {
			break
		}
	}
	before := c.awaited.all()
	for bus.Sleep(ctx, every) {
		now := c.awaited.all()
		requeued, err := c.RequeueLost(ctx, unmoved(before, now))
		for _, at := range requeued {
			c.warn(at.Run, at.Branch, at.To).Msg("requeued work whose delivery was lost")
		}
		if err != nil && ctx.Err() == nil {
			c.Log.Warn().Err(err).Msg("could not look for lost deliveries")
		}
		before = now
	}
}

// unmoved returns the tickets that are in both sets, by run.
func unmoved(before, now map[string][]control.Ticket) map[string][]control.Ticket {
	both := map[string][]control.Ticket{}
	for id, tickets := range now {
		for _, t := range tickets {
			if slices.Contains(before[id], t) {
				both[id] = append(both[id], t)
			}
		}
	}
	return both
}

// recallTickets finds the tickets of runs that were indexed before this coordinator started.
// A run that cannot be read does not keep the others from being swept.
func (c *Coordinator) recallTickets(ctx context.Context) error {
	open, err := c.Index.List(ctx, index.Filter{Open: true})
	for _, s := range open {
		// After a crash, NATS may bring back an entry that had been replaced before its run was pruned.
		if errors.Is(c.recallRun(ctx, s.ID), journal.ErrNotFound) {
			_, mending := c.Index.RebuildRun(ctx, s.ID)
			err = errors.Join(err, mending)
		}
	}
	return err
}

// recallRun reads under the lock, or it could bring back the tickets of a run that has just ended.
func (c *Coordinator) recallRun(ctx context.Context, id string) error {
	c.awaited.mu.Lock()
	defer c.awaited.mu.Unlock()
	r, err := c.Journal.Load(ctx, id)
	if err == nil {
		c.awaited.put(id, control.Tickets(r))
	}
	return err
}
