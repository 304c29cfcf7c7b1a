package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// ErrBehind means that a history lacks events which its other events imply, and must be read again.
var ErrBehind = errors.New("the log was read too early")

// Retry returns the event data that opens an ended run again, or why it cannot be. r is the fold of history.
func (r *Run) Retry(history []events.Event, deadline time.Time) (events.RunRetried, error) {
	main := r.Main()
	switch {
	case main.End == nil:
		return events.RunRetried{}, fmt.Errorf("run %s has not ended, so there is nothing to retry", r.ID)
	case !main.started():
		return events.RunRetried{}, fmt.Errorf("run %s never started (%s): submit the task again under another id", r.ID, main.End.Error)
	}
	redo, err := r.redo(main, history)
	if err == nil && redo == nil && main.End.Status == events.Completed {
		err = fmt.Errorf("run %s completed: continue it with a new request, or fork it to go on from one of its handoffs", r.ID)
	}
	return events.RunRetried{Retries: main.Progress.Retries + 1, Spent: r.Total(), Deadline: deadline, Redo: redo}, err
}

// Reopen returns the event data that passes a parent's retry on to a child. r is the fold of history.
func (r *Run) Reopen(parent, child *Branch, history []events.Event) (events.RunRetried, error) {
	if !child.missedRetryOf(parent) {
		return events.RunRetried{}, ErrBehind
	}
	redo, err := r.redo(child, history)
	p := parent.Progress
	return events.RunRetried{Retries: p.Retries, Spent: p.Spent, Deadline: p.Deadline, Redo: redo}, err
}

// started reports whether the branch ever had work that it could go back to.
func (b *Branch) started() bool {
	return b.State.Task != "" && (b.Fanout != nil || team.ValidName(b.Agent))
}

func (b *Branch) succeeded() bool { return b.Finished != nil && b.Finished.Error == "" }

// missedRetryOf reports whether b is open or has failed, and its parent was retried since.
func (b *Branch) missedRetryOf(parent *Branch) bool {
	return b.started() && !b.succeeded() && b.Progress.Retries < parent.Progress.Retries
}

// redo returns the branches that b must wait for again before it goes on: those of its latest fan-out that failed.
func (r *Run) redo(b *Branch, history []events.Event) (*events.Redo, error) {
	wait, join := latestWait(b.ID, history)
	switch {
	case wait == nil || b.Fanout != nil:
		return nil, nil
	case join == nil:
		return wait, nil // it ended in that wait
	case join.Progress.Hops == 0:
		return nil, nil // no coordinator wrote it
	}
	next := *b
	next.reopen()
	redo := events.Redo{Fanout: wait.Fanout, Joined: map[string]events.BranchFinished{}}
	f := &redo.Fanout
	f.State, f.Progress, f.Branches = next.stateWithDeeds(), next.Progress, nil
	// Their work goes where it went before, or a reviewer would be skipped. Only a person may say otherwise.
	if request := b.Turn.Request; request != nil {
		f.Then = cmp.Or(request.To, f.Then)
	}
	total := wait.Fanout.Progress.Tally
	for _, a := range wait.Fanout.Branches {
		child := r.Branch(a.ID)
		if child.Finished == nil {
			return nil, ErrBehind
		}
		total = total.Plus(child.Progress.Tally)
		if child.started() && !child.succeeded() {
			f.Branches = append(f.Branches, a)
			f.Progress = withoutChild(f.Progress, child) // the next join adds all of it
			redo.Joined[a.ID] = events.BranchFinished{State: child.State, Progress: child.Progress, Error: child.Finished.Error}
		}
	}
	switch {
	case total.Hops+1 != join.Progress.Hops || total.Usage.Tokens() != join.Progress.Usage.Tokens():
		return nil, ErrBehind // a child shows the end of an earlier try
	case len(f.Branches) == 0:
		return nil, nil
	}
	return &redo, nil
}

// latestWait returns a branch's latest wait for branches, and the handoff that ended it, if one has.
func latestWait(branch string, history []events.Event) (wait *events.Redo, join *events.Handoff) {
	for _, e := range slices.Backward(history) {
		if e.Branch != branch {
			continue
		}
		switch d := e.Data.(type) {
		case events.Handoff:
			if d.FollowUp != nil {
				return nil, nil // what failed before it belongs to an earlier request
			}
			join = &d
		case events.Fanout:
			return &events.Redo{Fanout: d}, join
		case events.RunRetried:
			if d.Redo != nil {
				return d.Redo, join
			}
		}
	}
	return nil, nil
}

// stateWithDeeds returns the state with the calls that the turn has made, for a fresh turn that must not repeat them.
func (b *Branch) stateWithDeeds() handoff.State {
	cut := *b
	cut.Turn.Trigger = &events.Trigger{Kind: events.RequestTrigger}
	account := Rules{}.account(&cut)
	deeds := handoff.Update{Notes: account.Notes, Risks: account.Risks}
	for _, c := range b.Turn.openCalls() {
		if c.Started {
			deeds.Risks = append(deeds.Risks, c.unknown())
		}
	}
	state, _ := b.State.Merge(deeds, b.Agent, b.Progress.Fixed) // it retires nothing
	return state
}

// withoutChild takes back what a join added to a parent's progress.
func withoutChild(p events.Progress, child *Branch) events.Progress {
	u := child.Progress.Usage
	p.Tally = p.Plus(events.Tally{Hops: -child.Progress.Hops, Usage: events.Usage{
		PromptTokens: -u.PromptTokens, CompletionTokens: -u.CompletionTokens, Cost: -u.Cost,
		CachedTokens: -u.CachedTokens, CacheWriteTokens: -u.CacheWriteTokens,
	}})
	p.Failed = slices.DeleteFunc(without(p.Failed, child.Progress.Failed), func(f events.BranchStatus) bool { return f.ID == child.ID })
	return p
}

// retried folds a retry.
func (b *Branch) retried(d events.RunRetried) {
	b.reopen()
	if d.Redo != nil {
		b.waitFor(d.Redo.Fanout)
		b.Joined = d.Redo.Joined
	}
	p := &b.Progress
	p.Retries, p.Spent, p.Deadline = d.Retries, d.Spent, d.Deadline
	p.Trail, p.Restarted, p.Density, p.Windows = nil, false, nil, nil
}

// reopen takes back an end, but keeps the facts that came with it, and those of a handoff that it cut short.
func (b *Branch) reopen() {
	if b.Fanout != nil && b.End != nil { // the next join gives the outcomes and the evidence anew
		facts := b.End.State
		facts.Errors, facts.Notes, facts.Evidence = nil, nil, b.State.Evidence
		b.State = b.State.Join(facts)
	}
	if b.Fanout == nil {
		if b.End != nil && b.End.State.Task != "" {
			b.State = b.End.State
		}
		if arrived := b.Turn.Arrived; arrived.Task != "" {
			b.State.From, b.State.To, b.State.Reason, b.State.Date = arrived.From, arrived.To, arrived.Reason, arrived.Date
			// A worker that knows a secret in a person's words has redacted them in its ending.
			b.State.Task, b.State.Constraints = arrived.Task, slices.Clone(b.State.Constraints)
			copy(b.State.Constraints, arrived.Constraints[:min(b.Turn.fixed, len(arrived.Constraints))])
		}
		for _, facts := range b.modelsAccount() {
			b.State, _ = b.State.Merge(facts, b.Agent, b.Progress.Fixed) // a fault leaves the state as it was
		}
	}
	b.End, b.Finished, b.Broken = nil, nil, ""
	b.Turn.retry()
}
