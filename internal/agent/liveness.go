package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/pkg/events"
)

// liveness answers two questions: whether this worker can be sure of its turns, and whether another still has one.
type liveness struct {
	id    string
	lease time.Duration

	bus       *bus.Bus
	stop      *shutdown
	ping      func(context.Context) error
	askHolder func(context.Context, events.Holder) (bool, error)

	contact atomic.Pointer[time.Time] // when the latest ping that the log answered was sent
	claims  sync.Map                  // claim -> the channel of [liveness.newHolder]
}

func newLiveness(c *control.Control, lease time.Duration, stop *shutdown) *liveness {
	l := &liveness{id: nuid.Next(), lease: lease, bus: c.Bus, stop: stop, ping: c.Journal.Ping, askHolder: c.AskHolder}
	l.contact.Store(new(time.Now()))
	return l
}

// newHolder returns this worker as the holder of a new claim, which it confirms until [liveness.drop].
// The channel tells that somebody has asked about it.
func (l *liveness) newHolder() (events.Holder, <-chan struct{}) {
	claim, asked := nuid.Next(), bus.NewAlarm()
	l.claims.Store(claim, asked)
	return events.Holder{Worker: l.id, Inbox: l.inbox(), Claim: claim, LeaseMS: l.lease.Milliseconds()}, asked
}

func (l *liveness) drop(claim string) { l.claims.Delete(claim) }

// pulse is how often a worker shows that it lives: three times before a delivery is repeated.
func (l *liveness) pulse() time.Duration { return l.lease / 9 }

func (l *liveness) inbox() string { return "baton.worker." + l.id }

func (l *liveness) confirm(m *nats.Msg) {
	answer := control.Gone
	if asked, ok := l.claims.Load(string(m.Data)); ok {
		answer = control.Held
		asked.(bus.Alarm).Ring()
	}
	_ = m.Respond([]byte(answer))
}

// holds asks a turn's holder whether it still does, again and again for up to its lease.
// Any answer counts, however slow. No listener is no answer: a live worker has none while it reconnects.
func (l *liveness) holds(h events.Holder) (bool, error) {
	lease := time.Duration(h.LeaseMS) * time.Millisecond
	asking, stop := context.WithCancel(l.stop.steps)
	defer stop()
	answers := make(chan bool, 1)
	for deadline, session := time.Now().Add(lease), l.bus.Session(); time.Now().Before(deadline); {
		go func() {
			brief, cancel := context.WithTimeout(asking, lease)
			defer cancel()
			if held, err := l.askHolder(brief, h); err == nil {
				select {
				case answers <- held:
				default:
				}
			}
		}()
		select {
		case still := <-answers:
			return still, nil
		case <-l.stop.steps.Done():
			return false, errStopping
		case <-time.After(lease / 10):
		}
		if session.Err() != nil || !l.bus.Conn.IsConnected() { // the silence may be this worker's own
			deadline, session = time.Now().Add(lease), l.bus.Session()
		}
	}
	return false, nil
}

func (l *liveness) silence() time.Duration { return time.Since(*l.contact.Load()) }

// outOfTouch reports whether others may have taken the worker's turns and paths by now.
func (l *liveness) outOfTouch() bool { return l.silence() > l.lease }

// alive reports whether the worker can be sure of its turns: the log has answered lately, or answers nobody.
// Commands are killed after a lease without that, which is the least that a takeover needs.
func (l *liveness) alive() bool { return l.silence() < 3*l.pulse() || l.bus.Down() }

func (l *liveness) keepContact() {
	for bus.Sleep(l.stop.bus, l.pulse()) {
		sent := time.Now()
		brief, cancel := context.WithTimeout(l.stop.bus, 3*l.pulse())
		if l.ping(brief) == nil {
			l.contact.Store(&sent)
		}
		cancel()
	}
}
