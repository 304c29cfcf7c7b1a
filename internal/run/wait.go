package run

import (
	"cmp"
	"slices"
	"time"

	"example.com/baton/pkg/events"
)

// Wait says why no worker has an open turn. Its zero value is no wait.
type Wait struct {
	Reason WaitReason
	// Detail names what is waited for, where the reason alone does not.
	Detail string
	// Deadline, if set, is when a coordinator ends the wait.
	Deadline time.Time
}

// WaitReason is a kind of thing that a turn can wait for.
type WaitReason string

// The reasons to wait.
const (
	ForApproval WaitReason = "approval"
	ForAnswer   WaitReason = "an answer"
	ForTime     WaitReason = "a time"
	ForResource WaitReason = "resource" // paths that others hold, a provider's rate, or a disk with room
)

// Parked reports whether the turn has no delivery, so that only an event addressed to its agent carries it on.
// In any other wait its delivery stays in the queue, and workers try again by themselves.
func (w Wait) Parked() bool { return w.Reason != "" && w.Reason != ForResource }

// String returns what the turn waits for, as a status says it.
func (w Wait) String() string { return cmp.Or(w.Detail, string(w.Reason)) }

// park lets go of the turn and its claims until a person acts, or the time has come.
func (t *Turn) park(at time.Time, w Wait) {
	t.letGo(at)
	t.Wait, t.Claims = w, nil
}

// Pause parks b's turn until a time. The reason completes "the run waits for". A request for a handoff ends the wait early.
func (b *Branch) Pause(reason string, until, now time.Time) Record {
	return Record{b.pause(reason, until, now)}
}

func (b *Branch) pause(reason string, until, now time.Time) events.TurnPaused {
	const least = time.Second // so that a time in the past cannot make a busy loop
	if until.Before(now.Add(least)) {
		until = now.Add(least)
	}
	return events.TurnPaused{Reason: reason, Until: until.UTC(), Standing: b.Standing()}
}

func (b *Branch) paused(at time.Time, d events.TurnPaused) {
	b.Turn.park(at, Wait{Reason: ForTime, Detail: d.Reason + ", until " + Date(d.Until), Deadline: d.Until})
	b.Turn.Limit, b.Progress.Limited = nil, nil
	b.Turn.OutageBegan = d.Since
}

// wakesFor reports whether the turn goes on once a person has dealt with this call.
func (t *Turn) wakesFor(callID string) bool {
	next := t.nextCall()
	return t.Wait.Parked() && next != nil && next.ID == callID
}

// WaitDeadline returns when a wait for a person that begins now runs out, or zero for never.
func (r Rules) WaitDeadline(now time.Time) time.Time {
	if r.Team.Limits.WaitTimeout <= 0 {
		return time.Time{}
	}
	return now.Add(r.Team.Limits.WaitTimeout).UTC()
}

// Earliest returns the first of some deadlines, of which zero means never.
func Earliest(deadlines ...time.Time) time.Time {
	deadlines = slices.DeleteFunc(slices.Clone(deadlines), time.Time.IsZero)
	if len(deadlines) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(deadlines, time.Time.Compare)
}

func (r *Run) waitDeadline() (first time.Time) {
	for _, b := range r.Open() {
		first = Earliest(first, b.Turn.Wait.Deadline)
	}
	return first
}

// Deadline returns when a coordinator must next look at an open run, or zero for never.
func (r *Run) Deadline() time.Time { return Earliest(r.Main().Progress.Deadline, r.waitDeadline()) }

// Expire returns the next append that a deadline calls for, or no branch.
func (r *Run) Expire(now time.Time) (*Branch, events.Data) {
	const by = "wait_timeout"
	main := r.Main()
	if !main.Ended() && main.Overdue(now) {
		return main, r.Abort(main, TimedOut)
	}
	for _, b := range r.Open() {
		if deadline := b.Turn.Wait.Deadline; deadline.IsZero() || !now.After(deadline) {
			continue
		}
		if b.Turn.Wait.Reason == ForTime {
			return b, events.TurnRequeued{}
		}
		// The first call comes last, since it wakes the turn.
		for _, c := range slices.Backward(b.Turn.openCalls()) {
			switch {
			case c.Approval != nil && c.Decision == nil:
				return b, events.ApprovalDecided{CallID: c.ID, Reason: "nobody approved it in time", By: by, Expired: true}
			case c.Question != nil && c.Answer == nil:
				return b, events.QuestionAnswered{CallID: c.ID, By: by, Expired: true}
			}
		}
	}
	return nil, nil
}
