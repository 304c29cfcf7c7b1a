package simulation

import (
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// steer follows the coordinator's method of that name.
func (a *actor) steer(d run.Delivery) run.Verdict {
	r := run.New(runID)
	verdict := a.judge(r, d)
	for verdict == run.Act {
		if a.tend(r, r.Waiter(d)) {
			verdict = r.Judge(d)
		} else {
			verdict = a.judge(r, d)
		}
	}
	return verdict
}

// tend does a wait's duties, and reports whether each append was stored.
func (a *actor) tend(r *run.Run, b *run.Branch) bool {
	for _, duty := range r.Duties(b) {
		switch duty := duty.(type) {
		case run.Spawn:
			e, stored := a.write(b.Spawn(duty.Assignment), 0)
			if !stored {
				return false
			}
			r.Branch(duty.ID).Apply(e)
		case run.Reopen:
			past := a.history()
			whole := run.Fold(runID, past)
			retried, err := whole.Reopen(b, whole.Branch(duty.ID), past)
			if err != nil {
				return false
			}
			if *r.Branch(duty.ID) = *whole.Branch(duty.ID); !a.extend(r.Branch(duty.ID), retried) {
				return false
			}
		case run.Relay:
			a.seen["a relay"]++
			if !a.extend(r.Branch(duty.ID), duty.Message) {
				return false
			}
		case run.Join:
			a.seen["a join"]++
			return a.extend(b, r.Join(b, nil, a.now))
		}
	}
	return true
}

// sweep follows control.requeue.
func (a *actor) sweep() {
	acked := map[uint64]bool{}
	for _, t := range a.queue {
		acked[t.Seq] = t.acked
	}
	r := run.New(runID)
	_ = r.ReadLive(nil, a.sync)
	for _, b := range r.Live() {
		if d, awaited := r.Awaited(b); awaited && acked[d.Seq] && (b.Turn.Holder == nil || !a.answers(b.Turn.Holder.Claim)) {
			a.extend(b, events.TurnRequeued{})
		}
	}
}

func (a *actor) enforceDeadline() {
	a.amend(func(r *run.Run) (*run.Branch, events.Data) { return r.Expire(a.now) })
}

// openBranches returns those in which an agent is at work or awaited.
func openBranches(r *run.Run) []*run.Branch {
	return slices.DeleteFunc(r.Live(), func(b *run.Branch) bool { return !r.Wanted(b) || !b.Exists() || b.Ended() || b.Fanout != nil })
}
