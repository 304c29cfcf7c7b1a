package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// End ends a turn: in a failure if Error is set, else in a handoff if To is, else with the branch's result.
type End struct {
	State handoff.State
	To    string
	Cause events.TriggerKind
	Error string
	// Result is set if the agent has an output schema, and fits it.
	Result json.RawMessage
}

func fail(b *Branch, format string, args ...any) End {
	return End{State: b.State, Error: fmt.Sprintf(format, args...)}
}

func (r Rules) mayFinish(b *Branch) bool { return !b.IsMain() || *r.Agent.Finish }

// endWithCall deals with a call of handoff, finish or fan_out. One that is not in order goes back to the model.
func (r Rules) endWithCall(b *Branch, c *Call) Action {
	if c.Name == FanOutTool {
		return r.fanOut(b, c)
	}
	u, err := parseUpdate(c.Arguments)
	switch {
	case err != nil:
		return r.sendBack(b, c, err)
	case strings.TrimSpace(u.Summary) == "" && (r.Agent.Output == nil || u.Failed):
		return r.sendBack(b, c, errors.New("summary is required"))
	case c.Name == HandoffTool && len(r.Agent.Handoffs) == 0:
		return r.sendBack(b, c, errors.New("you have nobody to hand off to"))
	case c.Name == HandoffTool:
		u.To, u.Failed = cmp.Or(strings.TrimSpace(u.To), r.Agent.Handoffs[0]), false
	case !r.mayFinish(b):
		return r.sendBack(b, c, fmt.Errorf("you may not finish the task: hand off to %s", strings.Join(r.Agent.Handoffs, " or ")))
	case u.Failed && len(b.Turn.Steps) == b.Turn.Retried:
		return r.sendBack(b, c, errors.New("a person asked for another try: go on with the task"))
	default:
		u.To = ""
	}
	end, err := r.route(b, u)
	if err != nil {
		return r.sendBack(b, c, err)
	}
	return r.announce(b, end)
}

func (r Rules) endWithText(b *Branch, content string) Action {
	return r.EndWith(b, handoff.Update{Summary: strings.TrimSpace(content)}, b.Turn.heard())
}

// EndWith ends the turn with an update that nobody can be asked to correct. heard counts the turn's messages that its author knew.
// A program cannot be told of a later one, and must not run twice. So where it would end the branch, the team's first agent goes on.
func (r Rules) EndWith(b *Branch, u handoff.Update, heard int) Action {
	end, err := r.route(b, u)
	if err != nil {
		return fail(b, "%s: %v", b.Agent, err)
	}
	if end.To == "" && end.Error == "" && heard < len(b.Turn.Messages) {
		end.To, end.State.Reason = r.Team.Agents[0].Name, reasonUnheard
	}
	return r.announce(b, end)
}

// route merges an agent's last word, and decides where the work goes.
// With no receiver named, it ends the branch if it may, and else goes to the first target.
func (r Rules) route(b *Branch, u handoff.Update) (End, error) {
	state, err := b.State.Merge(u, b.Agent, b.Progress.Fixed)
	if err != nil {
		return End{}, err
	}
	state.Reason = u.Reason
	if u.Failed {
		return End{State: state, Error: fmt.Sprintf("%s gave up: %s", b.Agent, u.Summary)}, nil
	}
	if missing := state.Missing(r.Agent.Requires); len(missing) > 0 {
		return End{}, fmt.Errorf("the handoff lacks %s, which this agent must give", strings.Join(missing, " and "))
	}
	result, err := r.checkedResult(u.Result)
	if err != nil {
		return End{}, err
	}
	if result != nil && strings.TrimSpace(u.Summary) == "" {
		state.Summary = string(result)
	}
	to, targets := strings.ToLower(u.To), r.Agent.Handoffs
	switch {
	case to != "" && !slices.Contains(targets, to):
		return End{}, fmt.Errorf("cannot hand off to %q: the targets are [%s]", u.To, strings.Join(targets, ", "))
	case to != "" || r.mayFinish(b):
	case len(targets) == 0:
		return End{State: state, Error: fmt.Sprintf("%s may neither finish nor hand off: give it finish or handoffs in the team file", b.Agent)}, nil
	default:
		to = targets[0]
	}
	return End{State: state, To: to, Result: result}, nil
}

