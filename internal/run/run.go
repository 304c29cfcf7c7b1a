package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
)

// Run is the folds of a run's branches, by id. Only those that were read are there.
type Run struct {
	ID       string
	Branches map[string]*Branch
}

// New returns a run to which nothing has happened yet.
func New(id string) *Run { return &Run{ID: id, Branches: map[string]*Branch{}} }

// Branch returns the fold of one branch, empty if none of its events was applied.
func (r *Run) Branch(id string) *Branch {
	if r.Branches[id] == nil {
		r.Branches[id] = NewBranch(r.ID, id)
	}
	return r.Branches[id]
}

// Main returns the first branch.
func (r *Run) Main() *Branch { return r.Branch(events.MainBranch) }

// Apply folds an event into its branch.
func (r *Run) Apply(e events.Event) {
	if e.Branch != events.StateBranch {
		r.Branch(e.Branch).Apply(e)
	}
}

// Children returns the branches that b waits for.
func (r *Run) Children(b *Branch) []*Branch {
	if b.Fanout == nil {
		return nil
	}
	var children []*Branch
	for _, a := range b.Fanout.Branches {
		// A branch that is its own ancestor would make every walk endless.
		if child := r.Branch(a.ID); !child.Exists() || child.Fanout == nil || len(child.Progress.Scope.Ancestors) > len(b.Progress.Scope.Ancestors) {
			children = append(children, child)
		}
	}
	return children
}

// Live returns the main branch and all that it waits for, parents first.
func (r *Run) Live() []*Branch {
	live := []*Branch{r.Main()}
	for i := 0; i < len(live); i++ {
		live = append(live, r.Children(live[i])...)
	}
	return live
}

// Open returns those of [Run.Live] that have not ended, in a run that goes on.
func (r *Run) Open() []*Branch {
	if r.Main().Ended() {
		return nil
	}
	return slices.DeleteFunc(r.Live(), (*Branch).Ended)
}

// Wanted reports whether the run goes on, and every ancestor of b still waits for it.
func (r *Run) Wanted(b *Branch) bool { return !r.Main().Ended() && slices.Contains(r.Live(), b) }

// Total returns what the whole run has used.
func (r *Run) Total() events.Tally {
	var total events.Tally
	for _, b := range r.Live() {
		total = total.Plus(b.Progress.Tally)
	}
	return total
}

// Status returns where the run stands.
func (r *Run) Status() events.Status {
	main, total := r.Main(), r.Total()
	s := events.Status{
		ID: r.ID, Team: main.Team, Agent: main.Agent, Hops: total.Hops, Usage: total.Usage,
		State: main.State, Result: main.Progress.Result, Title: Title(main.State.Task), Approvals: []events.Approval{},
		Workspace: main.Progress.Workspace, Files: main.Progress.Files, Created: main.Progress.Created, Deadline: main.Progress.Deadline,
		Priority: main.Progress.Priority,
	}
	s.Continued = main.Progress.Continued
	s = withFailed(s, main.Progress.Failed)
	if main.End != nil {
		s = overlay(s, events.Status(*main.End))
	} else {
		s.Status, s.WaitingFor = r.stage(main)
		s.WaitDeadline = r.waitDeadline()
	}
	for _, b := range r.Live() {
		s.Workspace = cmp.Or(s.Workspace, b.Progress.Workspace) // a campaign's main branch has taken no turn
		if b.Updated.After(s.Updated) {
			s.Updated = b.Updated
		}
		for _, warning := range b.Warnings {
			if !slices.Contains(s.Warnings, warning) {
				s.Warnings = append(slices.Clip(s.Warnings), warning)
			}
		}
		if main.End == nil && !b.Ended() {
			s.Approvals = append(s.Approvals, b.Turn.Approvals()...)
			s.Questions = append(s.Questions, b.Turn.Questions()...)
			s.Branches = append(s.Branches, r.branchStatuses(b)...)
		}
	}
	if main.Broken != "" && main.End == nil {
		s.Status, s.Error, s.WaitingFor = events.Failed, main.Broken, ""
	}
	return s
}

// withFailed returns a status that tells of the branches which were joined in failure.
func withFailed(s events.Status, failed []events.BranchStatus) events.Status {
	s.Branches = slices.Clip(failed)
	for _, f := range failed {
		s.Warnings = append(s.Warnings, failureOf(events.Assignment{ID: f.ID, Label: f.Label, Agent: f.Agent}, f.Error))
	}
	return s
}

