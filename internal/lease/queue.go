package lease

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// longestPlace bounds how long a turn that does not come for its paths holds up those behind it.
const longestPlace = 15 * time.Second

// Queue is one worker's part in the queues for paths. A turn that must wait has a place in its
// workspace's record, and its delivery is put back. The worker keeps the place, and brings the
// delivery forward when its paths are free. Should the worker die, the delivery comes again by
// itself before the place lapses, and whoever gets it keeps the place from then on.
//
// The token of every lease given to a Queue is the turn's ticket, which sets its order.
type Queue struct {
	bus      *bus.Bus
	ctx      context.Context
	stop     context.CancelFunc
	placeTTL time.Duration
	watchers sync.WaitGroup

	mu    sync.Mutex
	rooms map[string]*room // by workspace
}

// room has this worker's waiters in one workspace. It is watched until it is empty.
type room struct {
	waiters map[string]waiter // by holder
	arrived bus.Alarm
}

type waiter struct {
	lease kvstate.Lease
	reply string    // the subject that settles its delivery
	due   time.Time // when the delivery comes again by itself
}

// NewQueue returns the queue of a worker whose leases last ttl. Close it.
func NewQueue(b *bus.Bus, ttl time.Duration) *Queue {
	ctx, stop := context.WithCancel(context.Background())
	return &Queue{bus: b, ctx: ctx, stop: stop, placeTTL: min(ttl, longestPlace), rooms: map[string]*room{}}
}

// Join takes or keeps a turn's place. It returns what the turn waits for, or "" if it may acquire l now.
func (q *Queue) Join(ctx context.Context, l kvstate.Lease) (waitsFor string, err error) {
	l.TTL = q.placeTTL
	conflict, behind, err := q.bus.KV.Queue(ctx, l)
	switch {
	case err != nil:
		return "", err
	case conflict == nil:
		q.take(l.Workspace, l.Holder)
		return "", nil
	case behind: // naming the holder would take an event for each waiter at each change of hands
		return events.Shorten(strings.Join(l.Patterns, ", "), 200) + ", behind turns that came earlier", nil
	}
	return HeldBy(conflict), nil
}

// Keeps reports whether this worker keeps a turn's place, and will wake it. Such a turn need not join again.
func (q *Queue) Keeps(l kvstate.Lease) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	r := q.rooms[l.Workspace]
	return r != nil && r.keeps(l)
}

func (r *room) keeps(l kvstate.Lease) bool {
	w, ok := r.waiters[l.Holder]
	return ok && w.lease.Token == l.Token
}

// HeldBy says what a turn waits for when a holder is in its way.
func HeldBy(c *kvstate.ConflictError) string {
	return fmt.Sprintf("%s, held by %s of run %s", c.Pattern, c.With.Agent, c.With.Holder)
}

// PutBack returns the delivery of a turn that has joined and must wait.
func (q *Queue) PutBack(l kvstate.Lease, delivery jetstream.Msg) {
	delay := q.placeTTL / 3
	q.mu.Lock()
	defer q.mu.Unlock()
	_ = delivery.NakWithDelay(delay) // if this is lost, it comes again when its ack is overdue
	r := q.rooms[l.Workspace]
	if r == nil {
		r = &room{waiters: map[string]waiter{}, arrived: bus.NewAlarm()}
		q.rooms[l.Workspace] = r
		q.watchers.Go(func() { q.watch(l.Workspace, r) })
	}
	if !r.keeps(l) {
		r.arrived.Ring() // the paths may have been freed since it joined
	}
	r.waiters[l.Holder] = waiter{lease: l, reply: delivery.Reply(), due: time.Now().Add(delay)}
}

// Leave gives up a turn's place, if it has one. If the bus is away, the place lapses by itself.
func (q *Queue) Leave(ctx context.Context, l kvstate.Lease) {
	ctx, cancel := context.WithTimeout(ctx, min(q.placeTTL, bus.RequestTimeout))
	defer cancel()
	l.Patterns = nil
	_, _, _ = q.bus.KV.Queue(ctx, l)
}

// Close hands the waiters over to other workers. There may be none, so their places are given up.
func (q *Queue) Close() {
	q.stop()
	q.watchers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var leaving sync.WaitGroup // side by side, to share a write
	for _, r := range q.rooms {
		for _, w := range r.waiters {
			leaving.Go(func() {
				q.Leave(ctx, w.lease)
				q.wake(w)
			})
		}
	}
	leaving.Wait()
}

// watch keeps the places of a room's waiters, and wakes each one when nothing is in its way.
func (q *Queue) watch(workspace string, r *room) {
	ctx, cancel := context.WithCancel(q.ctx)
	defer cancel()
	freed, _ := q.bus.KV.Freed(ctx, workspace) // without it, the ticks will do
	tick := time.NewTicker(min(q.placeTTL/6, time.Second))
	defer tick.Stop()
	for {
		holders := q.holdersOrClose(workspace, r)
		if len(holders) == 0 {
			return
		}
		called, _ := q.bus.KV.KeepPlaces(ctx, workspace, holders) // the next round tries again
		for _, holder := range called {
			if w, ok := q.take(workspace, holder); ok {
				q.wake(w)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-freed:
		case <-r.arrived:
		case <-tick.C:
		}
	}
}

// holdersOrClose returns who waits in a room, and closes it if nobody does.
func (q *Queue) holdersOrClose(workspace string, r *room) []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(r.waiters) == 0 {
		delete(q.rooms, workspace)
	}
	return slices.Collect(maps.Keys(r.waiters))
}

// take removes a waiter from its room. Its place is no longer kept.
func (q *Queue) take(workspace, holder string) (waiter, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	r := q.rooms[workspace]
	if r == nil {
		return waiter{}, false
	}
	w, ok := r.waiters[holder]
	delete(r.waiters, holder)
	return w, ok
}

// wake brings a delivery forward. One that is past due is on its way already, or another worker's.
func (q *Queue) wake(w waiter) {
	if time.Now().Before(w.due) {
		_ = q.bus.Conn.Publish(w.reply, []byte("-NAK")) // the client refuses to nak one message twice
	}
}
