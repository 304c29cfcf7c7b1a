package coordinator

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// deadlines has the deadline of each open run that has one. It is a hint: the log decides.
type deadlines struct {
	mu   sync.Mutex
	runs map[string]time.Time
	// nextLook is no later than any deadline. Until then, the runs need not be gone through.
	nextLook time.Time
	sooner   bus.Alarm // rings when nextLook moves up
}

func (d *deadlines) set(id string, deadline time.Time, ended bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if ended || deadline.IsZero() {
		delete(d.runs, id)
		return
	}
	if d.runs == nil {
		d.runs = map[string]time.Time{}
	}
	d.runs[id] = deadline
	if deadline.Before(d.nextLook) {
		d.nextLook = deadline
		d.sooner.Ring()
	}
}

// await returns when a deadline may be due. It never waits long, since the wall clock may jump.
func (d *deadlines) await(ctx context.Context) bool {
	d.mu.Lock()
	wait := min(time.Until(d.nextLook), 2*time.Second)
	d.mu.Unlock()
	return d.sooner.Wait(ctx, time.After(wait))
}

func (d *deadlines) takeDue(now time.Time) (due []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Before(d.nextLook) {
		return nil
	}
	d.nextLook = now.Round(0).Add(time.Hour) // by the wall clock, like the deadlines
	for id, deadline := range d.runs {
		switch {
		case now.After(deadline):
			due = append(due, id)
			delete(d.runs, id)
		case deadline.Before(d.nextLook):
			d.nextLook = deadline
		}
	}
	return due
}

func (c *Coordinator) enforceDeadlines(ctx context.Context) {
	const every = 100 * time.Millisecond
	for c.recallDeadlines(ctx) != nil {
		if !bus.Sleep(ctx, every) {
			return
		}
	}
	for bus.Sleep(ctx, every) && c.deadlines.await(ctx) {
		for _, id := range c.deadlines.takeDue(time.Now()) {
			c.expire(ctx, id)
		}
	}
}

// expire appends one thing that a run's deadlines call for, and notes when to look again.
func (c *Coordinator) expire(ctx context.Context, id string) {
	var expired *run.Branch
	var paused bool
	r, err := c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		b, d := r.Expire(time.Now())
		expired, paused = b, b != nil && b.Turn.Wait.Reason == run.ForTime
		return b, d, nil
	})
	switch {
	case errors.Is(err, journal.ErrNotFound), ctx.Err() != nil:
		return
	case err != nil:
		c.warn(id, events.MainBranch, events.Coordinator).Err(err).Msg("could not enforce a deadline")
		c.deadlines.set(id, time.Now().Add(ackWait), false)
		return
	case expired != nil && expired.Ended():
		c.warn(id, expired.ID, expired.Agent).Msg(run.TimedOut)
	case expired != nil && !paused:
		c.warn(id, expired.ID, expired.Agent).Msg("wait_timeout reached: nobody answered")
	}
	c.deadlines.set(id, r.Deadline(), r.Main().Ended())
}

// recallDeadlines finds the deadlines of runs that were indexed before this coordinator started.
func (c *Coordinator) recallDeadlines(ctx context.Context) error {
	open, err := c.Index.List(ctx, index.Filter{Open: true})
	for _, s := range open {
		if deadline := run.Earliest(s.Deadline, s.WaitDeadline); !deadline.IsZero() {
			c.deadlines.set(s.ID, deadline, false)
		}
		if run.WaitsForBudget(s) {
			c.atBudget.set(s.ID, s.Team, true)
		}
	}
	return err
}
