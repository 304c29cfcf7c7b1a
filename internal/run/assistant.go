package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// An assistant is a program with a model and tools of its own. To these decisions it is a model all the same: its
// calls of Baton's tools, and those of its own that need approval, are replies. Its other calls are steps that are only seen.

// The names under which the log shows an assistant's changes to files, and its plan.
const (
	EditTool = "edit_file"
	PlanCall = "update_plan"
)

// AssistantWindow is the room that an assistant's prompt is made for, since it tells its own only later.
const AssistantWindow = 128_000

func (r Rules) nextForAssistant(b *Branch, total events.Tally, now time.Time) Action {
	t := &b.Turn
	if t.nextCall() != nil {
		return r.nextForReply(b, now)
	}
	if t.Trigger != nil {
		return r.wrapUp(b, total, now)
	}
	if t.Limit != nil {
		return r.atLimit(b, now)
	}
	if t.stopped() && t.count((*Step).isStop) > 1 && len(t.unheard()) == 0 {
		return r.endUnasked(b)
	}
	if cause := r.overspent(b, total); cause != "" {
		return fail(b, "%s", cause)
	}
	// A trigger interrupts the program, so only one that cannot wait fires during a call.
	if trigger := r.trigger(b, now); trigger != nil &&
		(len(t.Running()) == 0 || trigger.Kind == events.RequestTrigger || trigger.Kind == events.TimeTrigger) {
		return Record{*trigger}
	}
	if most := r.Team.Limits.MaxSteps; most > 0 && t.count((*Step).callsBaton)+t.FailedAsks >= most+len(t.Messages) {
		return fail(b, "max_steps reached: %s called Baton's tools, or failed, %d times in one turn%s", b.Agent, most, t.lastFailure())
	}
	if l, looping := t.loop(); looping && l.hinted() < 0 {
		return Record{l.hint()}
	}
	return AskModel{}
}

// count returns how many of the steps since the latest retry are of a sort.
func (t *Turn) count(is func(*Step) bool) (n int) {
	for i := t.Retried; i < len(t.Steps); i++ {
		if is(&t.Steps[i]) {
			n++
		}
	}
	return n
}

func (s *Step) isStop() bool { return len(s.Calls) == 0 }

func (s *Step) callsBaton() bool { return len(s.Calls) > 0 && !s.Calls[0].Own }

// endUnasked ends the turn of an assistant that was asked for a handoff in vain.
// Its words alone prove nothing: a program that cannot work says so, and stops as if it had.
func (r Rules) endUnasked(b *Branch) Action {
	t := &b.Turn
	var words []string
	for _, step := range t.Steps[t.Retried:] {
		if text := strings.TrimSpace(step.Reply.Content); step.isStop() && text != "" {
			words = append(words, text)
		}
	}
	said := strings.Join(distinct(words), "\n\n")
	if t.achieved() {
		u := r.account(b)
		u.Summary = cmp.Or(abridged(said, 4000), u.Summary)
		u.Reason = b.Agent + " stopped without a handoff, so the runtime wrote this one"
		return r.EndWith(b, u, t.heard())
	}
	cause := fmt.Sprintf("%s stopped without a handoff, and was not seen to get anything done%s", b.Agent, t.lastFailure())
	if said != "" {
		cause += ". It said:" + excerpt(said, 300)
	}
	if r.Agent.OnError == "" {
		return fail(b, "%s", cause)
	}
	return Record{events.Trigger{Kind: events.ErrorsTrigger, Detail: cause}}
}

// achieved reports whether a call has succeeded: one that writes or runs, if any such was tried.
func (t *Turn) achieved() bool {
	var all, changes []*Call
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.Name == CommandTool || c.Name == EditTool {
				changes = append(changes, c)
			} else if c.Name != PlanCall {
				all = append(all, c)
			}
		}
	}
	if len(changes) > 0 {
		all = changes
	}
	return slices.ContainsFunc(all, func(c *Call) bool { return c.Result != nil && c.Result.Success })
}

