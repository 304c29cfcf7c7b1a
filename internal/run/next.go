package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// Rules is what decisions about one agent's turns depend on.
type Rules struct {
	Team  team.Team
	Agent team.Agent
	// Gated and Repeatable name the tools that need approval, and those that may run twice.
	Gated, Repeatable map[string]bool
	// ReadOnly names the tools that only look.
	ReadOnly map[string]bool
	// Asks is set if the agent has the runtime's [AskTool].
	Asks bool
}

// Action is the next step of a turn: one of the types below, [End] or [FanOut].
type Action interface{ action() }

type (
	// Record appends an event that needs no work.
	Record struct{ Data events.Data }
	// AskModel sends [Branch.Request] to the model, or lets an assistant work on.
	AskModel struct{}
	// RunTool runs a call. Approved is what a person was shown of it, if it needed approval.
	RunTool struct {
		Call     events.Call
		Approved *events.Approval
	}
	// AskApproval parks the turn until the first of the calls is decided.
	AskApproval struct{ Calls []events.Call }
	// RunProgram runs the agent's command.
	RunProgram struct{}
	// RunFunction calls the agent's function.
	RunFunction struct{}
)

func (Record) action()      {}
func (AskModel) action()    {}
func (RunTool) action()     {}
func (AskApproval) action() {}
func (RunProgram) action()  {}
func (RunFunction) action() {}
func (End) action()         {}
func (FanOut) action()      {}

const (
	// MaxTakeovers is how many holders in a row may vanish before the work itself is blamed.
	MaxTakeovers = 5
	// maxCorrections is how often in a row a model is told that its reply was of no use.
	maxCorrections = 3
)

// Next decides the next step of b's turn. total is what the whole run has used.
func (r Rules) Next(b *Branch, total events.Tally, now time.Time) Action {
	t := &b.Turn
	switch {
	case b.Overdue(now):
		return fail(b, "%s", TimedOut)
	case t.Takeovers >= MaxTakeovers:
		return fail(b, "%d workers in a row died during this turn of %s, so the task itself may be killing them", t.Takeovers, b.Agent)
	}
	return r.Kind().next(r, b, total, now)
}

func (r Rules) nextForModel(b *Branch, total events.Tally, now time.Time) Action {
	t := &b.Turn
	if action := r.nextForReply(b, now); action != nil {
		return action
	}
	if t.Trigger != nil {
		return r.wrapUp(b, total, now)
	}
	if t.Limit != nil {
		return r.atLimit(b, now)
	}
	if cause := r.overspent(b, total); cause != "" {
		return fail(b, "%s", cause)
	}
	if trigger := r.trigger(b, now); trigger != nil {
		return Record{*trigger}
	}
	if most := r.Team.Limits.MaxSteps; most > 0 && len(t.Steps)-t.Retried+t.FailedAsks >= most+len(t.Messages) { // each message may need a reply
		return fail(b, "max_steps reached: %s made %d model calls in one turn%s", b.Agent, most, t.lastFailure())
	}
	if n, why := t.corrections(); n > maxCorrections {
		return fail(b, "%s gave %d unusable replies in a row: %s", b.Agent, n, why)
	}
	if cause := b.cannotFit(); cause != "" {
		return fail(b, "%s", cause)
	}
	if l, looping := t.loop(); looping && l.hinted() < 0 {
		return Record{l.hint()}
	}
	return AskModel{}
}

func (t *Turn) lastFailure() string {
	if len(t.Failures) == 0 {
		return ""
	}
	return "; the last failure was " + t.Failures[len(t.Failures)-1]
}

// TimedOut is the cause of a run that passed its deadline.
const TimedOut = "run_timeout reached: the run passed its deadline"

// Overdue reports whether the run's deadline has passed.
func (b *Branch) Overdue(now time.Time) bool {
	return !b.Progress.Deadline.IsZero() && now.After(b.Progress.Deadline)
}

