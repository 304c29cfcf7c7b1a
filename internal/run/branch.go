// Package run folds a run's events, and decides what happens next.
//
// It does no I/O and reads no clock. [Branch.Apply] is the one fold that live
// work, recovery, status and reports share. [Rules.Next] looks at a folded
// branch and names the next step; whoever holds the turn carries that out,
// appends what happened, folds it and asks again. A worker that takes over
// after a crash does just the same, so there is no separate way to resume.
package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// User is the sender of a task and the receiver of a result.
const User = "user"

// Branch is the fold of one branch's events since its latest checkpoint.
type Branch struct {
	Team, Run, ID string
	Traceparent   string

	// Last is the sequence that the next append must expect.
	Last    uint64
	Updated time.Time
	// EmptyAt, if set, is a sequence at which the log had no event of the branch, by the server's own count.
	EmptyAt uint64
	// Ticket is the one event whose delivery carries the branch on, and Actor is who gets it.
	Ticket uint64
	Actor  string

	Agent    string
	State    handoff.State
	Progress events.Progress
	Turn     Turn

	Fanout   *events.Fanout         // set while it waits for parallel branches
	Finished *events.BranchFinished // set once a parallel branch has ended
	End      *events.RunEnded       // set once the run has ended, on the main branch
	Pruned   bool
	// Joined has, while it waits for branches a second time, how each stood when it was first joined.
	Joined map[string]events.BranchFinished
	// Broken says why the branch cannot go on. Whoever sees it ends the branch.
	Broken   string
	Warnings []string
}

// NewBranch returns a branch to which nothing has happened yet.
func NewBranch(run, id string) *Branch { return &Branch{Run: run, ID: id} }

// Exists reports whether the branch has any event.
func (b *Branch) Exists() bool { return b.Last != 0 }

// Ended reports whether the branch has recorded its own end.
func (b *Branch) Ended() bool { return b.End != nil || b.Finished != nil || b.Pruned }

// IsMain reports whether this is the run's first branch.
func (b *Branch) IsMain() bool { return b.ID == events.MainBranch }

// Checkpoint reports whether a fold may start at e. An end will do only when it is the newest event.
func Checkpoint(e events.Event, newest bool) bool {
	switch d := e.Data.(type) {
	case events.Handoff:
		return d.Progress.Hops > 0
	case events.Fanout, events.RunPruned:
		return true
	case events.BranchFinished:
		return newest && d.Progress.Hops > 0
	case events.RunEnded:
		return newest && d.Hops > 0
	}
	return false
}

// Apply folds the branch's next event.
func (b *Branch) Apply(e events.Event) {
	first := !b.Exists()
	b.Last, b.EmptyAt = e.Seq, 0
	if first {
		b.Team, b.Traceparent, b.Progress.Created = e.Team, e.Traceparent, e.Time
	}
	if bad, ok := e.Data.(events.Malformed); ok && (bad.Stray || b.Ended()) {
		b.Warnings = append(b.Warnings, fmt.Sprintf("ignored message %d: %s", e.Seq, bad.Cause))
		return
	}
	if e.To != events.Nobody && e.To != events.Done {
		b.Ticket, b.Actor = e.Seq, e.To
	}
	switch d := e.Data.(type) {
	case events.Handoff:
		b.arrive(e, d)
	case events.Fanout:
		b.Agent = e.Agent
		b.waitFor(d)
	case events.BranchFinished:
		b.Agent, b.State, b.Finished, b.Fanout, b.Joined = e.Agent, d.State, &d, nil, nil
		if d.Progress.Hops > 0 {
			b.Progress = d.Progress
		}
	case events.RunEnded:
		b.End = &d
	case events.RunRetried:
		b.retried(d)
	case events.RunPruned:
		b.Pruned = true
	case events.Malformed:
		b.Broken = fmt.Sprintf("malformed event %d: %s", e.Seq, d.Cause)
	default:
		if standing := standingOf(e); first && standing != nil {
			b.startAt(e.Agent, standing)
		} else if first {
			b.Broken = fmt.Sprintf("malformed event %d: a branch must start with a handoff, not %s", e.Seq, e.Type())
		}
		b.applyToTurn(e)
	}
	b.Updated = e.Time
}

