package coordinator

import (
	"context"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// deadlines has the deadline of each open run that has one. It is a hint: the log decides.
type deadlines struct {
	mu   sync.Mutex
	runs map[string]time.Time
	// nextLook is no later than any deadline. Until then, the runs need not be gone through.
	nextLook time.Time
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
	}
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
	for bus.Sleep(ctx, every) {
		for _, id := range c.deadlines.takeDue(time.Now()) {
			decided := c.abort(ctx, id, events.MainBranch, func(r *run.Run) string {
				main := r.Main()
				if main.Overdue(time.Now()) {
					return run.TimedOut
				}
				c.deadlines.set(id, main.Progress.Deadline, false) // a retry has moved it
				return ""
			})
			if !decided {
				c.deadlines.set(id, time.Now().Add(ackWait), false)
			}
		}
	}
}

// recallDeadlines finds the deadlines of runs that were indexed before this coordinator started.
func (c *Coordinator) recallDeadlines(ctx context.Context) error {
	rosters, err := c.Rosters(ctx)
	if err != nil || !slices.ContainsFunc(rosters, func(r run.Roster) bool { return r.RunTimeout > 0 }) {
		return err
	}
	open, err := c.Index.List(ctx, index.Filter{Open: true})
	for _, s := range open {
		if !s.Deadline.IsZero() {
			c.deadlines.set(s.ID, s.Deadline, false)
		}
	}
	return err
}
