package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/arguments"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const (
	standing = "Where the work stood:"
	goOn     = "Go on with the task from where the work stood."
)

// account is the handoff that the runtime writes from the log alone. It names no call
// by its id: a turn that does the same again must give the same state, or no cycle would be noticed.
func (r Rules) account(b *Branch) handoff.Update {
	t := &b.Turn
	var u handoff.Update
	var lines []string
	for _, c := range t.work() {
		lines = append(lines, c.outcome())
		// Commands are in the evidence. Many of them only look, so they are not called completed.
		if c.Result.Success && c.Result.Command == nil && !r.ReadOnly[c.Name] && (!c.Own || len(c.Result.Wrote) > 0) {
			u.Completed = append(u.Completed, c.deed())
		}
		if c.Result.Unknown {
			u.Risks = append(u.Risks, c.unknown())
		}
	}
	title := "Calls that " + b.Agent + " has made already (recall finds their results)"
	if t.Trigger != nil && t.Trigger.Kind == events.ErrorsTrigger {
		title, u.Errors = "Fixes tried by "+b.Agent, t.faults()
	}
	if len(lines) > 0 {
		const keep = 40
		lines = distinct(lines)
		u.Notes = []handoff.Note{{Title: title, Text: "- " + strings.Join(lines[max(0, len(lines)-keep):], "\n- ")}}
	}
	if len(b.State.NextSteps) == 0 {
		u.NextSteps = []string{goOn}
	}
	if last := t.lastStep(); last != nil {
		earlier, _, _ := strings.Cut(b.State.Summary, standing)
		u.Summary = strings.TrimSpace(strings.TrimSpace(earlier) + "\n\n" + standing + last.standing())
	}
	if t.Session != nil || t.Limit != nil {
		return t.withWords(u, b.Agent)
	}
	return u
}

// work returns the turn's finished calls, but for those that only record facts.
func (t *Turn) work() []*Call {
	var calls []*Call
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.Result != nil && !IsOwnTool(c.Name) {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

// faults returns why the errors trigger fired: the calls that failed, or else the loop.
func (t *Turn) faults() []string {
	if len(t.Failures) > 0 {
		return t.Failures
	}
	return []string{t.Trigger.Detail}
}

// observed says what the turn changed, for a model that may no longer see the steps that did it.
func (t *Turn) observed() string {
	var written, commands, unknown []string
	for _, c := range t.work() {
		written = append(written, c.Result.Wrote...)
		if c.Result.Command != nil {
			commands = append(commands, c.deed())
		}
		if c.Result.Unknown {
			unknown = append(unknown, c.describe())
		}
	}
	text := "You wrote no file with a file tool in this turn."
	if len(written) > 0 {
		text = "You wrote these files in this turn: " + strings.Join(distinct(written), ", ")
	}
	return text + bullets("\nCommands:", distinct(commands)) + bullets("\nCut off, with the outcome unknown:", unknown)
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

func (c *Call) unknown() string { return "Outcome unknown, since it was cut off: " + c.describe() }

var pathSchema = spec("", "", []field{{name: "path", shape: text}}).Parameters

// path returns the path that a file tool was given.
func (c *Call) path() string {
	var given struct {
		Path string `json:"path"`
	}
	_ = json.Unmarshal(arguments.Repair(pathSchema, json.RawMessage(c.Arguments)), &given) // a broken call touched nothing
	return given.Path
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

// outcome is deed with the result, if that is short enough to be cheaper than a second call.
func (c *Call) outcome() string {
	const short = 240
	switch f := c.Result; {
	case !f.Success && f.Command == nil:
		return c.deed() + ", which failed"
	case len(f.Wrote) > 0 || f.Output == "" || len(f.Output) > short:
		return c.deed()
	}
	return c.deed() + ", which gave: " + strings.ReplaceAll(strings.TrimSpace(c.Result.Output), "\n", "\n  ")
}

// distinct keeps the last of each text, so that the order says what happened latest.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, text := range slices.Backward(texts) {
		if !seen[text] {
			seen[text] = true
			kept = append(kept, text)
		}
	}
	slices.Reverse(kept)
	return kept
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
