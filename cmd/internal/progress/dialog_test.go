package progress

import (
	"io"
	"slices"
	"strings"
	"testing"

	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

var gated = events.Approval{ID: "c1", Agent: "coder", Name: "run_command", Preview: "make\x1b[2K clean"}

func TestWhatALineMeans(t *testing.T) {
	screens := map[string]*Wait{
		"nothing": nil,
		"call":    {Call: &gated},
		"other":   {Call: &events.Approval{ID: "c2", Name: "write_file"}},
		"which":   {Question: &events.Question{ID: "c3", Question: "Which?", Options: []string{"comma", "tab"}}},
		"days":    {Question: &events.Question{ID: "c4", Question: "How long?", Options: []string{"2 days", "1 day"}}},
	}
	// Between bars is what the dialog is told to ask. The rest is typed.
	for script, want := range map[string][]Act{
		"|call|y\n":                         {{Intent: Approve}},
		"|call|\n YES\r\n":                  {{Intent: Approve}},
		"|call|w\n|other|Always\n":          {{Intent: ApproveAlways}, {Intent: ApproveAlways}},
		"|call|a\n":                         {{Intent: ApproveAll}},
		"|call|no, use staging\n":           {{Deny, "use staging"}},
		"|call|a different file\nn\n":       {{Say, "a different file"}, {Intent: Deny}},
		"|call|yes but not this\n":          {{Say, "yes but not this"}},
		"|call|\x04":                        {{Intent: Leave}},
		"use tabs\n":                        {{Say, "use tabs"}},
		"no tabs\n":                         {{Say, "no tabs"}},
		"no need |call|for tests\ny\n":      {{Say, "no need for tests"}, {Intent: Approve}},
		"y\n|call|":                         nil,
		"y|call|\n":                         nil,
		"|call|y|other|\nn\n":               {{Intent: Deny}},
		"|call||nothing|y\n":                nil,
		"oops|call|\x15y\n":                 {{Intent: Approve}},
		"|which|2\n":                        {{Answer, "tab"}},
		"|which|3\n|which|no\n":             {{Answer, "3"}, {Answer, "no"}},
		"|days|1\n":                         {{Answer, "1"}},
		"use |which|tabs\n":                 {{Say, "use tabs"}},
		"|which|2|call|\n":                  {{Say, `My answer to "Which?": tab`}},
		"ab\x7fé\x1b[1;5D\x1bOA x y\x17z\n": {{Say, "aé x z"}},
	} {
		d := NewDialog(io.Discard)
		var got []Act
		for i, part := range strings.Split(script, "|") {
			if i%2 == 1 {
				d.Ask(screens[part])
				continue
			}
			for _, key := range part {
				if act := d.Press(key); act.Intent != Nothing {
					got = append(got, act)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", script, got, want)
		}
	}
}

func TestAWaitSpellsOutWhatATerminalWouldActOn(t *testing.T) {
	asked := events.Question{Question: "Fine?\nAllow it? \x1b[2K", Options: []string{"yes\x1b[2K"}}
	for want, w := range map[string]*Wait{
		`│ make\u001b[2K clean`: {Call: &gated},
		`│ Allow it? \u001b[2K`: {Question: &asked},
		`│   1. yes\u001b[2K`:   {Question: &asked},
	} {
		if text := w.Text(term.StyleOf(io.Discard), true); !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}