// GatesOwn reports whether an assistant's own call needs approval.
func (r Rules) GatesOwn(tool string) bool {
	gate := r.Agent.RequireApproval
	if tool == CommandTool && len(r.Agent.AutoApprove) > 0 {
		return true
	}
	return gate.All && !OnlyLooks(tool) || slices.Contains(gate.Tools, tool) || tool == EditTool && slices.Contains(gate.Tools, "write_file")
}

// MayGateOwn reports whether require_approval may name a tool for an assistant that does not list it.
func MayGateOwn(tool string) bool {
	return tool == CommandTool || tool == EditTool || tool == "write_file"
}

// OnlyLooks reports whether an assistant's own tool changes nothing.
func OnlyLooks(tool string) bool { return tool == "read_file" || tool == "search_files" }

// OwnName returns the name under which the log shows an assistant's tool, which must not pass for the runtime's.
func OwnName(tool string) string {
	if IsOwnTool(tool) || tool == AskTool {
		return "own_" + tool
	}
	return tool
}

// PreviewOwn returns what an assistant's own call would do.
func PreviewOwn(c events.Call) string {
	var args struct{ Command, Diff string }
	_ = json.Unmarshal([]byte(c.Arguments), &args) // any other call is shown as it is
	switch c.Name {
	case CommandTool:
		return args.Command
	case EditTool:
		return cmp.Or(args.Diff, c.Arguments)
	}
	return c.Arguments
}

// Again answers an approved call that its assistant no longer waits to make. The approval holds for its next try.
func Again(c events.Call) Record {
	return Refuse(c, fmt.Errorf("%sit is approved now. Make this call again, exactly so: %s", notRun, PreviewOwn(c)))
}

// granted reports whether an assistant's call repeats one that was approved, and has not run.
func (t *Turn) granted(c *Call) bool {
	for _, step := range slices.Backward(t.Steps) {
		for _, earlier := range step.Calls {
			if earlier != c && earlier.Own && earlier.Name == c.Name && PreviewOwn(earlier.Call) == PreviewOwn(c.Call) {
				return earlier.Decision != nil && earlier.Decision.Approved && !earlier.Started
			}
		}
	}
	return false
}

// CutOff answers an assistant's call that was under way when it was stopped.
func CutOff(c *Call) events.ToolFinished {
	return events.ToolFinished{CallID: c.ID, Name: c.Name, Unknown: true,
		Error: "outcome unknown: this call was cut off, and may or may not have had its effect. Check before you repeat it"}
}

// NotRun is the error of a sound call that the runtime keeps from running.
func NotRun(why error) error { return fmt.Errorf("%s%w", notRun, why) }

// withWords adds to the runtime's account what only the agent knew: what it said as it worked, and its plan.
func (t *Turn) withWords(u handoff.Update, agent string) handoff.Update {
	var said []string
	var plan string
	for _, step := range t.Steps {
		said = append(said, strings.TrimSpace(step.Reply.Content))
		for _, c := range step.Calls {
			if c.Own && c.Name == PlanCall && c.Result != nil {
				plan = c.Result.Output
			}
		}
	}
	if t.Session != nil {
		said = append(said, strings.TrimSpace(t.Session.Words))
	}
	if said = slices.DeleteFunc(distinct(said), func(text string) bool { return text == "" }); len(said) > 0 {
		u.Notes = append(u.Notes, handoff.Note{Title: "What " + agent + " said as it worked", Text: abridged(strings.Join(said, "\n\n"), 3000)})
	}
	var open []string
	for line := range strings.SplitSeq(plan, "\n") {
		if item, done := strings.CutPrefix(line, "- [x] "); done {
			u.Completed = append(u.Completed, item)
		} else if item, ok := strings.CutPrefix(line, "- [ ] "); ok {
			open = append(open, item)
		}
	}
	if len(open) > 0 {
		u.NextSteps = open
	}
	return u
}
