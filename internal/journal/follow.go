package journal

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// recheck is how often a follower reads the log for what notices may have missed.
const recheck = 2 * time.Second

// Notices is a subscription to the server's repeats of stored events. They can
// get lost, so a listener also reads the log now and then, and after a reconnect.
type Notices struct {
	C   chan *nats.Msg
	sub *nats.Subscription
}

// Listen subscribes to the events at an address, in which fields may be "*".
func (j *Journal) Listen(a events.Address, buffer int) (*Notices, error) {
	n := &Notices{C: make(chan *nats.Msg, buffer)}
	var err error
	n.sub, err = j.bus.Conn.ChanSubscribe(a.Notice(), n.C)
	return n, err
}

// Close ends the subscription.
func (n *Notices) Close() { _ = n.sub.Unsubscribe() }

// ListenForEnd subscribes to the end of a run. Its team may be "*", which costs the server more.
func (j *Journal) ListenForEnd(team, id string) (*Notices, error) {
	return j.Listen(events.Address{Team: team, To: events.Done, Run: id, Branch: events.MainBranch}, 1)
}

// Await returns a run's status once it has ended. The run need not exist yet.
// Pass read as false only if ends was listening before the run began.
func (j *Journal) Await(ctx context.Context, id string, ends *Notices, read bool) (events.Status, error) {
	tick := time.NewTicker(recheck)
	defer tick.Stop()
	for {
		session, r := j.bus.Session(), run.New(id)
		if read {
			// Only the newest event is read, unless it calls for more.
			last, err := j.Last(ctx, id, events.MainBranch)
			if err != nil {
				return events.Status{}, err
			}
			if last != nil && !MidRun(*last) {
				if r, err = j.Load(ctx, id); err != nil {
					return events.Status{}, err
				}
				if s := r.Status(); s.Status.Ended() {
					return s, nil
				}
			}
		}
		read = true
		select {
		case notice := <-ends.C:
			m := noticed(notice)
			if _, fenced := fenceOf(m, events.BranchFilter(id, events.MainBranch)); fenced {
				if e, err := j.decode(ctx, m); err == nil && e.To == events.Done && run.Checkpoint(e, true) {
					r.Apply(e)
					if r.Main().End != nil {
						return r.Status(), nil
					}
				}
			}
		case <-tick.C:
		case <-session.Done():
		case <-ctx.Done():
			return events.Status{}, context.Cause(ctx)
		}
	}
}

// MidRun reports whether a main branch whose newest event is e is surely still open.
func MidRun(e events.Event) bool {
	switch e.Data.(type) {
	case events.RunEnded, events.RunPruned, events.Malformed:
		return false
	}
	return true
}

// Last returns a branch's newest event, or nil if it has none.
func (j *Journal) Last(ctx context.Context, id, branch string) (*events.Event, error) {
	found, err := j.walk(ctx, id, branch, 0, func(events.Event, bool) bool { return true })
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Follow passes a run's events to see, first the stored ones and then each new
// one, until the run has ended or see returns false. The run need not exist yet.
func (j *Journal) Follow(ctx context.Context, id string, see func(events.Event) bool) error {
	return j.FollowLive(ctx, id, see, nil)
}

// FollowLive is [Journal.Follow] that also passes hear, if it is set, the pieces of replies under way.
func (j *Journal) FollowLive(ctx context.Context, id string, see func(events.Event) bool, hear func(events.Piece)) error {
	notices, err := j.Listen(events.Address{Team: "*", To: "*", Run: id, Branch: "*"}, 256)
	if err != nil {
		return err
	}
	defer notices.Close()
	live, err := j.listenLive(id, hear)
	if err != nil {
		return err
	}
	defer live.close()
	tick := time.NewTicker(recheck)
	defer tick.Stop()
	c, main, session := newCursor(id), run.NewBranch(id, events.MainBranch), j.bus.Session()
	fresh, err := c.advance(ctx, j)
	for err == nil {
		for _, e := range fresh {
			if e.Branch == main.ID {
				main.Apply(e)
			}
			if !live.around(e, see) {
				return nil
			}
		}
		if main.Ended() {
			return present(main)
		}
		select {
		case notice := <-notices.C:
			if fresh, err = c.take(ctx, j, noticed(notice)); err != nil || fresh != nil {
				continue
			}
		case m := <-live.c:
			live.take(m)
			fresh = nil
			continue
		case <-tick.C:
		case <-session.Done():
			session = j.bus.Session()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		fresh, err = c.advance(ctx, j)
	}
	return err
}

// take returns the event of a notice, nothing if it is known, or nil if the log must be read.
func (c *cursor) take(ctx context.Context, j *Journal, m *Message) ([]events.Event, error) {
	a, ok := events.ParseSubject(m.Subject)
	if !ok || m.Seq <= c.last[a.Branch] {
		return []events.Event{}, nil
	}
	if previous, fenced := fenceOf(m, events.BranchFilter(a.Run, a.Branch)); !fenced || previous != c.last[a.Branch] || previous == 0 {
		return nil, nil
	}
	e, err := j.decode(ctx, m)
	if err != nil || len(c.branches) > 2 && a.Branch == events.MainBranch {
		return nil, err // an end or a join comes after whatever the other branches have
	}
	c.pass(e)
	return []events.Event{e}, nil
}

// FollowAll passes the new events of every run to see, until it returns false. It may miss some.
// If hear is set, it gets the pieces of replies under way.
func (j *Journal) FollowAll(ctx context.Context, see func(events.Event) bool, hear func(events.Piece)) error {
	notices, err := j.Listen(events.Address{Team: "*", To: "*", Run: "*", Branch: "*"}, 4096)
	if err != nil {
		return err
	}
	defer notices.Close()
	live, err := j.listenLive("*", hear)
	if err != nil {
		return err
	}
	defer live.close()
	for {
		if len(notices.C) == 0 {
			live.release() // the events that these pieces wait for were missed
		}
		select {
		case notice := <-notices.C:
			if e, err := j.decode(ctx, noticed(notice)); err != nil || !live.around(e, see) {
				return err
			}
		case m := <-live.c:
			live.take(m)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
