// Package coordinator does what no single agent can: it admits tasks, starts
// and joins parallel branches, ends runs that pass their deadline, requeues
// work whose delivery is lost, and keeps the run index.
//
// It holds nothing that the bus does not. Each of its acts is a fenced append
// that it decides on from the log, so any number of coordinators may run, and
// any delivery may come twice.
package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const (
	// ackWait is how long the work of a coordinator that died stays undone.
	ackWait = 3 * time.Second
	// atOnce is how many messages of a queue are handled at once, and largestPull how many are asked for together.
	atOnce, largestPull = 512, 64
)

// Coordinator coordinates every team of a bus.
type Coordinator struct {
	*control.Control
	Log zerolog.Logger
	// Ready, if set, is called once tasks are being taken.
	Ready func()
	// SweepEvery is how often lost deliveries are looked for. Zero means 15 seconds.
	SweepEvery time.Duration

	deadlines deadlines
	awaited   awaited
	atBudget  atBudget
	repeats   repeats
}

// Run coordinates until ctx ends.
func (c *Coordinator) Run(ctx context.Context) error {
	tasks, err := c.Bus.Queue(ctx, bus.TaskStream, jetstream.ConsumerConfig{Durable: "intake", AckWait: ackWait})
	if err != nil {
		return err
	}
	branches, err := c.Bus.Queue(ctx, bus.LogStream, jetstream.ConsumerConfig{
		Durable: bus.QueueName("", events.Coordinator), AckWait: ackWait,
		FilterSubject: events.Address{Team: "*", To: events.Coordinator, Run: "*", Branch: "*"}.Subject(),
	})
	if err != nil {
		return err
	}
	if c.Ready != nil {
		c.Ready()
	}
	c.deadlines.sooner = bus.NewAlarm()
	var wg sync.WaitGroup
	wg.Go(func() { c.serve(ctx, tasks, c.admit) })
	wg.Go(func() { c.serve(ctx, branches, c.handleBranches) })
	wg.Go(func() { c.enforceDeadlines(ctx) })
	wg.Go(func() { c.sweep(ctx) })
	wg.Go(func() { c.watchBudgets(ctx) })
	c.Index.Keep(ctx, index.Observer{
		Changed:   func(r *run.Run) { c.observe(ctx, r) },
		Misplaced: func(e journal.Entry) { c.recordMisplaced(ctx, e) },
	})
	wg.Wait()
	return nil
}

// serve handles a queue's messages, and acknowledges each once its work is in the log.
func (c *Coordinator) serve(ctx context.Context, q *bus.Queue, handle func(context.Context, jetstream.Msg) error) {
	var wg sync.WaitGroup
	defer wg.Wait()
	slots := make(chan struct{}, atOnce)
	for ctx.Err() == nil {
		q.Pull(ctx, largestPull, func(m jetstream.Msg) {
			slots <- struct{}{}
			wg.Go(func() {
				defer func() { <-slots }()
				done := showProgress(m)
				err := handle(ctx, m)
				done()
				switch {
				case err == nil:
					_ = m.Ack()
				case errors.Is(err, errNotYet):
					_ = m.NakWithDelay(redeliveryDelay(m))
				case ctx.Err() != nil:
					_ = m.Nak()
				default:
					at, _ := events.ParseSubject(m.Subject()) // a task has no run yet
					c.warn(at.Run, at.Branch, at.To).Err(err).Str("subject", m.Subject()).Msg("will try again")
				}
			})
		})
	}
}

// showProgress keeps a message from being delivered again until done is called.
func showProgress(m jetstream.Msg) (done func()) {
	working, stop := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() {
		for bus.Sleep(working, ackWait/3) {
			_ = m.InProgress()
		}
	})
	return func() {
		stop()
		wg.Wait() // a progress ack would undo a nak
	}
}

// errNotYet keeps a message that needs no work now, and may not be acknowledged either.
var errNotYet = errors.New("the delivery is still needed")

// redeliveryDelay returns how long a message that gave errNotYet is put back for: twice as long each time, up to about half a minute.
func redeliveryDelay(m jetstream.Msg) time.Duration {
	const first, doublings = 50 * time.Millisecond, 9
	_, times, _ := journal.Delivered(m)
	return first << min(times, doublings)
}

// observe looks at every run that has changed.
func (c *Coordinator) observe(ctx context.Context, r *run.Run) {
	main := r.Main()
	c.deadlines.set(r.ID, r.Deadline(), main.Ended())
	c.awaited.set(r.ID, control.Tickets(r))
	c.atBudget.set(r.ID, main.Team, len(r.AtBudget()) > 0)
	if main.Ended() {
		return
	}
	for _, b := range r.Live() {
		if b.Broken != "" && !b.Ended() {
			c.abort(ctx, r.ID, b.ID, func(now *run.Run) string { return now.Branch(b.ID).Broken })
		}
	}
	if roster, err := c.Roster(ctx, main.Team); err == nil && roster.Overrun(r) != nil {
		c.abort(ctx, r.ID, main.ID, func(now *run.Run) string {
			if err := roster.Overrun(now); err != nil {
				return err.Error()
			}
			return ""
		})
	}
}

// abort reads a run afresh, and fails a branch of it unless cause returns "". It returns false if it must be tried again.
func (c *Coordinator) abort(ctx context.Context, id, branch string, cause func(*run.Run) string) {
	_, err := c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		b := r.Branch(branch)
		if b.Ended() || cause(r) == "" {
			return nil, nil, nil
		}
		c.warn(id, branch, b.Agent).Msg(cause(r))
		return b, r.Abort(b, cause(r)), nil
	})
	if err != nil && !errors.Is(err, journal.ErrNotFound) && ctx.Err() == nil {
		c.warn(id, branch, events.Coordinator).Err(err).Msg("could not end the branch")
	}
}

func (c *Coordinator) warn(id, branch, agent string) *zerolog.Event {
	return c.Log.Warn().Str("run", id).Str("branch", branch).Str("agent", agent)
}
