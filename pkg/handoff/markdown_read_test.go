package handoff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/baton/pkg/handoff/internal/prose"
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
	wantText(t, strings.Join(prose.Map(s.Notes, Note.describe), "\n"), want.Kept, nil)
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

func TestShapesOfDocuments(t *testing.T) {
	type texts = []string
	for name, c := range map[string]struct {
		document string
		want     labelled
	}{
		"qualified, numbered and decorated headings": {
			"# Kite shop — Handoff\n## 1. 🎯 **Current status**\nHalf built.\n## II. What was done today\n* Cart\n* [ ] Tax\n## Next 2 steps (in order):\n1) Pay\n2) Ship\n",
			labelled{Task: "Kite shop", Summary: texts{"Half built"}, Completed: texts{"Cart"}, Pending: texts{"Tax"}, NextSteps: texts{"Pay", "Ship"}, Kept: texts{"in order"}}},
		"labels": {
			"Working on: Kite shop\n**Phase**: build\n**Next step:** pay\n\nDone:\n- Cart\n\n**Blockers:**\n- No keys\n\n**Mood:**\n- Calm\n",
			labelled{Task: "Kite shop", Phase: "build", NextSteps: texts{"pay"}, Completed: texts{"Cart"}, Risks: texts{"No keys"}, Kept: texts{"Calm"}}},
		"tags and front matter": {
			"---\ntitle: 'Kite shop'\nphase: two\ntags:\n  - web\n---\n<next_action>Pay</next_action>\n<blockers>\nNone so far.\n</blockers>\nA stray line\n",
			labelled{Task: "Kite shop", Phase: "two", NextSteps: texts{"Pay"}, Kept: texts{"- web", "stray line"}}},
		"underlines, wrapping and nesting": {
			"Handoff: Kites\n===\n\nPENDING\n---\n- Tax for\nabroad\n  - and at home\n\n- Post\n\nWeather\n---\nWindy\n",
			labelled{Task: "Kites", Pending: texts{"abroad\n- and at home", "Post"}, Kept: texts{"Windy"}}},
		"fences and comments are not structure": {
			"## Next steps\n1. Run\n```sh\n# Risks\n- [ ] no\n```\n2. Look\n\n<!--\n## Risks\n- hint\n-->\n",
			labelled{NextSteps: texts{"# Risks", "Look"}, Kept: texts{"hint"}}},
		"a fence around everything": {"```markdown\n# Handoff: Kites\n## Risks\n- Wind\n```", labelled{Task: "Kites", Risks: texts{"Wind"}}},
		"status marks": {
			"## Completed\n✅ Cart\n❌ Tax\n\n| Task | Status |\n|-|-|\n| Post | not done |\n| Logo | Done, no tests |\n## Ready when\n- ✅ It sells\n",
			labelled{Completed: texts{"Cart", "Logo"}, Pending: texts{"Tax", "Post"}, Kept: texts{"It sells"}}},
		"subheadings as groups and as items": {
			"## Next steps\n### Today\n- Pay\n### Changes to the box\nFold it.\n### Ship it\nBy sea.\n#### Known issues\n- Damp\n",
			labelled{NextSteps: texts{"Today: Pay", "Fold it", "Ship it\nBy sea"}, Risks: texts{"Damp"}}},
		"a prohibition keeps its heading": {
			"## What NOT to do\n- Push to main\n## Constraints\n- Nothing is deleted\n- None\n",
			labelled{Constraints: texts{"What NOT to do: Push to main", "Nothing is deleted"}}},
		"decisions": {
			"## Decisions\n- **Silk** — it is light\n- Red, because it sells\n- Decision: Two lines\n- Why: steering\n- No tails\n\n" +
				"| # | Topic | Why | Choice | Cost |\n|-|-|-|-|-|\n| 1 | Frame | it bends | bamboo | low |\n\n### Boxes\n**Decision:** flat\n**Rationale:** postage\n**Impact:** folding\n",
			labelled{Decisions: []Decision{{Decision: "Silk", Rationale: "light"}, {Decision: "Red", Rationale: "sells"}, {Decision: "Two lines", Rationale: "steering"},
				{Decision: "No tails"}, {Decision: "Frame: bamboo", Rationale: "bends"}, {Decision: "Boxes: flat", Rationale: "postage"}}, Kept: texts{"Cost: low", "folding"}}},
		"files": {
			"## Files changed\n- `a/cart.go:12` - see `b.go`\n- Modified: [tax](a/tax.go)\n- Makefile\n- ask Sam\n",
			labelled{Files: texts{"a/cart.go", "a/tax.go", "Makefile"}, Kept: texts{"see `b.go`", "ask Sam"}}},
		"sessions by date": {
			"# Kites\n## Session 4 (May 2, 2026)\n### Next\n- New\n## Session 3 (April 30, 2026)\n### Next\n- Old\n## Rules\n- Always\n",
			labelled{Task: "Kites", NextSteps: texts{"New"}, Constraints: texts{"Always"}, Kept: texts{"Old"}}},
		"undated sessions":   {"# Handoff: A\n## Next\n- Old\n# Handoff: B\n## Next\n- New\n", labelled{Task: "B", NextSteps: texts{"New"}, Kept: texts{"Old"}}},
		"a previous session": {"## Next\n- New\n## Previous session\n### Next\n- Old\n", labelled{NextSteps: texts{"New"}, Kept: texts{"Old"}}},
		"other languages":    {"## 下一步计划\n- 付款\n## Риски\n- Ветер\n", labelled{NextSteps: texts{"付款"}, Risks: texts{"Ветер"}}},
		"lookalike headings": {
			"## State machine\n1. Idle\n## Risk model\n- VaR\n## Error handling\nRetry\n## Evidence\nIt flew\n", labelled{Kept: texts{"Idle", "VaR", "Retry", "It flew"}}},
	} {
		t.Run(name, func(t *testing.T) { c.want.check(t, parsed(t, c.document)) })
	}
}

