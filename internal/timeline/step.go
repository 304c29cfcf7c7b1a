package timeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Kind is a kind of step.
type Kind string

// The kinds, with what each has besides its time and status.
const (
	Task             Kind = "task"              // State: the first handoff of a branch; ForkOf
	Handoff          Kind = "handoff"           // State
	FollowUp         Kind = "follow_up"         // State; Text: the new request to a run that had ended; By
	HandoffRequested Kind = "handoff_requested" // Name: to whom
	Claim            Kind = "claim"             // Name: the worker; Prompt
	Takeover         Kind = "takeover"          // the same, of a turn that another worker held
	Blocked          Kind = "blocked"           // Text: what it waits for
	Released         Kind = "released"          // Text: why
	Reply            Kind = "reply"             // Reply, Calls
	ModelFailure     Kind = "model_failure"     // Text: the error
	Tool             Kind = "tool"              // Call
	Approval         Kind = "approval"          // Call, Approval, Decision; Text: the person's reason; By. A denial is a failure
	Question         Kind = "question"          // Call, Question; Text: the answer; By. It fails if none comes in time
	Message          Kind = "message"           // Message; Text; By
	Instructions     Kind = "instructions"      // Name: the files; Text
	Hint             Kind = "hint"              // Text
	Trigger          Kind = "trigger"           // Name: its kind; Text
	Fanout           Kind = "fanout"            // State, Fanout
	BranchEnd        Kind = "branch_end"        // Text: the output or the error
	Retry            Kind = "retry"
	Malformed        Kind = "malformed" // Text: the cause
	RunEnd           Kind = "run_end"   // State, From, Run; Text: the error or the output
)

// Step is one thing that happened. A tool, an approval or a question is open from one event to another, and then has no End.
type Step struct {
	ID     string `json:"id"`
	Kind   Kind   `json:"kind"`
	Branch string `json:"branch"`
	Agent  string `json:"agent"`
	// Turn is the id of the branch's latest turn, or 0.
	Turn   uint64       `json:"turn,omitzero"`
	Start  time.Time    `json:"start"`
	End    time.Time    `json:"end,omitzero"`
	Status events.Stage `json:"status"`

	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
	// By is who gave a word or a decision, by their own account.
	By string `json:"by,omitempty"`

	State *handoff.State `json:"state,omitzero"`
	// Before is the id of the step whose state this one's grew from.
	Before string `json:"before,omitempty"`
	// From has the turns with an edge to the run's end.
	From     []uint64                `json:"from,omitempty"`
	ForkOf   *events.ForkOf          `json:"fork_of,omitzero"`
	Prompt   *events.Prompt          `json:"prompt,omitzero"`
	Reply    *events.ModelReplied    `json:"reply,omitzero"`
	Calls    []*Call                 `json:"-"`
	Call     *Call                   `json:"call,omitzero"`
	Approval *events.Approval        `json:"approval,omitzero"`
	Decision *events.ApprovalDecided `json:"decision,omitzero"`
	Question *events.Question        `json:"question,omitzero"`
	Message  *events.MessageSent     `json:"message,omitzero"`
	Fanout   *events.Fanout          `json:"-"`
	Run      *events.Status          `json:"-"`
}

func (s *Step) isOpen() bool { return s != nil && !s.Status.Ended() }

// moment is an event that the fold has just taken.
type moment struct {
	events.Event
	branch  *Branch
	wasHeld bool // by a worker, before the event
	change  *Change
}

// stepsOf returns the steps that an event begins or ends.
func (t *Timeline) stepsOf(m moment) []*Step {
	var s *Step
	switch d := m.Data.(type) {
	case events.Handoff:
		if d.FollowUp != nil {
			return []*Step{t.followUp(m, d)}
		}
		s = m.handoff(d)
	case events.HandoffRequested:
		s = m.work(Step{Kind: HandoffRequested, Name: d.To})
	case events.TurnStarted:
		s = m.claim(d)
	case events.TurnBlocked:
		s = m.work(Step{Kind: Blocked, Text: d.Reason})
	case events.TurnPaused:
		s = m.work(Step{Kind: Blocked, Text: d.Reason + ", until " + run.Date(d.Until)})
	case events.TurnReleased:
		s = m.work(Step{Kind: Released, Text: d.Reason})
	case events.TurnAdvised:
		s = m.work(Step{Kind: Hint, Text: d.Text})
		if d.Kind == events.InstructionsAdvice {
			s.Kind, s.Name = Instructions, strings.Join(d.Files, ", ")
		}
	case events.ModelReplied:
		s = m.reply(d)
	case events.ModelFailed:
		s = m.modelCall(Step{Kind: ModelFailure, Text: d.Error, Status: events.Failed})
	case events.ToolStarted:
		s = t.toolStarted(m, d)
	case events.ToolFinished:
		s = t.toolFinished(m, d)
	case events.ApprovalRequested:
		return t.approvalsRequested(m, d)
	case events.ApprovalDecided:
		s = t.approvalDecided(m, d)
	case events.QuestionAsked:
		return t.questionsAsked(m, d)
	case events.QuestionAnswered:
		s = t.questionAnswered(m, d)
	case events.MessageSent:
		s = m.add(Step{Kind: Message, Message: &d, Text: d.Text, By: d.By})
	case events.Trigger:
		s = m.work(Step{Kind: Trigger, Name: string(d.Kind), Text: d.Detail})
		m.turn().idleAt = m.Time
	case events.Fanout:
		s = t.fanout(m, d)
	case events.BranchFinished:
		how := branchEnding(d)
		s = m.add(Step{Kind: BranchEnd, Text: how.Output, Status: how.Status})
	case events.RunRetried:
		s = m.add(Step{Kind: Retry})
		m.branch.Begun = false
	case events.Malformed:
		s = m.add(Step{Kind: Malformed, Text: d.Cause, Status: events.Failed})
	case events.RunEnded:
		s = t.runEnd(m)
	}
	if s == nil {
		return nil
	}
	return []*Step{s}
}

