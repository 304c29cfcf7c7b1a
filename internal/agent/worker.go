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
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/lease"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Config says how a worker works.
type Config struct {
	Agents      *Agents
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
	// Changes, if set, is called once the worker is ready, and must return when it stops.
	// With takeUp it gives the worker other agents of the same team.
	Changes func(takeUp func(*Agents) error)
}

// worker serves some agents of one team.
type worker struct {
	config  Config
	control *control.Control
	bus     *bus.Bus
	journal *journal.Journal
	started time.Time

	stop      *shutdown
	life      *liveness
	pathQueue *lease.Queue
	folders   *folders
	parked    parked
	backlog   *backlog
	presence  presence

	shift  atomic.Pointer[shift] // the latest
	shifts sync.WaitGroup

	slots    *semaphore.Weighted
	busy     atomic.Int64
	aside    atomic.Int64 // turns that wait in line for a provider
	idle     chan *delivery
	inFlight sync.Map // *delivery -> nothing
}

// Serve works for a registered team until ctx ends. It then finishes the steps under way, gives their turns back, and returns.
func Serve(ctx context.Context, c *control.Control, config Config) error {
	stop := newShutdown(ctx)
	w := &worker{
		config: config, control: c, bus: c.Bus, journal: c.Journal, stop: stop,
		life:      newLiveness(c, config.Lease, stop),
		pathQueue: lease.NewQueue(c.Bus, config.Lease),
		folders:   newFolders(c.Journal, config.Workspace, config.Only != ""),
		backlog:   &backlog{bus: c.Bus, queues: map[string]*waitingTickets{}},
		slots:     semaphore.NewWeighted(int64(config.Concurrency)),
		idle:      make(chan *delivery),
	}
	w.folders.shared = newSharedFolder(c, config)
	var background sync.WaitGroup
	defer func() {
		stop.leaveBus(errStopping)
		background.Wait()
		w.pathQueue.Close()
		w.folders.removeAll()
	}()

	inbox, err := c.Bus.Conn.Subscribe(w.life.inbox(), w.answer)
	if err != nil {
		return err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	w.started = time.Now()
	stop.pullers.Add(1) // for as long as a shift may start
	if err := w.takeUp(config.Agents); err != nil {
		return err
	}
	background.Go(w.keepDeliveries)
	background.Go(w.life.keepContact)
	background.Go(w.keepPresence)
	background.Go(func() { w.folders.sweep(stop.bus) })
	background.Go(func() { w.folders.reclaim(stop.bus) })
	background.Go(func() { stop.cutCallsAfter(config.Grace) })
	if config.Ready != nil {
		config.Ready()
	}
	if config.Changes != nil {
		config.Changes(w.takeUp)
	}
	stop.pullers.Done()
	<-ctx.Done()
	w.shifts.Wait()
	return nil
}

// queues returns each agent's durable queue, or for one run a passing queue of its own.
func (w *worker) queues(ctx context.Context, agents *Agents) ([]*bus.Queue, error) {
	teamName := agents.Team.Name
	var configs []jetstream.ConsumerConfig
	var filters []string
	for name := range agents.members {
		address := events.Address{Team: teamName, To: name, Run: "*", Branch: "*"}
		configs = append(configs, jetstream.ConsumerConfig{Durable: bus.QueueName(teamName, name), FilterSubject: address.Subject()})
		address.Run = w.config.Only
		filters = append(filters, address.Subject())
	}
	if w.config.Only != "" && len(filters) > 0 {
		configs = []jetstream.ConsumerConfig{{
			Name: "run-" + w.life.id, FilterSubjects: filters, MemoryStorage: true, Replicas: 1, InactiveThreshold: max(time.Minute, w.config.Lease),
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: max(1, w.config.From),
		}}
	}
	var queues []*bus.Queue
	for _, config := range configs {
		// An early redelivery is harmless: whoever gets it asks the holder first.
		config.AckWait = w.config.Lease / 3
		q, err := w.bus.Queue(ctx, bus.LogStream, config)
		if err != nil {
			return nil, err
		}
		queues = append(queues, q)
	}
	return queues, nil
}

// handleAll handles d, and then further deliveries, since a new goroutine would have to grow its stack again.
func (w *worker) handleAll(d *delivery) {
	for {
		w.inFlight.Store(d, nil)
		d.handle()
		d.noteTurn(time.Since(d.received))
		w.busy.Add(-1)
		w.slots.Release(d.slots)
		d.shift.turns.Done()
		select {
		case d = <-w.idle:
		case <-w.stop.steps.Done():
			return
		}
	}
}

// keepDeliveries tells the server that deliveries are being worked on. A stopping worker that
// has been without the bus for a lease has lost its turns anyway, and gives up.
func (w *worker) keepDeliveries() {
	pulse := w.life.pulse()
	for bus.Sleep(w.stop.bus, pulse) {
		for key := range w.inFlight.Range {
			if d := key.(*delivery); d.message != nil && time.Since(d.received) > pulse/2 {
				_ = d.message.InProgress()
			}
		}
		if w.stop.steps.Err() != nil && w.life.outOfTouch() {
			w.stop.leaveBus(errStopping)
		}
	}
}

// newTurn returns the turn that a delivery is about, with nothing read yet.
func (w *worker) newTurn(s *shift, d run.Delivery, redelivered bool) *turn {
	r := run.New(d.Run)
	return &turn{
		bus: w.bus, journal: w.journal, stop: w.stop, life: w.life, pathQueue: w.pathQueue, folders: w.folders, backlog: w.backlog,
		workspace: w.config.Workspace, hidden: w.config.Hidden, member: s.members[d.To], taking: s.taking, dailyBudget: w.dailyBudget,
		log:    w.config.Log.With().Str("run", d.Run).Str("branch", d.Branch).Str("agent", d.To).Logger(),
		shared: &sharedState{journal: w.journal, mirror: w.mirror, team: d.Team, run: d.Run, agent: d.To},
		run:    r, branch: r.Branch(d.Branch), hold: run.Hold{Ticket: d.Seq}, redelivered: redelivered,
	}
}
