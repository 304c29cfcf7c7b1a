package handoff

import (
	"slices"
	"strings"
	"testing"
)

// labelled is what a document should give. Each text is a part of the right value.
type labelled struct {
	Task, Phase                                             string
	Summary, Completed, Pending, Constraints, Risks, Errors []string
	NextSteps                                               []string `json:"next_steps"`
	Files                                                   []string `json:"important_files"`
	Decisions                                               []Decision
	Kept                                                    []string
	Steps                                                   []labelledStep
}

type labelledStep struct {
	Text  string
	Done  bool
	Files []string
}

func parsed(t interface{ Fatalf(string, ...any) }, text string) State {
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc.State
}

func (want labelled) check(t *testing.T, s State) {
	t.Helper()
	wantText(t, s.Task, []string{want.Task}, nil)
	wantText(t, s.Phase, []string{want.Phase}, nil)
	wantText(t, s.Summary, want.Summary, want.Kept)
	wantText(t, strings.Join(describeAll(s.Notes, Note.describe), "\n"), want.Kept, nil)
	for i, labels := range [][]string{want.Completed, want.Pending, want.Constraints, want.NextSteps, want.Files, want.Errors, want.Risks} {
		if got := *s.lists()[i]; !slices.EqualFunc(got, labels, strings.Contains) {
			t.Errorf("got %q, want %q", got, labels)
		}
	}
	if !slices.EqualFunc(s.Decisions, want.Decisions, func(got, want Decision) bool {
		return strings.Contains(got.Decision, want.Decision) && strings.Contains(got.Rationale, want.Rationale) && (got.Rationale == "") == (want.Rationale == "")
	}) {
		t.Errorf("got %q, want %q", s.Decisions, want.Decisions)
	}
	if want.Summary == nil && s.Summary != "" {
		t.Errorf("invented the summary %q", s.Summary)
	}
	wantState(t, parsed(t, s.Markdown()), s)
}

func (want labelled) checkPlan(t *testing.T, data []byte) {
	t.Helper()
	plan, err := ParsePlan(data)
	if err != nil || !strings.Contains(plan.Title, want.Task) || !slices.EqualFunc(plan.Steps, want.Steps, func(got PlanStep, want labelledStep) bool {
		return strings.Contains(got.Text, want.Text) && got.Checked == want.Done && slices.Equal(got.Files, want.Files)
	}) {
		t.Errorf("got %+v, %v\nwant %+v", plan, err, want.Steps)
	}
}
