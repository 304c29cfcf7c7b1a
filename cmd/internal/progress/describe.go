// Package progress shows runs to a person as they happen, and lets them talk back.
//
// A [View] is fed events. Each step of their timeline that matters becomes a line, and on a terminal
// a footer below the lines says who is at work, on what, and what has been used. A [Dialog] puts
// gated calls and questions to the person, and makes out what they mean by the lines that they type.
package progress

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/run"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
)

// line is what one event says. Its head is in ink, and its detail is cut to fit.
type line struct {
	who          string
	ink          term.Ink
	head, detail string
}

// describe returns the line of an event's steps, which has no head if they need none.
func (s *story) describe(steps []*timeline.Step) line {
	step := steps[0]
	say := func(ink term.Ink, head, detail string) line {
		return line{who(step.Agent, step.Branch), ink, head, detail}
	}
	switch step.Kind {
	case timeline.Task:
		return line{step.State.From, term.Cyan, "→ " + who(step.State.To, step.Branch), step.State.Task}
	case timeline.Handoff:
		return line{who(step.State.From, step.Branch), term.Cyan, "→ " + step.State.To, cmp.Or(step.State.Summary, step.State.Reason)}
	case timeline.FollowUp:
		return line{step.State.From, term.Cyan, "↻ continues → " + step.State.To, step.Text + by(step)}
	case timeline.Message:
		return message(step)
	case timeline.Question:
		return say(question(steps))
	case timeline.HandoffRequested:
		return say(term.Yellow, "! handoff requested", step.Name)
	case timeline.Takeover:
		return say(term.Yellow, "! taken over", "by worker "+step.Name)
	case timeline.Claim:
		if step.Prompt != nil && step.Prompt.Drift != "" {
			_, changes, _ := strings.Cut(step.Prompt.Drift, "\n- ")
			return say(term.Yellow, "! the workspace has changed", cmp.Or(strings.ReplaceAll(changes, "\n- ", "; "), step.Prompt.Drift))
		}
	case timeline.Instructions:
		return say(term.Dim, "· is given", step.Name)
	case timeline.Hint:
		return say(term.Yellow, "! hint", step.Text)
	case timeline.Blocked:
		return say(term.Yellow, "… waits for", step.Text)
	case timeline.Released:
		return say(term.Yellow, "… turn given back", step.Text)
	case timeline.Reply:
		if step.Reply.Correction != "" {
			return say(term.Yellow, "! reply sent back", step.Reply.Correction)
		}
		if strings.TrimSpace(step.Reply.Content) != "" && (len(step.Calls) > 0 || step.Reply.Partial) {
			return say(term.Dim, "· says", step.Reply.Content)
		}
	case timeline.ModelFailure:
		return say(term.Red, "✗ model call failed", step.Text)
	case timeline.Tool:
		if step.Call.Result != nil && !step.Call.WasAsked() {
			return say(outcome(step.Call, step.End))
		}
	case timeline.Trigger:
		return say(term.Yellow, "! "+step.Name+" trigger", step.Text)
	case timeline.Approval:
		return say(approval(steps))
	case timeline.Fanout:
		var names []string
		for _, a := range step.Fanout.Branches {
			names = append(names, who(cmp.Or(a.Label, a.Agent), a.ID))
		}
		return line{who(cmp.Or(step.Agent, step.State.From), step.Branch), term.Magenta, "⇉ " + Count(len(names), "branch"), strings.Join(names, ", ")}
	case timeline.BranchEnd:
		if step.Status == events.Failed {
			return say(term.Red, "✗ branch failed", step.Text)
		}
		return say(term.Magenta, "✓ branch finished", step.Text)
	case timeline.Retry:
		return say(term.Cyan, "↻ retried", "")
	case timeline.Malformed:
		return say(term.Red, "✗ malformed event", step.Text)
	case timeline.RunEnd:
		used := joined(" · ", Count(step.Run.Hops, "hop"), Usage(step.Run.Usage), Duration(step.End.Sub(s.began)))
		if step.Status == events.Completed {
			return say(term.Green, "✓ completed", used)
		}
		return say(term.Red, "✗ "+string(step.Status), joined(" · ", used, step.Run.Error))
	}
	return line{}
}

// announce returns the line of a step that starts something. With a footer, that shows it instead.
func announce(step *timeline.Step) line {
	l := line{who: who(step.Agent, step.Branch), ink: term.Dim}
	switch step.Kind {
	case timeline.Claim:
		l.head = "· working"
	case timeline.Tool:
		if step.Call.Result == nil {
			l.head, l.detail = "▸ "+step.Call.Name, subject(step.Call.RunsWith())
		}
	}
	return l
}

