package timeline

import (
	"slices"
	"time"

	"example.com/baton/pkg/events"
)

// Turn is one agent's work on one handoff.
type Turn struct {
	// ID is the handoff's sequence. It is 0 if the timeline began after the handoff, which is then nil.
	ID      uint64 `json:"id"`
	Handoff *Step  `json:"-"`
	Branch  string `json:"branch"`
	Agent   string `json:"agent"`
	// From has the turns with an edge to this one: several after a join, and none at the start.
	From []uint64 `json:"from,omitempty"`
	// Cause is the trigger that forced the handoff, if one did.
	Cause events.TriggerKind `json:"cause,omitempty"`

	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
	Ending
	Claimed bool         `json:"claimed,omitzero"`
	Usage   events.Usage `json:"usage"`
	// Prompt is the first. One after a retry also has what the turn had noted.
	Prompt *events.Prompt `json:"-"`
	Steps  []*Step        `json:"-"`

	left    bool // the branch has moved on, so no retry opens it again
	calls   map[string]*Call
	running *Call
	open    []*Step
	idleAt  time.Time // when its worker last finished something, and so when a model call began
}

// Ending is how a turn ended. While it is open, only Status is set.
type Ending struct {
	Status  events.Stage `json:"status"`
	Outcome Outcome      `json:"-"`
	// Succeeded says that it ended well. A call that failed on the way does not undo that.
	Succeeded bool   `json:"-"`
	To        string `json:"-"`
	// Output is its last word, or the cause of its failure.
	Output string `json:"-"`
}

// Outcome is a way for a turn to end.
type Outcome string

// The outcomes.
const (
	HandedOff Outcome = "handed off"
	FannedOut Outcome = "fanned out"
	Finished  Outcome = "finished"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
	CutOff    Outcome = "cut off" // on a parallel branch, by the end of the run
)

func endingOf(status events.Stage, output, cause string) Ending {
	switch status {
	case events.Completed:
		return Ending{Status: status, Outcome: Finished, Succeeded: true, Output: output}
	case events.Cancelled:
		return Ending{Status: status, Outcome: Cancelled, Output: cause}
	}
	return Ending{Status: events.Failed, Outcome: Failed, Output: cause}
}

func branchEnding(d events.BranchFinished) Ending {
	if d.Error != "" {
		return endingOf(events.Failed, "", d.Error)
	}
	return endingOf(events.Completed, d.Output, "")
}

// end ends the turn and all its steps, until a retry opens it again.
func (t *Turn) end(c *Change, at time.Time, how Ending) {
	if t.Ending != how {
		t.Ending, t.End = how, at
	}
	for _, s := range slices.Clone(t.open) {
		t.cutOff(c, s, at)
	}
	t.running = nil
}

// leave ends a branch's turn for good, if it has one.
func (t *Turn) leave(c *Change, at time.Time, how Ending) {
	if t != nil && !t.left {
		t.end(c, at, how)
		t.left = true
		c.Turns = append(c.Turns, t)
	}
}

// keepOpen makes s a step that a later event ends.
func (t *Turn) keepOpen(s *Step, status events.Stage) *Step {
	s.Status, s.End = status, time.Time{}
	t.open = append(t.open, s)
	return s
}

func (t *Turn) close(s *Step, at time.Time, status events.Stage) {
	s.Status, s.End = status, at
	t.open = slices.DeleteFunc(t.open, func(other *Step) bool { return other == s })
}

// cutOff ends s, if it is an open step.
func (t *Turn) cutOff(c *Change, s *Step, at time.Time) {
	if s.isOpen() {
		t.close(s, at, events.Cancelled)
		c.CutOff = append(c.CutOff, s)
	}
}