// nextForReply deals with what the latest reply has left open, if anything.
func (r Rules) nextForReply(b *Branch, now time.Time) Action {
	t := &b.Turn
	open := t.openCalls()
	if len(open) == 0 {
		if step := t.lastStep(); step != nil && len(step.Calls) == 0 && step.Reply.Correction == "" && len(t.unheard()) == 0 {
			return r.endWithText(b, step.Reply.Content)
		}
		return nil
	}
	c := open[0]
	left, limited := r.TimeLeft(b, now)
	switch {
	case endsTurn(c.Name) && t.Trigger == nil && t.lastStep().surprise() != "":
		return refuse(c, "not carried out, and nothing of it was recorded: another call of this reply was %s. Read its result, and decide again", t.lastStep().surprise())
	case endsTurn(c.Name) && len(t.unheard()) > 0:
		return r.sendBack(b, c, errUnheard)
	case endsTurn(c.Name) && len(open) > 1:
		return r.surplusEnding(b, open[1])
	case endsTurn(c.Name) && r.mustChoose(b):
		return r.sendBack(b, c, errUndecided)
	case endsTurn(c.Name):
		return r.endWithCall(b, c)
	case c.Name == NoteTool:
		return r.note(b, c)
	case c.Answer != nil:
		return resultOfAnswer(c)
	case r.isQuestion(c):
		return r.ask(b, c, now)
	case c.Started && !r.Repeatable[c.Name]:
		return cutOff(c)
	case c.Decision != nil && !c.Decision.Approved:
		return denial(c)
	case limited && left <= 0:
		return refuse(c, notRun+"the turn is out of time")
	case c.Own && c.Decision == nil && t.granted(c):
		return Record{events.ApprovalDecided{CallID: c.ID, Approved: true, By: "an earlier approval"}}
	case !r.gates(c) || c.Decision != nil:
		return RunTool{Call: c.Call, Approved: c.Approval}
	case t.Request != nil:
		return refuse(c, notRun+"a handoff was requested before it was approved")
	}
	var ask AskApproval
	for _, c := range open {
		if r.gates(c) && c.Decision == nil {
			ask.Calls = append(ask.Calls, c.Call)
		}
	}
	return ask
}

// gates reports whether a call needs approval. An assistant's own is in a reply only if it does.
func (r Rules) gates(c *Call) bool { return c.Own || r.Gated[c.Name] }

// notRun starts the error of a sound call that the runtime skipped.
const notRun = "not run: "

// surprise says what became of a call that the model must hear of before its turn ends, if there is one.
func (s *Step) surprise() string {
	for _, c := range s.Calls {
		denied := c.Decision != nil && !c.Decision.Approved
		switch {
		case denied, c.Result != nil && (c.Result.Unknown || strings.HasPrefix(c.Result.Error, notRun)):
			return "denied, cut off or not run"
		case c.Proposed != nil:
			return "changed by a person"
		case c.Answer != nil:
			return "a question"
		}
	}
	return ""
}

func refuse(c *Call, format string, args ...any) Record {
	return Refuse(c.Call, fmt.Errorf(format, args...))
}

// Refuse answers a call with an error, without running it.
func Refuse(c events.Call, err error) Record {
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Error: err.Error()}}
}

func cutOff(c *Call) Record {
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Unknown: true,
		Error: "outcome unknown: the worker stopped during this call, which may or may not have had its effect. Check before you repeat it"}}
}

func bullets(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return heading + "\n- " + strings.Join(items, "\n- ")
}

// corrections counts the unusable replies at the end of the turn, and says what was wrong with the last.
func (t *Turn) corrections() (n int, why string) {
	for _, step := range slices.Backward(t.Steps[t.Retried:]) {
		if step.Reply.Correction == "" {
			break
		}
		n++
		if n == 1 {
			why = step.Reply.Correction
		}
	}
	return n, why
}

// TimeLeft returns what remains of turn_timeout, if there is one.
func (r Rules) TimeLeft(b *Branch, now time.Time) (left time.Duration, limited bool) {
	limit := r.Team.Limits.TurnTimeout
	return limit - b.Turn.Worked(now), limit > 0
}

// LimitsSpend reports whether a model call depends on what other branches have used.
func (r Rules) LimitsSpend() bool { return r.Team.Limits.MaxTokens > 0 || r.Team.Limits.MaxCost > 0 }

// overspent returns the cause if the run may make no more model calls.
func (r Rules) overspent(b *Branch, total events.Tally) string {
	limits, before := r.Team.Limits, b.Progress.Spent.Usage
	if tokens := total.Usage.Tokens() - before.Tokens(); limits.MaxTokens > 0 && tokens >= limits.MaxTokens {
		return fmt.Sprintf("max_tokens reached: the run used %d of %d tokens", tokens, limits.MaxTokens)
	}
	if cost := total.Usage.Cost - before.Cost; limits.MaxCost > 0 && cost >= limits.MaxCost {
		return fmt.Sprintf("max_cost reached: the run spent %.4g of %.4g", cost, limits.MaxCost)
	}
	return ""
}

// NextCallID returns the id of the branch's nth next call, from 1.
func (b *Branch) NextCallID(n int) string {
	if b.IsMain() {
		return fmt.Sprint("c", b.Progress.Calls+n)
	}
	return fmt.Sprint(b.ID, "-c", b.Progress.Calls+n)
}
