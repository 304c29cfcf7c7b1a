package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// Wait is what a run needs a person for. One of its fields is set.
type Wait struct {
	Call     *events.Approval
	Question *events.Question
}

// Waits returns gated calls and questions as one list.
func Waits(calls []events.Approval, questions []events.Question) (waits []*Wait) {
	for _, call := range calls {
		waits = append(waits, &Wait{Call: &call})
	}
	for _, q := range questions {
		waits = append(waits, &Wait{Question: &q})
	}
	return waits
}

// Same reports whether two waits ask the same thing. A call whose preview has changed must be shown anew.
func (w *Wait) Same(other *Wait) bool {
	if w.Call != nil && other.Call != nil {
		return w.Call.ID == other.Call.ID && w.Call.Preview == other.Call.Preview
	}
	return w.Question != nil && other.Question != nil && w.Question.ID == other.Question.ID
}

// Text returns who asks, and the whole of what they ask. With numbers, it counts a question's options.
func (w *Wait) Text(style term.Style, numbers bool) string {
	if call := w.Call; call != nil {
		return style.Paint(term.Bold, term.Line(who(call.Agent, call.Branch)+" asks to call "+call.Name)) + "\n" + preview(style, *call)
	}
	text := term.Clean(w.Question.Question)
	for i, option := range w.Question.Options {
		mark := "-"
		if numbers && w.takesNumbers() {
			mark = fmt.Sprint(i+1, ".")
		}
		text += "\n  " + mark + " " + term.Line(option)
	}
	return style.Paint(term.Bold, term.Line(who(w.Question.Agent, w.Question.Branch)+" asks")) + "\n" + quoted(text)
}

// takesNumbers reports whether a number names an option. Among "2 days" and "4 days" it could mean either thing.
func (w *Wait) takesNumbers() bool {
	options := w.Question.Options
	return len(options) > 0 && !slices.ContainsFunc(options, func(option string) bool {
		return strings.IndexAny(strings.TrimSpace(option), "0123456789") == 0
	})
}

// answer returns the option that a person has named by its number, or else their own text.
func (w *Wait) answer(typed string) string {
	n, err := strconv.Atoi(typed)
	if err != nil || !w.takesNumbers() || n < 1 || n > len(w.Question.Options) {
		return typed
	}
	return w.Question.Options[n-1]
}

// quoted puts a bar before every line of a model's text, so that none can pass for one of ours.
func quoted(text string) string {
	return "  │ " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  │ ") + "\n"
}

// preview returns what a call would do, whole and indented: its command, its diff, or else its arguments.
func preview(style term.Style, call events.Approval) string {
	text := term.Clean(cmp.Or(call.Preview, JSON(call.Arguments)))
	if strings.Contains(text, "\n@@ ") {
		text = style.Patch(text)
	}
	return quoted(text)
}
