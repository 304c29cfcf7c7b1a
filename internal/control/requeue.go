package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Ticket is an event that a queue must deliver for a branch to go on.
type Ticket struct {
	queue queue
	seq   uint64
}

type queue struct{ team, actor string }

// Tickets returns the deliveries that a run depends on.
func Tickets(r *run.Run) (tickets []Ticket) {
	for _, b := range r.Live() {
		if t, ok := ticketOf(r, b); ok {
			tickets = append(tickets, t)
		}
	}
	return tickets
}

// RequeueLost gives new tickets to runs whose deliveries are lost. The tickets, by run, are
// only hints: they spare it reading the runs whose queues are in order.
func (c *Control) RequeueLost(ctx context.Context, hints map[string][]Ticket) (requeued []events.Address, err error) {
	known := queues{}
	for id, tickets := range hints {
		if failure := c.lookUp(ctx, known, tickets); failure != nil {
			return requeued, errors.Join(err, failure)
		}
		if slices.ContainsFunc(tickets, known.settled) {
			some, failure := c.requeue(ctx, id)
			requeued, err = append(requeued, some...), errors.Join(err, failure)
		}
	}
	return requeued, err
}

// requeue gives a new ticket to each branch of a run that has work, and no delivery to come.
func (c *Control) requeue(ctx context.Context, id string) (requeued []events.Address, err error) {
	known := queues{}
	r, err := c.Journal.Load(ctx, id)
	if err == nil {
		err = c.lookUp(ctx, known, Tickets(r))
	}
	if err == nil {
		// The log is read after the queues, or work that was done in between would look lost.
		err = c.Journal.Refresh(ctx, r)
	}
	if errors.Is(err, journal.ErrNotFound) {
		return nil, nil // it ended and was pruned meanwhile
	} else if err != nil {
		return nil, err
	}
	for _, b := range r.Live() {
		if t, ok := ticketOf(r, b); !ok || !known.settled(t) || c.held(ctx, b.Turn.Holder) {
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

func ticketOf(r *run.Run, b *run.Branch) (Ticket, bool) {
	d, ok := r.Awaited(b)
	if d.To == events.Coordinator {
		d.Team = "" // one queue serves every team
	}
	return Ticket{queue{d.Team, d.To}, d.Seq}, ok
}

// queues has the state of each queue that was looked up, or nil if it does not exist.
type queues map[queue]*jetstream.ConsumerInfo

// lookUp adds the tickets' queues to those known.
func (c *Control) lookUp(ctx context.Context, known queues, tickets []Ticket) error {
	for _, t := range tickets {
		if _, ok := known[t.queue]; ok {
			continue
		}
		info, err := c.Bus.QueueInfo(ctx, t.queue.team, t.queue.actor)
		if err != nil {
			return err
		}
		known[t.queue] = info
	}
	return nil
}

// settled reports whether a ticket will surely not be delivered again.
// A queue that is missing starts at the log's beginning when a daemon makes it.
func (known queues) settled(t Ticket) bool {
	q := known[t.queue]
	return q != nil && (t.seq <= q.AckFloor.Stream || t.seq <= q.Delivered.Stream && q.NumAckPending == 0)
}

// held reports whether a turn's holder says that it still has it. Silence may count as no,
// since the worker that gets the new ticket asks again, for a whole lease.
func (c *Control) held(ctx context.Context, h *events.Holder) bool {
	if h == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(bus.RequestTimeout, time.Duration(h.LeaseMS)*time.Millisecond))
	defer cancel()
	held, _ := c.AskHolder(ctx, *h)
	return held
}
