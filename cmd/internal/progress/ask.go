package progress

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// Asker puts gated calls before a person, one at a time.
type Asker struct {
	in  *bufio.Scanner
	out io.Writer
	// typed is the read under way, which outlives a question that was withdrawn.
	typed chan bool
	// all is set once the person has approved everything to come.
	all bool
}

// NewAsker returns an asker that reads from in only while it asks.
func NewAsker(in io.Reader, out io.Writer) *Asker { return &Asker{in: bufio.NewScanner(in), out: out} }

// Ask shows a call in full and returns the person's decision. It gives
// [io.EOF] if they can no longer answer, and the context's error if that ends first.
func (a *Asker) Ask(ctx context.Context, call events.Approval) (events.ApprovalDecided, error) {
	d := events.ApprovalDecided{CallID: call.ID, Approved: true}
	if a.all {
		return d, nil
	}
	select {
	case <-a.typed: // the answer to an earlier question must not decide this one
		a.typed = nil
	default:
	}
	style := term.StyleOf(a.out)
	a.print("\n" + style.Paint(term.Bold, term.Line(who(call.Agent, call.Branch)+" asks to call "+call.Name)) + "\n" + Preview(style, call))
	defer a.print("\n")
	for {
		a.print(style.Paint(term.Yellow, "Allow it?") + " [y]es, [n]o and a reason, [a]ll from now on: ")
		answer, err := a.read(ctx)
		if err != nil {
			return events.ApprovalDecided{}, err
		}
		word, reason, _ := strings.Cut(strings.TrimSpace(answer), " ")
		switch strings.ToLower(strings.TrimRight(word, ",.:")) {
		case "n", "no":
			d.Approved, d.Reason = false, strings.TrimSpace(reason)
			return d, nil
		case "y", "yes", "a", "all":
			// "yes, but not that file" and "a different one" are no consent.
			if reason == "" {
				a.all = strings.EqualFold(word[:1], "a")
				return d, nil
			}
		}
	}
}

func (a *Asker) print(text string) { _, _ = io.WriteString(a.out, text) }

func (a *Asker) read(ctx context.Context) (string, error) {
	if a.typed == nil {
		typed := make(chan bool, 1)
		go func() { typed <- a.in.Scan() }()
		a.typed = typed
	}
	select {
	case ok := <-a.typed:
		a.typed = nil
		if !ok {
			return "", io.EOF
		}
		return a.in.Text(), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Preview returns what a call would do, whole and indented: its command, its diff, or else its arguments.
func Preview(style term.Style, call events.Approval) string {
	text := call.Preview
	if text == "" {
		var indented bytes.Buffer
		text = string(call.Arguments)
		if json.Indent(&indented, call.Arguments, "", "  ") == nil {
			text = indented.String()
		}
	}
	text = term.Clean(text)
	if strings.Contains(text, "\n@@ ") {
		text = style.Patch(text)
	}
	return "  │ " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  │ ") + "\n"
}