func outcome(call *timeline.Call, at time.Time) (ink term.Ink, head, detail string) {
	detail = subject(call.RunsWith())
	if took := at.Sub(call.Began); !call.Began.IsZero() && took >= time.Second {
		detail = joined(" ", detail, "("+Duration(took)+")")
	}
	short, r := events.Shorten(detail, 60), call.Result
	switch {
	case r.Unknown:
		return term.Yellow, "? " + r.Name, joined(": ", short, "cut off, outcome unknown")
	case r.Success:
		return term.Green, "✓ " + r.Name, detail
	case r.Command != nil && r.Command.ExitCode > 0:
		output := strings.TrimSpace(cmp.Or(r.Command.Stderr, r.Command.Stdout))
		return term.Red, "✗ " + r.Name, joined(": ", short, "exit "+strconv.Itoa(r.Command.ExitCode), output)
	}
	return term.Red, "✗ " + r.Name, joined(": ", short, r.Error)
}

// approval tells of one decision, or of all the calls that wait for one.
func approval(steps []*timeline.Step) (ink term.Ink, head, detail string) {
	first := steps[0]
	call := cmp.Or(named(first.Call), first.Call.ID)
	switch d := first.Decision; {
	case d != nil && d.Approved:
		return term.Green, "✓ " + Decision(*d), call + by(first)
	case d != nil && d.Expired:
		return term.Red, "✗ denied", joined(": ", call, first.Text)
	case d != nil:
		return term.Red, "✗ denied", joined(": ", call, first.Text) + by(first)
	}
	var calls []string
	for _, step := range steps {
		calls = append(calls, Call(*step.Approval))
	}
	return term.Yellow, "? needs approval", strings.Join(calls, "; ")
}

// Decision says in a few words how a call was decided.
func Decision(d events.ApprovalDecided) string {
	if !d.Approved {
		return "denied"
	}
	words := "approved"
	if d.Arguments != "" {
		words += " with edits"
	}
	if d.Always != nil {
		words += " from now on"
	}
	return words
}

// question tells of one answer, or of all the questions that wait for one.
func question(steps []*timeline.Step) (ink term.Ink, head, detail string) {
	switch first := steps[0]; first.Status {
	case events.Completed:
		return term.Green, "✓ answered", first.Text + by(first)
	case events.Failed:
		return term.Red, "✗ no answer in time", first.Question.Question
	}
	var asked []string
	for _, step := range steps {
		asked = append(asked, step.Question.Question)
	}
	return term.Yellow, "? asks", strings.Join(asked, " ")
}

// message gives no line to the copy that a parallel branch gets.
func message(step *timeline.Step) line {
	if step.Message.Relays != 0 {
		return line{}
	}
	head := "» says"
	if step.Message.Constraint {
		head = "» pins"
	}
	return line{who(run.User, step.Branch), term.Cyan, head, step.Text + by(step)}
}

// by returns what to put after a person's words or decision, if the log has their name.
func by(step *timeline.Step) string {
	if step.By == "" {
		return ""
	}
	return " (by " + step.By + ")"
}

// named returns a call in a few words.
func named(c *timeline.Call) string { return joined(" ", c.Name, subject(c.RunsWith())) }

func who(agent, branch string) string {
	if branch == events.MainBranch || branch == "" {
		return agent
	}
	return agent + "/" + branch
}

// subject picks from a call's arguments the one that says most.
func subject(arguments string) string {
	var fields map[string]any
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return events.Shorten(arguments, longestDetail)
	}
	for _, key := range []string{"command", "pattern", "path", "query", "key", "summary", "question"} {
		if text, ok := fields[key].(string); ok {
			return events.Shorten(text, longestDetail)
		}
	}
	var program struct{ Command []string }
	if json.Unmarshal([]byte(arguments), &program) == nil && len(program.Command) > 0 {
		return events.Shorten(strings.Join(program.Command, " "), longestDetail)
	}
	if len(fields) == 0 {
		return ""
	}
	return events.Shorten(arguments, longestDetail)
}

// Call returns a gated call in a few words.
func Call(a events.Approval) string { return joined(" ", a.Name, subject(string(a.Arguments))) }

// Always says what else is approved when a call is approved for the rest of a run.
func Always(a events.Approval) string {
	if a.Name == run.CommandTool {
		return "this command"
	}
	return "this tool"
}
