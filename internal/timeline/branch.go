package timeline

import (
	"cmp"
	"slices"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Branch is one chain of turns.
type Branch struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	// Parent is the branch that started it, and StartedBy the step with which it did.
	Parent    string `json:"parent"`
	StartedBy string `json:"started_by"`

	// Turn and Fanout are the latest ones, or nil.
	Turn   *Turn `json:"-"`
	Fanout *Step `json:"-"`
	// Begun says that a worker has claimed a turn of it, since its latest retry.
	Begun bool `json:"-"`
	// Abandoned says that a follow-up has carried the run on without it.
	Abandoned bool     `json:"-"`
	Now       Activity `json:"-"`

	from      []uint64 // the turns that lead to its next one
	lastState string   // the id of the step with its latest state
}

// Activity is what a branch is doing. It is zero for one that has ended, or of which too little was seen.
type Activity struct {
	Agent  string
	Status events.Stage
	// WaitingFor is set while the status is [events.Waiting], and Call while one runs.
	WaitingFor string
	Call       *Call
	Since      time.Time
}

// latestTurns returns the turns from which an edge leads to whatever comes next on b.
func (t *Timeline) latestTurns(b *Branch) []uint64 {
	children := t.run.Children(t.run.Branch(b.ID))
	if len(children) == 0 {
		return b.from
	}
	var all []uint64
	for _, child := range children {
		for _, id := range t.latestTurns(t.branch(child.ID)) {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return all
}

// observe brings a branch and its turn in step with the fold.
func (t *Timeline) observe(c *Change, b *Branch, e events.Event) {
	fold := t.run.Branch(b.ID)
	now := t.activity(b, fold)
	if now.Status != "" {
		now.Agent, now.Since = cmp.Or(fold.Agent, b.Now.Agent, e.Agent), b.Now.Since
	}
	if now != b.Now && now.Status != "" {
		now.Since = e.Time
	}
	b.Now = now

	turn := b.Turn
	if turn == nil || turn.left {
		return
	}
	switch {
	case fold.Fanout != nil: // a retry waits for branches again, and the turn stays as it had ended
		how := turn.Ending
		if how.Outcome == "" {
			how = Ending{Outcome: CutOff, Status: events.Cancelled}
		}
		turn.leave(c, e.Time, how)
		return
	case fold.End != nil:
		turn.end(c, e.Time, endingOf(fold.End.Status, fold.End.Output, fold.End.Error))
	case fold.Finished != nil:
		turn.end(c, e.Time, branchEnding(*fold.Finished))
	case t.end != nil:
		turn.end(c, e.Time, Ending{Outcome: CutOff, Status: t.end.Status})
	default:
		turn.Ending, turn.End = Ending{Status: now.Status}, time.Time{}
	}
	c.Turns = append(c.Turns, turn)
}

func (t *Timeline) activity(b *Branch, fold *run.Branch) Activity {
	switch {
	case t.end != nil || b.Abandoned || fold.Ended() || !fold.Exists():
		return Activity{}
	case fold.Fanout != nil || fold.Actor == events.Coordinator:
		return Activity{Status: events.Waiting, WaitingFor: "its branches"}
	}
	stage, waitingFor := t.run.Stage(fold)
	missedClaim := stage == events.Queued && fold.Ticket == 0 // the timeline began later than that
	switch {
	case stage == events.Waiting:
		return Activity{Status: stage, WaitingFor: waitingFor}
	case missedClaim && len(fold.Turn.Steps) == 0:
		return Activity{}
	case missedClaim:
		stage = events.Running
	}
	now := Activity{Status: stage}
	if stage == events.Running && b.Turn != nil {
		now.Call = b.Turn.running
	}
	return now
}
