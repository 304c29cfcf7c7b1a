package agent

import (
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// place returns the turn's lease as it is queued: in the order of tickets, which outlast any worker.
func (t *turn) place() kvstate.Lease {
	l := t.lease()
	l.Token = t.hold.Ticket
	return l
}

// queueForPaths returns errBlocked unless the turn is next for the paths that it needs.
func (t *turn) queueForPaths() error {
	place := t.place()
	if len(place.Patterns) == 0 {
		return nil
	}
	t.queued = true
	if t.branch.Turn.Wait.Reason == run.ForResource && t.pathQueue.Keeps(place) {
		return errBlocked // the delivery has only come round again, and the log says what it waits for
	}
	waitsFor, err := t.pathQueue.Join(t.stop.bus, place)
	if err != nil || waitsFor == "" {
		return err
	}
	return t.block(waitsFor)
}

// block records what the turn waits for, unless the log says so already.
func (t *turn) block(waitsFor string) error {
	if t.branch.Turn.Wait.Detail != waitsFor {
		if err := t.record(events.TurnBlocked{Reason: waitsFor}); err != nil {
			return err
		}
	}
	return errBlocked
}

// leaveQueue gives up the place of a turn that will not use it. If its delivery is
// settled without a claim, an earlier delivery may have taken one, on any worker.
func (t *turn) leaveQueue(settled bool) {
	waitedEarlier := settled && t.redelivered && !t.claimed() && t.member != nil
	if t.queued || waitedEarlier {
		t.pathQueue.Leave(t.stop.bus, t.place())
	}
}
