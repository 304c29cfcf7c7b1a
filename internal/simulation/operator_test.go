package simulation

import (
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

var roster = run.RosterOf(crew)

// submit starts the run as a task, as a campaign, or from the handoff of a fork.
func (w *world) submit(fork *events.Handoff) {
	start, err := roster.Start(handoff.State{Task: "task", Constraints: []string{"fact-0"}}, nil, w.now)
	var first events.Data = start
	switch {
	case fork != nil:
		first = *fork
	case err == nil && w.oneIn(6):
		var c team.Coordination
		if c, err = team.ParseCoordination([]byte("task: task\nagents: [{id: hand, scope: left}, {id: tests, scope: right}]")); err == nil {
			w.seen["a campaign"]++
			first, err = run.Campaign(crew, start, c)
			state := run.Branch{Team: crew.Name, Run: runID, ID: events.StateBranch}
			w.store(state.Event(events.BranchesReserved{CallID: "campaign", Count: len(c.Agents)}), 0, "")
		}
	}
	if err != nil {
		panic(err)
	}
	main := run.Branch{Team: crew.Name, Run: runID, ID: events.MainBranch}
	w.store(main.Event(first), 0, "")
}

// mayRetry reports whether the operator will still retry or continue the run, which has ended.
func (w *world) mayRetry() bool { return w.retries > 0 && w.promises.run.Main().End != nil }

// operate lets a person do one thing at a time, while the run goes on.
func (w *world) operate() {
	main := w.promises.run.Main()
	var act func(*actor)
	switch {
	case w.operating || main.Pruned || !w.oneIn(4):
		return
	case w.mayRetry():
		w.retries--
		act = pick(w, []func(*actor){(*actor).retry, (*actor).retry, (*actor).carryOn})
	case main.Ended():
		if !w.strikes("a prune", 30) {
			return
		}
		act = (*actor).prune
	case w.strikes("a cancel", 70):
		act = (*actor).cancel
	case w.strikes("a request for a handoff", 15):
		act = (*actor).requestHandoff
	case w.messages < mostMessages && w.strikes("a message", 8):
		w.messages++
		act = (*actor).say
	case w.now.After(w.promises.run.Deadline()):
		act = (*actor).enforceDeadline
	case slices.ContainsFunc(openBranches(w.promises.run), func(b *run.Branch) bool { return len(b.Turn.Approvals()) > 0 }):
		act = (*actor).decide
	case len(w.promises.run.Status().Questions) > 0:
		act = (*actor).answer
	default:
		return
	}
	w.operating = true
	w.spawn(func(a *actor) {
		defer func() { w.operating = false }()
		act(a)
	})
}

func (a *actor) cancel() {
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		if r.Main().Ended() {
			return nil, nil
		}
		return r.Main(), r.Ending(events.Cancelled, "", "")
	})
}

func (a *actor) prune() {
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		if !r.Main().Ended() {
			return nil, nil
		}
		return r.Main(), events.RunPruned{}
	})
}

func (a *actor) decide() {
	var id string // after a lost race, the answer is still about the same call
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		for _, b := range openBranches(r) {
			open := b.Turn.Approvals()
			if len(open) > 0 && id == "" {
				id = pick(a.world, open).ID
			}
			if slices.ContainsFunc(open, func(c events.Approval) bool { return c.ID == id }) {
				d := events.ApprovalDecided{CallID: id, Approved: !a.oneIn(3)}
				if d.Approved && a.oneIn(8) {
					d.Always = &events.Permit{Name: gatedTool}
				}
				if d.Approved && a.oneIn(8) {
					d.Arguments = `{"edited":true}`
				}
				return b, d
			}
		}
		return nil, nil
	})
}

func (a *actor) requestHandoff() {
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		open := openBranches(r)
		if len(open) == 0 {
			return nil, nil
		}
		return pick(a.world, open), events.HandoffRequested{To: pick(a.world, []string{"", "hand"})}
	})
}

func (a *actor) retry() {
	history := a.history()
	r := run.Fold(runID, history)
	if retried, err := r.Retry(history, roster.Deadline(a.now)); err == nil {
		a.extend(r.Main(), retried)
	}
}

// fork returns the start of a new run from one of this one's handoffs, if it has any.
func (w *world) fork() *events.Handoff {
	hops := run.Handoffs(w.log)
	if len(hops) == 0 {
		return nil
	}
	from := pick(w, hops)
	b := run.Fold(runID, w.log[:from.Seq]).Branch(from.Branch)
	edited := b.State
	edited.To = "nobody"
	if _, err := b.Fork(roster, &edited, w.now); err == nil {
		violate("every run ends: a fork went to an agent that does not exist")
	}
	start, err := b.Fork(roster, nil, w.now)
	if err != nil || !slices.Equal(start.State.Constraints, from.Data.(events.Handoff).State.Constraints) {
		violate("nothing is forgotten: a fork from event %d has %v (%v)", from.Seq, start.State.Constraints, err)
	}
	// The fork gets a log of its own here, in which all that was said came before its first event.
	start.Progress.Conversation = slices.Clone(start.Progress.Conversation)
	for i, remark := range start.Progress.Conversation {
		start.Progress.Conversation[i].Seq = min(remark.Seq, 1)
	}
	start.Progress.Shown = 0
	w.seen["a fork"]++
	return &start
}
