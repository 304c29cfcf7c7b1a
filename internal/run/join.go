package run

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Duty is an append that a wait for branches needs from a coordinator: one of the types below.
type Duty interface{ duty() }

type (
	// Spawn starts a child, with [Branch.Spawn].
	Spawn struct{ events.Assignment }
	// Reopen passes a retry on to a child, with [Run.Reopen].
	Reopen struct{ ID string }
	// Relay passes a person's message on to a child.
	Relay struct {
		ID      string
		Message events.MessageSent
	}
	// Join ends the wait, with [Run.Join].
	Join struct{}
)

func (Spawn) duty()  {}
func (Reopen) duty() {}
func (Relay) duty()  {}
func (Join) duty()   {}

// Duties returns what b's wait for branches needs now.
func (r *Run) Duties(b *Branch) []Duty {
	if b.Fanout == nil || b.Ended() {
		return nil
	}
	var duties []Duty
	joinable := true
	for _, a := range b.Fanout.Branches {
		switch child := r.Branch(a.ID); {
		case !child.Exists():
			duties = append(duties, Spawn{a})
		case child.missedRetryOf(b):
			duties = append(duties, Reopen{a.ID})
		case child.Finished == nil:
			joinable = false
			for _, message := range b.messagesFor(child) {
				duties = append(duties, Relay{a.ID, message})
			}
		}
	}
	if joinable && len(duties) == 0 {
		return []Duty{Join{}}
	}
	return duties
}

// Merged is the outcome of merging the branches' travelling files.
type Merged struct {
	Tree      string
	Conflicts []string
	Failure   error // why there is no tree
}

// Join returns the event data that carries every branch's facts and outcome on. files is nil if none travel.
// It is a handoff, or else b's end: if nobody gets the result, or the files could not be merged.
func (r *Run) Join(b *Branch, files *Merged, now time.Time) events.Data {
	state, p, failures := r.joined(b, files)
	state.To, state.Date = cmp.Or(b.Fanout.Then, User), Date(now)
	output := state.Summary
	switch {
	case files != nil && files.Failure != nil:
		output, failures = "", []string{fmt.Sprintf("the files of the parallel branches cannot be merged: %v", files.Failure)}
	case b.Fanout.Then != "":
		return events.Handoff{State: state, Progress: p}
	case r.missedByAll(b):
		state.To, state.Reason = b.Fanout.Branches[0].Agent, reasonUnheard
		return events.Handoff{State: state, Progress: p}
	}
	failure := strings.Join(failures, "; ")
	if !b.IsMain() {
		return events.BranchFinished{State: state, Progress: p, Output: output, Error: failure}
	}
	ended := r.Ending(events.Completed, output, failure)
	ended.State, ended.Files = state, p.Files
	if failure == "" {
		return events.RunEnded(withFailed(events.Status(ended), p.Failed))
	}
	ended.Status, ended.Branches = events.Failed, p.Failed
	return ended
}

func (r *Run) joined(b *Branch, files *Merged) (state handoff.State, p events.Progress, failures []string) {
	p = b.Progress
	p.Hops++
	var states []handoff.State
	var outcomes []string
	u := handoff.Update{Reason: "the parallel branches have ended"}
	for _, a := range b.Fanout.Branches {
		child := r.Branch(a.ID)
		earlier, redone := b.Joined[a.ID]
		states, p = append(states, since(earlier.State, child.State)), withChild(p, child.Progress)
		outcome := "completed: " + child.Finished.Output
		if child.Finished.Error != "" {
			outcome, failures = "failed: "+child.Finished.Error, append(failures, failureOf(a, child.Finished.Error))
			p.Failed = append(slices.Clip(p.Failed), r.branchStatus(b, a))
		} else if old := failureOf(a, earlier.Error); redone && slices.Contains(b.State.Errors, old) {
			u.Retire = append(u.Retire, handoff.Retirement{Item: old, Why: "it completed on a retry"})
		}
		outcomes = append(outcomes, fmt.Sprintf("%s, task %q, %s", nameOf(a), Title(a.Task), outcome))
	}
	heading, title := "\n\nThe parallel branches have ended:", "Outcomes of parallel branches"
	if len(b.Joined) > 0 {
		heading, title = "\n\nThe parallel branches have ended again, after those that failed were tried once more. These outcomes replace their earlier ones:", "Outcomes of branches that were tried again"
	}
	// The summary is replaced at the next hop, and the note stays.
	u.Summary = strings.TrimSpace(b.State.Summary + bullets(heading, outcomes))
	u.Errors = failures
	if len(outcomes) > 0 {
		u.Notes = []handoff.Note{{Title: title, Text: "- " + strings.Join(outcomes, "\n- ")}}
	}
	if files != nil && files.Failure == nil {
		p.Files = withTree(p.Files, files.Tree)
		u.Errors = append(slices.Clip(u.Errors), files.Conflicts...)
		u.Summary += bullets("\n\nTheir files did not merge cleanly:", files.Conflicts)
	}
	state, _ = b.State.Join(states...).Merge(u, b.Agent, p.Fixed) // what it retires is there, or retired already
	for _, child := range r.Children(b) {
		state, p = withRemarksOf(state, p, child.Progress)
	}
	return state, p, failures
}

func failureOf(a events.Assignment, cause string) string { return nameOf(a) + " failed: " + cause }

// withChild returns a parent's progress with that of a child which it joins.
func withChild(p, child events.Progress) events.Progress {
	p.Tally, p.Workspace = p.Plus(child.Tally), cmp.Or(p.Workspace, child.Workspace)
	p.Failed = append(slices.Clip(p.Failed), child.Failed...)
	p.Permits = withPermits(p.Permits, child.Permits...)
	for agent, n := range child.Replies {
		p.Replies = with(p.Replies, agent, max(n, p.Replies[agent]))
	}
	return p
}

// since returns a branch's state without what an earlier join took from it, which the parent may have changed since.
func since(old, s handoff.State) handoff.State {
	if old.Task == "" {
		return s
	}
	s.Completed, s.Pending, s.NextSteps = without(s.Completed, old.Completed), without(s.Pending, old.Pending), without(s.NextSteps, old.NextSteps)
	s.Constraints, s.Decisions, s.Notes = without(s.Constraints, old.Constraints), without(s.Decisions, old.Decisions), without(s.Notes, old.Notes)
	s.ImportantFiles, s.Errors, s.Risks = without(s.ImportantFiles, old.ImportantFiles), without(s.Errors, old.Errors), without(s.Risks, old.Risks)
	s.Evidence.Commands, s.Evidence.Files = without(s.Evidence.Commands, old.Evidence.Commands), maps.Clone(s.Evidence.Files)
	maps.DeleteFunc(s.Evidence.Files, func(path, hash string) bool { return old.Evidence.Files[path] == hash })
	var metadata handoff.Object
	for key, value := range s.Metadata.All() {
		if was, _ := old.Metadata.Get(key); !bytes.Equal(was, value) {
			metadata = metadata.With(key, value)
		}
	}
	s.Metadata = metadata
	return s
}

func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(unwanted, item) })
}