func (b *Branch) arrive(e events.Event, h events.Handoff) {
	switch {
	case h.Progress.Hops > 0:
		b.Progress = h.Progress
	case b.Progress.Hops == 0:
		b.Progress.Hops, b.Progress.Fixed = 1, len(h.State.Constraints)
	default:
		b.Progress.Hops++
		if len(b.Turn.Messages) > 0 {
			b.Progress.Fixed = b.Turn.fixed
		}
		for _, message := range b.Turn.Messages { // a worker in another language need not put them in its state
			h.State, b.Progress = withRemark(h.State, b.Progress, message)
		}
	}
	if h.FollowUp != nil {
		b.Broken = ""
	}
	b.Agent, b.State, b.Fanout, b.Joined, b.End = e.To, h.State, nil, nil, nil
	b.Turn = Turn{Began: e.Seq, Arrived: h.State, fixed: b.Progress.Fixed, Cause: h.Cause, Seen: unread(h.Progress.PartlyRead)}
	if e.To == events.Nobody || e.To == events.Done || e.To == events.Coordinator {
		b.Broken = fmt.Sprintf("malformed event %d: a handoff must go to an agent, not to %s", e.Seq, e.To)
	}
}

func (b *Branch) waitFor(f events.Fanout) {
	b.State, b.Progress, b.Turn, b.Fanout, b.Joined = f.State, f.Progress, Turn{}, &f, nil
}

// AsRead returns d as a reader of the log gets it. A writer folds that, and not what it wrote:
// encoding mends invalid UTF-8, rewrites raw JSON and drops what is empty.
func AsRead(d events.Data) events.Data {
	data, err := events.EncodeData(d)
	if err == nil {
		d, err = events.DecodeData(d.Type(), data)
	}
	if err != nil {
		return events.Malformed{Cause: events.Shorten(err.Error(), 300)}
	}
	return d
}

// absorb adds to the state what a finished call recorded or was seen to do.
func (b *Branch) absorb(f events.ToolFinished) {
	if f.Update != nil {
		if merged, err := b.State.Merge(*f.Update, b.Agent, b.Progress.Fixed); err == nil {
			b.State = merged
		}
	}
	evidence := &b.State.Evidence
	for _, path := range f.Wrote {
		if !slices.Contains(evidence.Written, path) {
			evidence.Written = append(slices.Clip(evidence.Written), path)
		}
	}
	if c := f.Command; c != nil {
		const keep = 10
		ran := handoff.Command{Command: events.Shorten(c.Command, 500), Cwd: c.Cwd, ExitCode: c.ExitCode}
		evidence.Commands = append(slices.Clip(evidence.Commands[max(0, len(evidence.Commands)-keep+1):]), ran)
	}
	if f.Tree != nil {
		b.Progress.Files = withTree(b.Progress.Files, *f.Tree)
	}
}

func withTree(files *events.Files, tree string) *events.Files {
	if files == nil {
		return &events.Files{Tree: tree}
	}
	changed := *files
	changed.Tree = tree
	return &changed
}

// with returns a copy of m with one entry set. Maps in a fold are shared with its events.
func with[V any](m map[string]V, key string, value V) map[string]V {
	next := make(map[string]V, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}

// Event returns d as the branch's next event, addressed to whoever must act on it.
func (b *Branch) Event(d events.Data) events.Event {
	at := events.Address{Team: b.Team, To: b.actorAfter(d), Run: b.Run, Branch: b.ID}
	e := events.Event{Address: at, Agent: b.Agent, Traceparent: b.Traceparent, Data: d}
	switch h, isHandoff := d.(events.Handoff); {
	case isHandoff:
		e.Agent, e.Priority = cmp.Or(e.Agent, at.To), h.Progress.Priority
	case at.To == b.Agent:
		e.Priority = b.Progress.Priority
	}
	return e
}

// actorAfter returns who must act once d is appended.
func (b *Branch) actorAfter(d events.Data) string {
	switch d := d.(type) {
	case events.Handoff:
		return d.State.To
	case events.Fanout, events.BranchFinished:
		return events.Coordinator
	case events.RunEnded:
		return events.Done
	case events.RunRetried:
		if b.Fanout != nil || d.Redo != nil {
			return events.Coordinator
		}
		return b.Agent
	case events.TurnReleased, events.TurnRequeued:
		if b.Fanout != nil || b.Finished != nil {
			return events.Coordinator
		}
		return b.Agent
	case events.ApprovalDecided:
		if b.Turn.wakesFor(d.CallID) {
			return b.Agent
		}
	case events.QuestionAnswered:
		if b.Turn.wakesFor(d.CallID) {
			return b.Agent
		}
	case events.MessageSent:
		if b.Fanout != nil {
			return events.Coordinator
		}
	case events.HandoffRequested:
		if b.Turn.Wait.Parked() {
			return b.Agent
		}
	}
	return events.Nobody
}