// announce puts a trigger before an ending that crosses a phase, or that an operator's request overrules.
func (r Rules) announce(b *Branch, end End) Action {
	t := &b.Turn
	switch {
	case end.Error != "":
	case t.Request != nil:
		if t.Trigger == nil {
			return Record{requested(t.Request)}
		}
		end.To, end.Cause = r.requestedTarget(b), events.RequestTrigger
	case end.To != "" && end.State.Phase != t.Arrived.Phase:
		if t.Trigger == nil {
			return Record{newPhase(end.State.Phase)}
		}
		end.Cause = events.PhaseTrigger
	}
	return end
}

// Seal returns the event data for an ending. A handoff that would break a limit becomes a failure.
func (r Rules) Seal(run *Run, b *Branch, end End, now time.Time) events.Data {
	state := end.State
	state.From, state.To, state.Date = b.Agent, cmp.Or(end.To, User), Date(now)
	if end.Error == "" && end.Cause == "" && slices.Equal(state.NextSteps, []string{goOn}) {
		state.NextSteps = nil // the agent has done so
	}
	own := b.Progress
	if end.Result != nil {
		own.Result = end.Result
		if end.To != "" || !b.IsMain() {
			state = b.withResultNoted(state, end.Result)
		}
	}
	if end.Error == "" && end.To != "" {
		progress, err := r.hop(b, state, run.Total())
		progress.Result = own.Result
		if err == nil {
			// Only an agent's own ending shows that its fresh start has worked.
			progress.Restarted = end.To == b.Agent && (end.Cause == events.ErrorsTrigger || end.Cause != "" && progress.Restarted)
			progress.PartlyRead, progress.Limited = nil, b.limitedAfter(end)
			if end.To == b.Agent {
				progress.PartlyRead = b.Turn.partlyRead()
			}
			return events.Handoff{State: state, Progress: progress, Cause: end.Cause}
		}
		end.Error = err.Error()
	}
	how, output := events.Completed, state.Summary
	if end.Error != "" {
		how, output = events.Failed, ""
	}
	if !b.IsMain() {
		return events.BranchFinished{State: state, Progress: own, Output: output, Error: end.Error}
	}
	ended := run.Ending(how, output, end.Error)
	ended.State, ended.Result, ended.Updated = state, own.Result, now
	return ended
}

// Date returns a time as a state holds it.
func Date(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// hop returns b's progress after one more handoff.
func (r Rules) hop(b *Branch, state handoff.State, total events.Tally) (events.Progress, error) {
	p := b.Progress
	if err := r.allowHops(b, total, 1); err != nil {
		return p, err
	}
	p.Hops++
	p.Turns = withTurn(p.Turns, b.Turn.Arrived)
	mark := state.To + ":" + strconv.FormatUint(state.Fingerprint()>>24, 36)
	if err := cycle(p.Trail, mark); err != nil {
		return p, err
	}
	const keep = 32
	p.Trail = append(slices.Clip(p.Trail[max(0, len(p.Trail)-keep+1):]), mark)
	return p, nil
}

func (r Rules) allowHops(b *Branch, total events.Tally, n int) error {
	return withinHops(r.Team.Limits.MaxHops, b, total, n)
}

func withinHops(most int, b *Branch, total events.Tally, n int) error {
	if most > 0 && total.Hops-b.Progress.Spent.Hops+n > most {
		return fmt.Errorf("max_hops reached: the run may make %d handoffs", most)
	}
	return nil
}

// cycle returns an error if an agent is about to get the very same state for the third time.
// A second time is no proof: a test may be flaky, or a model may do better.
func cycle(trail []string, mark string) error {
	var visits []int
	for i, m := range trail {
		if m == mark {
			visits = append(visits, i)
		}
	}
	if len(visits) < 2 {
		return nil
	}
	var agents []string
	for _, m := range append(slices.Clone(trail[visits[len(visits)-1]:]), mark) {
		agent, _, _ := strings.Cut(m, ":")
		agents = append(agents, agent)
	}
	return errors.New("the cycle " + strings.Join(agents, " → ") + " adds nothing to the state")
}