func TestCopiedTextReadsTheSame(t *testing.T) {
	want := workedState(t)
	for _, change := range [][]string{{"\n", "  \r\n"}, {"# Agent", "\ufeff\x1b[1m# Agent"}, {"# ", "#\u00a0", "Add CSV", "Add\u00a0CSV"}, {"Key Decisions", "KEY DECISIONS"}} {
		wantState(t, parsed(t, strings.NewReplacer(change...).Replace(want.Markdown())), want)
	}
}

func TestRemarksGiveMappingAndDefaults(t *testing.T) {
	doc, err := Parse([]byte("## Gotchas\n- Wind\n## Lunch\nAt noon\n"))
	want := []string{`"Gotchas" -> risks`, `"Lunch" -> notes`, `no title: using "Continue the work in this handoff"`,
		`no sender: using "previous-agent"`, `no receiver: using "next-agent"`}
	if err != nil || doc.Form != FormMarkdown || !slices.Equal(doc.Remarks, want) {
		t.Errorf("got %q, %v", doc.Remarks, err)
	}
}

// Documents of random shape carry numbered words, and each must reach the state.
func TestNoTextIsDropped(t *testing.T) {
	shapes := []string{"", "", "---", "===", "```", "@", "- @", "  - @", "1. @", "- [x] @", "✅ @", "None - @", "# @", "## @", "### @", "#### @", "**@:**", "**@:** @", "@: @",
		"# Handoff: @", "## Session 2026-01-02 @", "## Status", "## Done (@)", "## Decisions", "## Files", "### Risks", "## Notes", "## Retired", "## Metadata",
		"## Risks & @", "## @ blockers", "**Next steps:**", "**Decision:** @", "Rationale: @", "**From:** @ | @", "<context>", "</context>", "<!-- @ -->", "- `@.go` @",
		"- ~~@~~", "- @ (done)", "- [ ] @", "- Added @", "## @ ✅", "### ⏳ @", "## Next: @", "## Next steps", "# @ plan", "## Phase 1: @", "*@*", "@:", "Never @", "- **Risk:** @",
		"| Task | Status |\n|-|-|\n| @ | done |", "| File | Use |\n|-|-|\n| `@.go` | @ |",
		"| A | B |\n|-|-|\n| @ | @ | @ |", "| Item | Why |\n|-|-|\n| @ | @ |", "| Decision | Why | @ |\n|-|-|-|\n| @ | @ | @ |"}
	rapid.Check(t, func(t *rapid.T) {
		document, n := "Start\n\n"+strings.Join(rapid.SliceOfN(rapid.SampledFrom(shapes), 1, 25).Draw(t, "lines"), "\n"), 0
		for ; strings.Contains(document, "@"); n++ {
			document = strings.Replace(document, "@", fmt.Sprintf("w%dw", n), 1)
		}
		var sort Sorter
		if rapid.Bool().Draw(t, "sorted") {
			sort = anySorter(t)
		}
		doc, err := ParseSorted([]byte(document), sort)
		if err != nil {
			t.Fatal(err)
		}
		s := doc.State
		wantState(t, parsed(t, s.Markdown()), s)
		got := string(s.AppendJSON(nil))
		for i := range n {
			if word := fmt.Sprintf("w%dw", i); !strings.Contains(got, word) {
				t.Fatalf("%s is missing from %s\n%s", word, got, document)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(workedState(f).Markdown())
	f.Add(string(workedState(f).AppendJSON(nil)))
	f.Add("---\nphase: a\n---\n<context>\n**Next:** x\n</context>\n## Phase 1\n1. `a/b.go`\n## Conflict zones\n- a\n" + exactMark)
	f.Fuzz(func(t *testing.T, document string) {
		_, _ = ParsePlan([]byte(document))
		if doc, err := Parse([]byte(document)); err == nil {
			Check(doc.State, CheckOptions{})
			wantState(t, parsed(t, doc.State.Markdown()), doc.State)
		}
	})
}
