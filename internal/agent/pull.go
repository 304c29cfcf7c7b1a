package agent

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
)

const (
	largestPull = 64
	// slotPatience is how long a delivery waits for a slot, before it goes back for another worker.
	slotPatience = 250 * time.Millisecond
	// quickTurn is short enough for a slot to serve a second turn well within that.
	quickTurn = 100 * time.Millisecond
)

// puller takes the deliveries of one of a shift's queues.
type puller struct {
	worker *worker
	shift  *shift
	queue  *bus.Queue
	queues int // that share the worker's slots

	quick      atomic.Int64 // how many of its latest turns in a row were quick
	overpulled bool         // a delivery of this pull has found no slot
}

// pull takes deliveries for its share of the free slots. While its turns are quick it also takes
// some for slots that are about to be free, or the worker would mostly wait for the next pull.
func (p *puller) pull() {
	w := p.worker
	for w.slots.Acquire(p.shift.taking, 1) == nil {
		w.slots.Release(1)
		ahead := min(int(p.quick.Load()), w.config.Concurrency-1)
		p.overpulled = false
		p.queue.Pull(p.shift.taking, min(largestPull, max(1, p.share())+ahead), p.dispatch)
	}
}

// share is this queue's part of the free slots.
func (p *puller) share() int {
	return max(0, p.worker.config.Concurrency-int(p.worker.busy.Load())) / p.queues
}

func (p *puller) noteTurn(took time.Duration) {
	if took < quickTurn {
		p.quick.Add(1)
	} else {
		p.quick.Store(0)
	}
}

// takeSlot reports whether it got one. Once a delivery has waited in vain, those behind it do not wait.
func (p *puller) takeSlot() bool {
	w := p.worker
	if w.slots.TryAcquire(1) {
		return true
	}
	if p.overpulled {
		return false
	}
	brief, cancel := context.WithTimeout(w.stop.steps, slotPatience)
	defer cancel()
	if w.slots.Acquire(brief, 1) != nil {
		p.overpulled = true
		p.quick.Store(0)
		return false
	}
	return true
}

// dispatch starts a turn, if there is a slot for it.
func (p *puller) dispatch(m jetstream.Msg) {
	w := p.worker
	meta, err := m.Metadata()
	if err != nil {
		w.config.Log.Warn().Err(err).Msg("the turn will be delivered again")
		return
	}
	delivered, shared := ticketOf(m, meta), w.config.Only == ""
	if shared {
		w.backlog.readBehind(w.stop.steps, delivered, meta.NumPending < uint64(p.share()))
	}
	if !p.takeSlot() {
		_ = m.Nak()
		return
	}
	w.busy.Add(1)
	p.shift.turns.Add(1)
	d := &delivery{puller: p, message: m, ticket: delivered, times: meta.NumDelivered, slots: 1, received: time.Now()}
	if shared {
		d.ticket = w.backlog.choose(w.stop.steps, delivered)
	}
	if d.ticket.Seq != delivered.Seq {
		_ = m.Nak()
		d.message, d.times = nil, 0
	}
	select {
	case w.idle <- d:
	default:
		go w.handleAll(d)
	}
}
