// Package timeline tells a run as turns, their steps, and the edges between turns.
//
// It is the one reader of the log behind the report, the terminal, campaigns and the page, which only
// put it into words. It does no I/O, and decides nothing: where a turn or a call stands, it asks
// the fold of package run. A new kind of step is a [Kind], and a case in [Timeline.stepsOf].
//
// A [Timeline] holds only the latest turn of each branch, so it does not grow with a run's hops.
// A reader keeps what it needs of each [Change]. It may start in the midst of a run.
package timeline

import (
	"maps"
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Timeline follows one run. Only [Timeline.Apply] changes it, and what it returns is for reading.
type Timeline struct {
	run      *run.Run
	branches map[string]*Branch
	end      *Step
}

// Change is what one event did. Its parts go on changing with later events.
type Change struct {
	// Steps are those that the event began or ended: one, or one for each call or question that it puts to a person.
	Steps []*Step `json:"steps,omitempty"`
	// CutOff are the steps that will not end, since their call or their turn has.
	CutOff []*Step `json:"cut_off,omitempty"`
	// Turns are those that began, went on, ended or were opened again.
	Turns []*Turn `json:"turns,omitempty"`
	// Branches are those that a fan-out started.
	Branches []*Branch `json:"branches,omitempty"`
	// End is the id of the step that has ended the run, for as long as it stays ended.
	End string `json:"end,omitempty"`
}

// New returns the timeline of a run to which nothing has happened yet.
func New(id string) *Timeline { return &Timeline{run: run.New(id), branches: map[string]*Branch{}} }

// Apply takes the next event. Each branch's events must come in order, and a join after what it joins.
func (t *Timeline) Apply(e events.Event) Change {
	var c Change
	if e.Branch != events.StateBranch {
		t.advance(&c, e)
	}
	if t.end != nil {
		c.End = t.end.ID
	}
	return c
}

func (t *Timeline) advance(c *Change, e events.Event) {
	b, endBefore := t.branch(e.Branch), t.end
	b.from = t.latestTurns(b)
	wasHeld := t.run.Branch(b.ID).Turn.Holder != nil
	t.run.Apply(e)
	if t.run.Main().End == nil {
		t.end = nil
	}
	c.Steps = t.stepsOf(moment{Event: e, branch: b, wasHeld: wasHeld, change: c})
	if t.end == endBefore {
		t.observe(c, b, e)
		return
	}
	for _, each := range t.Branches() {
		t.observe(c, each, e)
	}
}

// Status returns where the run stands.
func (t *Timeline) Status() events.Status { return t.run.Status() }

// Stage returns where a parallel branch stands.
func (t *Timeline) Stage(branch string) events.Stage {
	stage, _ := t.run.Stage(t.run.Branch(branch))
	return stage
}

// Branch returns a branch, or nil if no event has named it.
func (t *Timeline) Branch(id string) *Branch { return t.branches[id] }

// Branches returns the branches, sorted by id.
func (t *Timeline) Branches() (all []*Branch) {
	for _, id := range slices.Sorted(maps.Keys(t.branches)) {
		all = append(all, t.branches[id])
	}
	return all
}

// Open reports whether any branch is known to be at work or to wait.
func (t *Timeline) Open() bool {
	for _, b := range t.branches {
		if b.Now.Status != "" {
			return true
		}
	}
	return false
}

func (t *Timeline) branch(id string) *Branch {
	if t.branches[id] == nil {
		t.branches[id] = &Branch{ID: id}
	}
	return t.branches[id]
}