// add returns a step that begins and ends at this moment, in the branch's latest turn if it has one.
func (m moment) add(s Step) *Step {
	s.ID, s.Branch, s.Agent = fmt.Sprint(m.Seq), m.Branch, m.Agent
	s.Start, s.End, s.Status = m.Time, m.Time, cmp.Or(s.Status, events.Completed)
	if turn := m.branch.Turn; turn != nil {
		s.Turn, turn.Steps = turn.ID, append(turn.Steps, &s)
	}
	return &s
}

// work is add for a step that only a turn can have.
func (m moment) work(s Step) *Step {
	m.turn()
	return m.add(s)
}

// turn returns the branch's latest turn, or begins one whose handoff the timeline has missed.
func (m moment) turn() *Turn {
	if m.branch.Turn == nil {
		m.begin(0, m.Agent)
	}
	return m.branch.Turn
}

func (m moment) begin(id uint64, agent string) *Turn {
	m.branch.Turn = &Turn{ID: id, Branch: m.Branch, Agent: agent, From: m.branch.from, Start: m.Time, idleAt: m.Time, calls: map[string]*Call{}}
	return m.branch.Turn
}

func (m moment) handoff(d events.Handoff) *Step {
	b, kind := m.branch, Handoff
	if b.Turn == nil && b.Fanout == nil && d.Progress.Hops <= 1 {
		kind = Task
	}
	b.Turn.leave(m.change, m.Time, Ending{
		Status: events.Completed, Outcome: HandedOff, Succeeded: d.Cause != events.ErrorsTrigger, To: d.State.To, Output: d.State.Summary,
	})
	turn := m.begin(m.Seq, m.To)
	turn.Handoff, turn.Cause = m.add(Step{Kind: kind, State: &d.State, Before: b.lastState, ForkOf: d.ForkOf}), d.Cause
	b.from, b.lastState, b.Now = []uint64{turn.ID}, turn.Handoff.ID, Activity{}
	return turn.Handoff
}

func (m moment) claim(d events.TurnStarted) *Step {
	turn, kind := m.turn(), Claim
	if m.wasHeld {
		kind = Takeover
	}
	turn.Prompt = cmp.Or(turn.Prompt, d.Prompt)
	turn.Claimed, turn.idleAt, turn.running = true, m.Time, nil
	m.branch.Begun = true
	return m.add(Step{Kind: kind, Name: d.Holder.Worker, Prompt: d.Prompt})
}

// modelCall adds a step that has lasted since the worker was last idle. The log has only its end.
func (m moment) modelCall(step Step) *Step {
	turn, s := m.turn(), m.work(step)
	s.Start, turn.idleAt = turn.idleAt, m.Time
	return s
}

func (m moment) reply(d events.ModelReplied) *Step {
	d.Opaque = nil // private to the provider
	turn, s := m.turn(), m.modelCall(Step{Kind: Reply, Reply: &d})
	turn.Usage = turn.Usage.Plus(d.Usage)
	for _, asked := range d.Calls {
		call := &Call{Call: asked, InReply: true}
		turn.calls[call.ID], s.Calls = call, append(s.Calls, call)
	}
	return s
}

func (t *Timeline) fanout(m moment, d events.Fanout) *Step {
	b := m.branch
	b.Turn.leave(m.change, m.Time, Ending{Status: events.Completed, Outcome: FannedOut, Succeeded: true, Output: d.State.Summary})
	s := m.add(Step{Kind: Fanout, State: &d.State, Before: b.lastState, Fanout: &d})
	for _, a := range d.Branches {
		if child := t.branch(a.ID); child.Parent == "" && child != b {
			child.Label, child.Parent, child.StartedBy = a.Label, b.ID, s.ID
			child.from, child.lastState = b.from, cmp.Or(b.lastState, s.ID)
			m.change.Branches = append(m.change.Branches, child)
		}
	}
	b.Fanout, b.lastState = s, s.ID
	return s
}

func (t *Timeline) runEnd(m moment) *Step {
	if m.Branch != events.MainBranch {
		return nil
	}
	status := t.run.Status()
	t.end = m.add(Step{Kind: RunEnd, Status: status.Status, State: &status.State, Before: m.branch.lastState, From: m.branch.from, Run: &status})
	t.end.Text = cmp.Or(status.Error, status.Output)
	return t.end
}
