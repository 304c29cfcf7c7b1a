// Package agent takes handoffs from the log and runs their turns.
//
// A delivery is only a hint that a branch may have work. The worker folds the
// branch, claims the turn with a fenced append, and then does what
// [run.Rules.Next] says, recording each step before it takes the next. The
// delivery is acknowledged only once the log holds another one that carries
// the branch on, or a reason why none is needed.
package agent

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Config says how a worker works.
type Config struct {
	Staff       *Staff
	Workspace   string   // absolute, with links resolved
	Hidden      []string // folders that no tool may see
	Concurrency int
	Lease       time.Duration
	// Grace, if positive, is how long a stopping worker lets calls go on before it cuts them off.
	Grace time.Duration
	// Only, if set, limits the worker to one run, whose open work starts at sequence From.
	Only string
	From uint64

	Version string
	Log     zerolog.Logger
	Ready   func()
}

// worker serves some agents of one team.
type worker struct {
	*control.Control
	Config
	id      string
	started time.Time

	// The stages of stopping: take no new step, cut calls off, give up on the bus.
	stopping, calls, io context.Context

	slots *semaphore.Weighted
	busy  atomic.Int64
	turns sync.WaitGroup
	idle  chan *turn
	// pullers ends once the worker has withdrawn its requests for deliveries.
	pullers sync.WaitGroup

	contact  atomic.Pointer[time.Time] // when the latest ping that the log answered was sent
	inFlight sync.Map                  // *turn -> nothing
	claims   sync.Map                  // claim -> nothing
	waiters  waiters
	folders  folders
}

var errStopping = errors.New("the worker is stopping")

// Serve works until ctx ends. It then finishes the steps under way, gives their turns back, and returns.
func Serve(ctx context.Context, c *control.Control, config Config) error {
	w := &worker{Control: c, Config: config, id: nuid.Next(), stopping: ctx, idle: make(chan *turn), slots: semaphore.NewWeighted(int64(config.Concurrency))}
	var giveUp, cutOff context.CancelCauseFunc
	w.io, giveUp = context.WithCancelCause(context.WithoutCancel(ctx))
	w.calls, cutOff = context.WithCancelCause(w.io)
	defer cutOff(nil)
	var background sync.WaitGroup
	defer func() {
		giveUp(errStopping)
		background.Wait()
		w.waiters.wait()
		w.folders.removeAll()
	}()
	c.Journal.Conceal(config.Staff.Secrets...)
	w.contact.Store(new(time.Now()))

	inbox, err := c.Bus.Conn.Subscribe(w.inbox(), w.confirm)
	if err != nil {
		return err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := c.Register(ctx, run.RosterOf(w.Staff.Team), w.Only == ""); err != nil {
		return err
	}
	queues, err := w.queues(ctx)
	if err != nil {
		return err
	}
	w.started = time.Now()
	w.announce(ctx)
	background.Go(func() { w.beat(giveUp) })
	background.Go(w.keepContact)
	background.Go(w.keepPresence)
	background.Go(func() { w.folders.sweep(w.io, c.Journal) })
	if w.Grace > 0 {
		background.Go(func() {
			if <-ctx.Done(); bus.Sleep(w.io, w.Grace) {
				cutOff(errStopping)
			}
		})
	}
	if w.Ready != nil {
		w.Ready()
	}
	w.pullers.Add(len(queues))
	for _, q := range queues {
		go w.pull(q, len(queues))
	}
	<-ctx.Done()
	w.pullers.Wait()
	w.turns.Wait()
	if w.Only != "" {
		for _, q := range queues {
			q.Delete()
		}
	}
	return nil
}

// queues returns each agent's durable queue, or for one run a passing queue of its own.
func (w *worker) queues(ctx context.Context) ([]*bus.Queue, error) {
	teamName := w.Staff.Team.Name
	var configs []jetstream.ConsumerConfig
	var filters []string
	for name := range w.Staff.members {
		address := events.Address{Team: teamName, To: name, Run: "*", Branch: "*"}
		configs = append(configs, jetstream.ConsumerConfig{Durable: bus.QueueName(teamName, name), FilterSubject: address.Subject()})
		address.Run = w.Only
		filters = append(filters, address.Subject())
	}
	if w.Only != "" && len(filters) > 0 {
		configs = []jetstream.ConsumerConfig{{
			Name: "run-" + w.id, FilterSubjects: filters, MemoryStorage: true, Replicas: 1, InactiveThreshold: max(time.Minute, w.Lease),
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(1, w.From),
		}}
	}
	var queues []*bus.Queue
	for _, config := range configs {
		// An early redelivery is harmless: whoever gets it asks the holder first.
		config.AckWait = w.Lease / 3
		q, err := w.Bus.Queue(ctx, bus.LogStream, config)
		if err != nil {
			return nil, err
		}
		queues = append(queues, q)
	}
	return queues, nil
}

// pull takes deliveries for its share of the free slots.
func (w *worker) pull(q *bus.Queue, queues int) {
	defer w.pullers.Done()
	const most = 64
	for w.slots.Acquire(w.stopping, 1) == nil && w.stopping.Err() == nil {
		w.slots.Release(1)
		q.Pull(w.stopping, min(most, max(1, (w.Concurrency-int(w.busy.Load()))/queues)), w.dispatch)
	}
}

// dispatch starts a turn. Another agent's queue may have filled the slots
// meanwhile, and then the delivery soon goes back for another worker.
func (w *worker) dispatch(m jetstream.Msg) {
	if !w.slots.TryAcquire(1) {
		brief, cancel := context.WithTimeout(w.stopping, 250*time.Millisecond)
		defer cancel()
		if w.slots.Acquire(brief, 1) != nil {
			_ = m.Nak()
			return
		}
	}
	w.busy.Add(1)
	w.turns.Add(1)
	t := &turn{worker: w, delivery: m, slots: 1, received: time.Now()}
	select {
	case w.idle <- t:
	default:
		go w.runTurns(t)
	}
}

// runTurns handles t, and then further turns, since a new goroutine would have to grow its stack again.
func (w *worker) runTurns(t *turn) {
	for {
		w.inFlight.Store(t, nil)
		t.handle()
		w.busy.Add(-1)
		w.slots.Release(t.slots)
		w.turns.Done()
		select {
		case t = <-w.idle:
		case <-w.stopping.Done():
			return
		}
	}
}