// overlay returns the status that an ending records. A worker in another
// language may record only the outcome, and the rest then comes from the fold.
func overlay(folded, end events.Status) events.Status {
	if end.Hops > 0 {
		end.Approvals = folded.Approvals
		return end
	}
	folded.Status, folded.Output, folded.Error = end.Status, end.Output, end.Error
	if end.Result != nil {
		folded.Result = end.Result
	}
	if end.State.Task != "" {
		folded.State, folded.Title = end.State, Title(end.State.Task)
	}
	return folded
}

func (r *Run) branchStatuses(parent *Branch) []events.BranchStatus {
	if parent.Fanout == nil {
		return nil
	}
	var list []events.BranchStatus
	for _, a := range parent.Fanout.Branches {
		list = append(list, r.branchStatus(parent, a))
	}
	return list
}

func (r *Run) branchStatus(parent *Branch, a events.Assignment) events.BranchStatus {
	child := r.Branch(a.ID)
	s := events.BranchStatus{ID: a.ID, Parent: parent.ID, Label: a.Label, Agent: cmp.Or(child.Agent, a.Agent), Title: Title(a.Task)}
	s.Status, s.WaitingFor = r.stage(child)
	if s.Status == events.Failed {
		s.Error = events.Shorten(child.Finished.Error, 300)
	}
	return s
}

// stage says where a branch stands, and what it waits for.
func (r *Run) stage(b *Branch) (events.Stage, string) {
	switch {
	case !b.Exists():
		return events.Queued, "a coordinator"
	case b.Finished != nil && b.missedRetryOf(r.Main()):
		return events.Queued, "a coordinator"
	case b.Finished != nil && b.Finished.Error != "":
		return events.Failed, ""
	case b.Finished != nil:
		return events.Completed, ""
	case b.Fanout != nil:
		return r.joinStage(b)
	case b.Turn.Wait.Reason != "":
		return events.Waiting, b.Turn.Wait.String()
	case b.Turn.Holder == nil:
		return events.Queued, "a worker for " + b.Agent
	}
	return events.Running, ""
}

func (r *Run) joinStage(b *Branch) (events.Stage, string) {
	var open []string
	stage := events.Waiting
	for _, child := range r.Children(b) {
		childStage, why := r.stage(child)
		switch {
		case childStage.Ended():
			continue
		case r.parkedBelow(child):
			return events.Waiting, why
		case childStage != events.Waiting:
			stage = events.Running
		}
		open = append(open, child.ID)
	}
	if len(open) == 0 {
		return events.Running, "a coordinator"
	}
	return stage, fmt.Sprintf("branches %s", strings.Join(open, ", "))
}

// parkedBelow reports whether b, or a branch that it waits for, is parked.
func (r *Run) parkedBelow(b *Branch) bool {
	return !b.Ended() && (b.Turn.Wait.Parked() || slices.ContainsFunc(r.Children(b), r.parkedBelow))
}

// Ending returns the event data that ends the run as it stands.
func (r *Run) Ending(how events.Stage, output, cause string) events.RunEnded {
	s := r.Status()
	s.Status, s.Output, s.Error = how, output, cause
	s.WaitingFor, s.Approvals, s.Branches = "", []events.Approval{}, r.Main().Progress.Failed
	s.Questions, s.WaitDeadline = nil, time.Time{}
	return events.RunEnded(s)
}

// Abort returns the event data that ends a branch in failure: for the main branch, the run.
func (r *Run) Abort(b *Branch, cause string) events.Data {
	if b.IsMain() {
		return r.Ending(events.Failed, "", cause)
	}
	return events.BranchFinished{State: b.State, Progress: b.Progress, Error: cause}
}

// Title returns the start of a task, on one line.
func Title(task string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	return events.Shorten(strings.TrimSpace(line), 120)
}

// Fold returns the run that a history leads to.
func Fold(id string, history []events.Event) *Run {
	r := New(id)
	for _, e := range history {
		r.Apply(e)
	}
	return r
}

// OldestTicket returns the sequence from which deliveries are needed to carry the run on.
func (r *Run) OldestTicket() uint64 {
	oldest := r.Main().Last
	for _, b := range r.Live() {
		if b.Ticket != 0 && !b.Ended() {
			oldest = min(oldest, b.Ticket)
		}
	}
	return oldest
}
