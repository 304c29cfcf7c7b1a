package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// trigger returns the trigger that fires before the next model call, if one does.
func (r Rules) trigger(b *Branch, now time.Time) *events.Trigger {
	t, on := &b.Turn, r.Team.Triggers
	fire := func(kind events.TriggerKind, format string, args ...any) *events.Trigger {
		return &events.Trigger{Kind: kind, Detail: fmt.Sprintf(format, args...)}
	}
	if t.Request != nil {
		return new(requested(t.Request))
	}
	if limit := r.Team.Limits.TurnTimeout; limit > 0 && t.Worked(now) >= time.Duration(share(on.Time)*float64(limit)) {
		return fire(events.TimeTrigger, "the turn has used %.0f%% of its %s", 100*share(on.Time), limit)
	}
	if on.Errors > 0 && len(t.Failures) >= on.Errors {
		return fire(events.ErrorsTrigger, "%d calls failed in a row", len(t.Failures))
	}
	if l, looping := t.loop(); on.Errors > 0 && looping && l.stuck() {
		return fire(events.ErrorsTrigger, "%s", l)
	}
	if b.State.Phase != t.Arrived.Phase {
		return new(newPhase(b.State.Phase))
	}
	if t.Overflow && b.cannotFit() == "" {
		return fire(events.ContextTrigger, "the provider reported that the request did not fit")
	}
	// A context with no step in it is as fresh as it can be.
	if s := t.Session; len(t.Steps) > 0 && s != nil && r.tooFull(s.Context) {
		return fire(events.ContextTrigger, "the context holds %d of %d tokens", s.Context.Used, s.Context.Size)
	}
	if len(t.Steps) > 0 && t.Prompt != nil && !r.Kind().Converses {
		if next := b.NextSize(); float64(next) > share(on.Context)*float64(t.Prompt.Window) {
			return fire(events.ContextTrigger, "the next request would take about %d of %d tokens", next, t.Prompt.Window)
		}
	}
	return nil
}

// share returns a trigger's threshold. One that is off still fires at the hard limit.
func share(threshold float64) float64 {
	if threshold <= 0 {
		return 1
	}
	return threshold
}

func requested(r *events.HandoffRequested) events.Trigger {
	return events.Trigger{Kind: events.RequestTrigger, Detail: "a person asked for a handoff to " + cmp.Or(r.To, "a fresh turn")}
}

func newPhase(phase string) events.Trigger {
	return events.Trigger{Kind: events.PhaseTrigger, Detail: fmt.Sprintf("the phase is now %q", phase)}
}

// requestedTarget need not be in r's team: the request was checked against the registered one, which may be newer.
func (r Rules) requestedTarget(b *Branch) string {
	if to := b.Turn.Request.To; team.ValidName(to) {
		return strings.ToLower(to)
	}
	return b.Agent
}

// wrapUp ends a turn whose trigger has fired. The model gets one chance to say what it knows.
func (r Rules) wrapUp(b *Branch, total events.Tally, now time.Time) Action {
	t, kind := &b.Turn, b.Turn.Trigger.Kind
	to := b.Agent
	switch {
	case t.Request != nil:
		to = r.requestedTarget(b)
	case kind == events.LimitTrigger:
		to = cmp.Or(r.Agent.OnLimit, to)
	case kind == events.ErrorsTrigger && r.Agent.OnError != "":
		to = r.Agent.OnError
	case kind == events.ErrorsTrigger && b.Progress.Restarted:
		return fail(b, "%s kept failing after a fresh start: %s", b.Agent, strings.Join(distinct(t.faults()), "; "))
	}
	left, limited := r.TimeLeft(b, now)
	mayAsk := !t.Asked && t.Limit == nil && (!limited || left > 0) && r.overspent(b, total) == ""
	if mayAsk && len(t.Steps) > 0 && (r.Kind().Converses || b.wrapupFits()) {
		return AskModel{}
	}
	return r.endFromLog(b, to)
}

// endFromLog returns the handoff of a turn whose trigger has fired, from what has been recorded.
func (r Rules) endFromLog(b *Branch, to string) End {
	trigger, state := b.Turn.Trigger, b.State
	for _, u := range append([]handoff.Update{r.account(b)}, b.modelsAccount()...) {
		if merged, err := state.Merge(u, b.Agent, b.Progress.Fixed); err == nil {
			state = merged
		}
	}
	state.Reason = fmt.Sprintf("%s trigger: %s", trigger.Kind, trigger.Detail)
	return End{State: state, To: to, Cause: trigger.Kind}
}

// modelsAccount returns what the model gave when it was asked for a handoff.
func (b *Branch) modelsAccount() []handoff.Update {
	reply := b.Turn.Wrapup
	switch {
	case reply == nil || reply.Correction != "":
		return nil
	case len(reply.Calls) == 0:
		return []handoff.Update{{Summary: strings.TrimSpace(reply.Content)}}
	}
	var updates []handoff.Update
	for _, c := range reply.Calls {
		if !slices.Contains([]string{HandoffTool, FinishTool, NoteTool}, c.Name) {
			continue
		}
		u, _ := parseUpdate(c.Arguments) // it is not asked again, so the sound fields count
		if len(updates) > 0 {
			u = onlyAdding(u, "More from "+b.Agent)
		}
		updates = append(updates, b.mergeable(u))
	}
	return updates
}
