package agent

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const (
	// behindAfter is the age of a delivery which shows that its queue has a backlog.
	behindAfter = 100 * time.Millisecond
	// mostKnown bounds the tickets of one priority that are remembered of a queue.
	mostKnown = 100_000
)

// backlog lets turns of a higher priority overtake. A queue delivers in the order of the log, so a worker that
// is behind reads the headers of what waits, and may start such a turn in place of the one delivered.
// That turn's own delivery still comes, and so nothing here needs to outlast the worker.
type backlog struct {
	bus *bus.Bus
	// mixed is when a priority other than normal was last seen, in Unix seconds.
	mixed atomic.Int64

	mu        sync.Mutex
	queues    map[string]*waitingTickets // by agent
	overtakes run.Overtakes
}

// waitingTickets is what is known of one queue, oldest first. Low tickets overtake nothing, so they are left out.
type waitingTickets struct {
	high, normal []ticket
	readTo       uint64
	readAt       time.Time
}

// ticket is a message of an agent's queue.
type ticket struct {
	run.Delivery
	run.Place
}

func ticketOf(m jetstream.Msg, meta *jetstream.MsgMetadata) ticket {
	at, _ := events.ParseSubject(m.Subject())
	return ticket{run.Delivery{Address: at, Seq: meta.Sequence.Stream}, run.Place{Priority: journal.PriorityOf(m.Headers()), Since: meta.Timestamp}}
}

// readBehind learns what waits behind a delivery, if that has waited itself and there is not room for all.
// The delivery is included, since it may go back.
func (k *backlog) readBehind(ctx context.Context, delivered ticket, roomForAll bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if delivered.Priority != "" {
		k.mixed.Store(time.Now().Unix())
	}
	q := k.queues[delivered.To]
	if q == nil {
		q = &waitingTickets{}
		k.queues[delivered.To] = q
	}
	every := 250 * time.Millisecond
	if k.isMixed() {
		every = 20 * time.Millisecond
	}
	if roomForAll || time.Since(delivered.Since).Abs() < behindAfter || time.Since(q.readAt) < every {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	filter := events.Address{Team: delivered.Team, To: delivered.To, Run: "*", Branch: "*"}.Subject()
	unread := bus.Range{After: max(q.readTo, delivered.Seq-1), Filter: filter, HeadersOnly: true}
	// If this breaks off, the next delivery reads on.
	_ = k.bus.Scan(ctx, bus.LogStream, unread, func(m jetstream.Msg, meta *jetstream.MsgMetadata) error {
		t := ticketOf(m, meta)
		if t.Priority != "" {
			k.mixed.Store(time.Now().Unix())
		}
		q.add(t)
		return nil
	})
	q.readAt = time.Now()
}

func (q *waitingTickets) add(t ticket) {
	q.readTo = t.Seq
	switch {
	case t.Priority == events.HighPriority && len(q.high) < mostKnown:
		q.high = append(q.high, t)
	case t.Priority == "" && len(q.normal) < mostKnown:
		q.normal = append(q.normal, t)
	}
}

// choose returns the ticket that gets a free slot: the delivered one, or one that overtakes it.
func (k *backlog) choose(ctx context.Context, delivered ticket) ticket {
	k.mu.Lock()
	defer k.mu.Unlock()
	own := k.queues[delivered.To]
	own.forgetNormalUpTo(delivered.Seq)
	if delivered.Priority == events.HighPriority {
		own.high = slices.DeleteFunc(own.high, func(t ticket) bool { return t.Seq == delivered.Seq })
		return delivered
	}
	var best *[]ticket
	for _, q := range k.queues {
		if delivered.Priority == events.LowPriority {
			k.forgetDelivered(ctx, q)
		}
		for _, list := range []*[]ticket{&q.high, &q.normal} {
			if len(*list) > 0 && (*list)[0].Outranks(delivered.Place) && (best == nil || (*list)[0].Before((*best)[0].Place)) {
				best = list
			}
		}
	}
	if best == nil || !k.overtakes.Allow(delivered.Place, time.Now()) {
		k.overtakes = 0
		return delivered
	}
	k.overtakes++
	first := (*best)[0]
	*best = (*best)[1:]
	return first
}

// forgetDelivered drops the normal tickets that a queue has given to any worker since they were read.
func (k *backlog) forgetDelivered(ctx context.Context, q *waitingTickets) {
	if len(q.normal) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if info, _ := k.bus.QueueInfo(ctx, q.normal[0].Team, q.normal[0].To); info != nil {
		q.forgetNormalUpTo(info.Delivered.Stream)
	}
}

func (q *waitingTickets) forgetNormalUpTo(seq uint64) {
	for len(q.normal) > 0 && q.normal[0].Seq <= seq {
		q.normal = q.normal[1:]
	}
}

// cameTooLate takes back an overtake by a turn that another worker had taken first.
func (k *backlog) cameTooLate() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.overtakes = max(0, k.overtakes-1)
}

// isMixed reports whether priorities are in use, so that any worker may start a turn without its delivery.
func (k *backlog) isMixed() bool { return time.Since(time.Unix(k.mixed.Load(), 0)) < time.Minute }
