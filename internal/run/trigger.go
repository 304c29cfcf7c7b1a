package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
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
	if b.State.Phase != t.Arrived.Phase {
		return new(newPhase(b.State.Phase))
	}
	if t.Overflow && b.cannotFit() == "" {
		return fire(events.ContextTrigger, "the provider reported that the request did not fit")
	}
	// A context with no step in it is as fresh as it can be.
	if len(t.Steps) > 0 && t.Prompt != nil {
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

func (r Rules) requestedTarget(b *Branch) string {
	if to, ok := r.Team.Agent(b.Turn.Request.To); ok {
		return to.Name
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
	case kind == events.ErrorsTrigger && r.Agent.OnError != "":
		to = r.Agent.OnError
	case kind == events.ErrorsTrigger && b.Progress.Restarted:
		return fail(b, "%s kept failing after a fresh start: %s", b.Agent, strings.Join(t.Failures, "; "))
	}
	left, limited := r.TimeLeft(b, now)
	if !t.Asked && len(t.Steps) > 0 && (!limited || left > 0) && r.overspent(b, total) == "" && b.wrapupFits() {
		return AskModel{}
	}
	state := b.State
	for _, u := range []handoff.Update{b.account(), t.modelsAccount()} {
		merged, err := state.Merge(u, b.Agent, b.Progress.Fixed)
		if err != nil { // a bad retirement must not cost the facts beside it
			u.Retire = nil
			merged, err = state.Merge(u, b.Agent, b.Progress.Fixed)
		}
		if err == nil {
			state = merged
		}
	}
	state.Reason = fmt.Sprintf("%s trigger: %s", kind, t.Trigger.Detail)
	return End{State: state, To: to, Cause: kind}
}

// modelsAccount returns what the model gave when it was asked for a handoff.
func (t *Turn) modelsAccount() handoff.Update {
	if t.Wrapup == nil {
		return handoff.Update{}
	}
	for _, c := range t.Wrapup.Calls {
		if u, err := parseUpdate(c.Arguments); err == nil && slices.Contains([]string{HandoffTool, FinishTool, NoteTool}, c.Name) {
			return u
		}
	}
	if len(t.Wrapup.Calls) > 0 || t.Wrapup.Correction != "" {
		return handoff.Update{}
	}
	return handoff.Update{Summary: strings.TrimSpace(t.Wrapup.Content)}
}

const (
	standing = "Where the work stood:"
	goOn     = "Go on with the task from where the work stood."
)

// account is the handoff that the runtime writes from the log alone.
func (b *Branch) account() handoff.Update {
	t := &b.Turn
	var u handoff.Update
	var tried []string
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.Result == nil || IsOwnTool(c.Name) {
				continue
			}
			if tried = append(tried, c.deed()); c.Result.Success || c.Result.Command != nil {
				u.Completed = append(u.Completed, c.deed())
			}
			if c.Result.Unknown {
				u.Risks = append(u.Risks, "Outcome unknown, since its worker stopped: "+c.describe())
			}
		}
	}
	if t.Trigger.Kind == events.ErrorsTrigger {
		if u.Errors = t.Failures; len(tried) > 0 {
			u.Notes = []handoff.Note{{Title: "Fixes tried by " + b.Agent, Text: "- " + strings.Join(tried[max(0, len(tried)-20):], "\n- ")}}
		}
	}
	if len(b.State.NextSteps) == 0 {
		u.NextSteps = []string{goOn}
	}
	if last := t.lastStep(); last != nil {
		earlier, _, _ := strings.Cut(b.State.Summary, standing)
		u.Summary = strings.TrimSpace(strings.TrimSpace(earlier) + "\n\n" + standing + last.standing())
	}
	return u
}

// standing says what a turn's last step was, and what came of it.
func (s *Step) standing() string {
	words := excerpt(s.Reply.Content, 100)
	for _, c := range s.Calls {
		if c.Result != nil {
			words += "\nThe last step called " + c.describe() + ", which gave:" + excerpt(Shown(c.Result), 120/len(s.Calls))
		}
	}
	return words
}

func (c *Call) describe() string {
	return strings.TrimSpace(c.Name + " " + events.Shorten(c.Arguments, 160))
}

// deed says in a line what a finished call did.
func (c *Call) deed() string {
	switch f := c.Result; {
	case f.Command != nil:
		return fmt.Sprintf("Ran %s (exit %d)", events.Shorten(f.Command.Command, 160), f.Command.ExitCode)
	case len(f.Wrote) > 0:
		return "Wrote " + strings.Join(f.Wrote, ", ")
	}
	return "Called " + c.describe()
}

// excerpt returns the head and tail of a text on a new line, or nothing for no text.
func excerpt(text string, tokens int) string {
	head, tail, cut := handoff.Clip(strings.TrimSpace(text), tokens)
	switch {
	case cut:
		return "\n" + head + " […] " + tail
	case head != "":
		return "\n" + head
	}
	return ""
}
