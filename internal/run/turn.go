package run

import (
	"maps"
	"slices"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Turn is what has happened since a handoff arrived.
type Turn struct {
	Began   uint64 // the handoff's sequence
	Arrived handoff.State
	Cause   events.TriggerKind

	Holder *events.Holder
	// LastHolder stays when the turn parks.
	LastHolder *events.Holder
	Prompt     *events.Prompt
	Wait       Wait
	// Takeovers counts holders in a row that vanished without finishing a call.
	Takeovers int

	Steps []Step
	// Session is set once an assistant has been prompted.
	Session *Session
	// Messages are those that people have sent during the turn.
	Messages []events.Remark
	// Retried is how many steps came before the latest retry, and count against no limit.
	Retried int
	// Failures has the errors of the calls that have failed in a row.
	Failures []string
	// FailedAsks counts the model calls since the latest retry that gave no reply.
	FailedAsks int
	// OutageBegan is when it first parked for its provider, if no reply has come since.
	OutageBegan time.Time
	// Limit is the failure that says that no more can be asked for now.
	Limit    *events.ModelFailed
	Overflow bool
	// Cramped is set by an overflow after which requests cannot be made any smaller.
	Cramped bool
	Seen    map[string]string
	Claims  []string

	Request *events.HandoffRequested
	Trigger *events.Trigger
	// Asked is set once the model has had its one chance to write a trigger's handoff.
	Asked  bool
	Wrapup *events.ModelReplied

	instructions []events.TurnAdvised // the rules given in mid-turn

	fixed   int // how many constraints were fixed on arrival
	opening int // the [Estimate] of the prompt with its tools

	worked time.Duration // under earlier holders
	since  time.Time     // when the present holder began
}

// Step is one reply, with what became of its calls. A program's run is a step without a reply.
type Step struct {
	Reply events.ModelReplied
	Calls []*Call
	// Heard counts the turn's messages that came before the step.
	Heard int
	// Advice is what the runtime told the model after the results.
	Advice []events.TurnAdvised
}

// Call is a tool call and how far it has got.
type Call struct {
	events.Call
	// Own is set if an assistant carries it out itself.
	Own      bool
	Approval *events.Approval
	Decision *events.ApprovalDecided
	// Proposed has the model's own arguments, if a person has edited them.
	Proposed *string
	Question *events.Question
	Answer   *events.QuestionAnswered
	Started  bool
	Result   *events.ToolFinished
}

// Worked returns how long workers have held the turn. Waiting and queueing do not count.
func (t *Turn) Worked(now time.Time) time.Duration {
	if t.Holder == nil {
		return t.worked
	}
	return t.worked + max(0, now.Sub(t.since))
}

func (t *Turn) lastStep() *Step {
	if len(t.Steps) == 0 {
		return nil
	}
	return &t.Steps[len(t.Steps)-1]
}

// openCalls returns the latest reply's open calls, in the order in which they
// are dealt with: a call that would end the turn comes after all the others.
func (t *Turn) openCalls() []*Call {
	var work, endings []*Call
	if step := t.lastStep(); step != nil {
		for _, c := range step.Calls {
			switch {
			case c.Result != nil, c.running():
			case endsTurn(c.Name):
				endings = append(endings, c)
			default:
				work = append(work, c)
			}
		}
	}
	return append(work, endings...)
}

func (t *Turn) nextCall() *Call {
	if open := t.openCalls(); len(open) > 0 {
		return open[0]
	}
	return nil
}

func (t *Turn) find(id string) *Call {
	for _, step := range slices.Backward(t.Steps) {
		if i := slices.IndexFunc(step.Calls, func(c *Call) bool { return c.ID == id }); i >= 0 {
			return step.Calls[i]
		}
		if t.Session == nil { // only an assistant's calls outlast their step
			break
		}
	}
	return nil
}

// letGo ends the present holder's time at its last sign of life.
func (t *Turn) letGo(at time.Time) { t.worked, t.Holder = t.Worked(at), nil }

// retry keeps only what was done. The prompt is rendered anew, since the team file may have been mended.
func (t *Turn) retry() {
	var session *Session
	if t.Session != nil {
		session = &Session{Told: len(t.Steps), Heard: t.Session.Heard}
	}
	*t = Turn{Began: t.Began, Arrived: t.Arrived, Cause: t.Cause, Messages: t.Messages, fixed: t.fixed,
		Session: session, Steps: t.Steps, Retried: len(t.Steps), Seen: t.Seen, Claims: t.Claims, Request: t.Request, instructions: t.instructions}
}

func (b *Branch) applyToTurn(e events.Event) {
	t := &b.Turn
	switch d := e.Data.(type) {
	case events.TurnStarted:
		if t.Holder != nil {
			t.Takeovers++
		}
		t.letGo(b.Updated)
		t.Holder, t.LastHolder, t.since, t.Wait = &d.Holder, &d.Holder, e.Time, Wait{}
		if d.Prompt != nil {
			t.Prompt, t.opening = d.Prompt, Estimate(Opening(*d.Prompt))
		}
		if d.Workspace != "" {
			b.Progress.Workspace = d.Workspace
		}
	case events.TurnAdvised:
		b.advised(d)
	case events.TurnReleased:
		t.letGo(e.Time)
	case events.TurnBlocked:
		t.letGo(b.Updated)
		t.Wait = Wait{Reason: ForResource, Detail: d.Reason}
	case events.TurnPaused:
		b.paused(e.Time, d)
	case events.AssistantPrompted:
		t.prompted(e.Seq, d)
	case events.ModelReplied:
		b.replied(d)
	case events.ModelFailed:
		b.modelFailed(d)
	case events.ToolStarted:
		b.call(events.Call{ID: d.CallID, Name: d.Name, Arguments: d.Arguments}).Started = true
	case events.ToolFinished:
		b.finished(d)
	case events.ApprovalRequested:
		t.park(e.Time, Wait{Reason: ForApproval, Deadline: d.Deadline})
		for _, a := range d.Approvals {
			if c := t.find(a.ID); c != nil {
				c.Approval, c.Decision = &a, nil // an answer to an earlier preview does not count
			}
		}
	case events.ApprovalDecided:
		b.decided(d)
	case events.QuestionAsked:
		t.park(e.Time, Wait{Reason: ForAnswer, Deadline: d.Deadline})
		for _, q := range d.Questions {
			if c := t.find(q.ID); c != nil {
				c.Question = &q
			}
		}
	case events.QuestionAnswered:
		b.answered(e.Seq, d)
	case events.MessageSent:
		b.gotMessage(e.Seq, d)
	case events.HandoffRequested:
		t.Request = &d
	case events.Trigger:
		t.Trigger = &d
	}
	if e.Seq == b.Ticket && t.Wait.Parked() {
		t.Wait = Wait{}
	}
}

func (b *Branch) replied(d events.ModelReplied) {
	t, p := &b.Turn, &b.Progress
	t.OutageBegan = time.Time{}
	p.Usage = p.Usage.Plus(d.Usage)
	p.Calls += len(d.Calls)
	p.Replies = with(p.Replies, b.Agent, p.Replies[b.Agent]+1)
	if d.Estimate > 0 {
		b.raiseDensity(float64(d.Usage.PromptTokens) / float64(d.Estimate))
		t.Session = nil // the agent is a model now, if it was not before
	}
	if t.Session != nil {
		t.Session.reported(d)
		d.Content = ""
	}
	if d.Partial {
		return
	}
	if t.Trigger != nil {
		t.Asked, t.Wrapup = true, &d
		return
	}
	step := Step{Reply: d, Heard: min(max(d.Heard, t.heard()), len(t.Messages))}
	for _, c := range d.Calls {
		step.Calls = append(step.Calls, &Call{Call: c})
	}
	t.add(step)
	b.noteShown()
}

func (t *Turn) add(step Step) {
	if t.Session != nil {
		t.addOwn(step)
		return
	}
	t.Steps = append(t.Steps, step)
}

func (b *Branch) advised(d events.TurnAdvised) {
	t := &b.Turn
	if step := t.lastStep(); step != nil {
		step.Advice = append(step.Advice, d)
	}
	if d.Kind != events.InstructionsAdvice {
		return
	}
	t.instructions = append(t.instructions, d)
	for _, file := range d.Files {
		if !slices.Contains(b.Progress.Instructions, file) {
			b.Progress.Instructions = append(slices.Clip(b.Progress.Instructions), file)
		}
	}
}

func (b *Branch) modelFailed(d events.ModelFailed) {
	t := &b.Turn
	t.FailedAsks++
	switch {
	case t.Trigger != nil:
		t.Asked = true
	case d.Limit:
		t.Limit = &d
	case d.Overflow:
		b.overflowed(d.Window)
	default:
		t.Failures = append(t.Failures, "model call: "+d.Error)
	}
}

// call returns the call with c's id. One that no reply asked for, such as a program's run, becomes a step.
func (b *Branch) call(c events.Call) *Call {
	if known := b.Turn.find(c.ID); known != nil {
		return known
	}
	added := &Call{Call: c}
	b.Progress.Calls++
	b.Turn.add(Step{Calls: []*Call{added}, Heard: len(b.Turn.Messages)})
	return added
}

func (b *Branch) finished(d events.ToolFinished) {
	t := &b.Turn
	c := b.call(events.Call{ID: d.CallID, Name: d.Name})
	c.Result = &d
	if d.Success {
		t.Failures = nil
	} else {
		t.Failures = append(t.Failures, c.describe()+": "+events.Shorten(d.Error, 300)+excerpt(d.Output, 150))
	}
	if !d.Unknown {
		t.Takeovers = 0
	}
	if len(d.Seen) > 0 {
		if t.Seen == nil {
			t.Seen = map[string]string{}
		}
		maps.Copy(t.Seen, d.Seen)
	}
	if d.Claims != nil {
		t.Claims = *d.Claims
	}
	b.absorb(d)
}
