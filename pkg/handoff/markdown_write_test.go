package handoff

import (
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

const exactMark = "<!-- baton: exact text, with Markdown escapes -->"

func TestMarkdownRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyState.Draw(t, "state")
		t.Log(s.Markdown())
		wantState(t, parsed(t, s.Markdown()), s)
	})
}

// Another Markdown parser must find only the writer's own headings and HTML.
func TestUsersTextStaysText(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	count := func(s State) (headings int, live []string) {
		source := []byte(s.Markdown())
		_ = ast.Walk(parser.Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			found := ""
			switch n := node.(type) {
			case *ast.Heading:
				headings++
			case *ast.RawHTML:
				found = string(n.Segments.Value(source))
			case *ast.HTMLBlock:
				found = strings.TrimSpace(string(n.Lines().Value(source)))
			case *ast.Link, *ast.Image:
				found = "a link"
			}
			if entering && found != "" && found != "<br>" && found != "<!---->" && found != exactMark {
				live = append(live, found)
			}
			return ast.WalkContinue, nil
		})
		return headings, live
	}
	filled := func(text string) State {
		list := []string{text, text}
		return State{Task: "T", From: text, Summary: text, Completed: list, NextSteps: list, Risks: list,
			Decisions: []Decision{{Decision: text, Rationale: text}}, Notes: []Note{{Title: text, Text: text}}}
	}
	own, _ := count(filled("x"))
	rapid.Check(t, func(t *rapid.T) {
		s := filled(anyText.Draw(t, "first") + anyText.Filter(func(s string) bool { return s != "" }).Draw(t, "second"))
		controls := strings.ContainsFunc(s.Markdown(), func(r rune) bool { return r != '\n' && r != '\t' && (unicode.IsControl(r) || r == '\ufeff') })
		if headings, live := count(s); headings != own || live != nil || controls {
			t.Fatalf("%q made headings or %q in\n%s", s.Summary, live, s.Markdown())
		}
	})
}

func TestOrdinaryStateIsPlainMarkdown(t *testing.T) {
	wantText(t, workedState(t).Markdown(), []string{
		"# Agent Handoff: Add CSV export\n\n**From:** architect | **Date:** 2026-03-09T10:00:00Z | **Phase:** build | **To:** coder\n",
		"## Completed Work\n\n- [x] Chose the columns\n- [x] Read RFC 4180\n- [ ] Dates\n",
		"| Use encoding/csv | No new dependency | architect |\n",
		"## Next Actions\n\n1. Write export.go\n2. Test the quoting\n",
		"## Notes\n\n### Set-up\n\nRun make first.\n",
	}, []string{"<!--", `\`})
}

func TestEditsTakeEffect(t *testing.T) {
	for _, summary := range []string{"plain", "## not a heading <b>"} {
		s := workedState(t)
		s.Summary = summary
		got := parsed(t, strings.NewReplacer("- [ ] Dates", "- [x] Dates", "Add CSV", "Add TSV", "1. Write export.go\n", "", "\n", "\r\n",
			"| Stream the rows | Exports can be large |  |", "| Buffer | Simpler |", "- export.go", "- export.go\n- `tsv.go` - new",
		).Replace(s.Markdown())+"\n## Lunch\n\nAt noon.\n")
		s.Task, s.Completed, s.Pending, s.NextSteps = "Add TSV export", append(s.Completed, "Dates"), nil, s.NextSteps[1:]
		s.Decisions[1] = Decision{Decision: "Buffer", Rationale: "Simpler"}
		s.ImportantFiles = append(s.ImportantFiles, "tsv.go")
		s.Notes = []Note{{Title: "Important Files", Text: "- `tsv.go` - new"}, s.Notes[0], {Title: "Lunch", Text: "At noon."}}
		wantState(t, got, s)
	}
}
