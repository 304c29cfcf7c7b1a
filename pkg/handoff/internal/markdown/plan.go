package markdown

import (
	"regexp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// Step is one step of a plan.
type Step struct {
	Text    string
	Checked bool
	Files   []string
}

var (
	taskHeading  = regexp.MustCompile(`^(?:x )?(?:task|step) [a-z]?\d`)
	phaseHeading = regexp.MustCompile(`^(?:x )?(?:phase|stage|milestone) (?:[a-z]?\d|[ivx]+\b)`)
	stepsHeading = regexp.MustCompile(`\b(?:steps|tasks|to ?do|plan|implementation|changes)$`)
	notSteps     = regexp.MustCompile(`^(?:\d+ )*(?:(?:\w+ )?(?:success|acceptance|exit|completion) criteria|definition of done|done when|non goals|out of scope|what were not doing|risks|open questions)\b`)
	doneSuffix   = regexp.MustCompile(`(?i)(?:[(\[—–]|\s-)\s*(?:done|completed?)[)\]]?\s*$|^~~.*~~$`)
)

// ReadPlan returns the title of a plan, and its steps from the first shape that gives any.
func ReadPlan(text string) (title string, steps []Step) {
	_, text = syntax.CutFrontMatter(syntax.Tidy(text))
	blocks := withoutCriteria(syntax.Blocks(syntax.Parse(text)))
	if i := slices.IndexFunc(blocks, func(b syntax.Block) bool { return b.Kind == syntax.Heading }); i >= 0 && blocks[i].Level() == 1 {
		title = plainTitle(blocks[i].Text)
		if name, value, _ := syntax.Label(title); strings.HasSuffix(prose.Words(name), "plan") && value != "" {
			title = value
		}
	}
	boxed := func(b syntax.Block) bool { return syntax.Checkbox.MatchString(b.Text) }
	numbered := func(b syntax.Block) bool { return b.Ordered }
	for _, find := range []func() []Step{
		func() []Step { return itemSteps(blocks, boxed) },
		func() []Step { return headingSteps(blocks, taskHeading) },
		func() []Step { return itemSteps(slices.Concat(sectionsUnder(blocks, phaseHeading)...), numbered) },
		func() []Step { return headingSteps(blocks, phaseHeading) },
		func() []Step { return itemSteps(slices.Concat(sectionsUnder(blocks, stepsHeading)...), numbered) },
		func() []Step {
			return itemSteps(slices.Concat(sectionsUnder(blocks, stepsHeading)...), syntax.Block.Listed)
		},
		func() []Step { return itemSteps(blocks, numbered) },
	} {
		if steps := find(); steps != nil {
			return title, steps
		}
	}
	return title, nil
}

// withoutCriteria drops the sections, and the lists after a label, that say when work is done.
func withoutCriteria(blocks []syntax.Block) (kept []syntax.Block) {
	skipping := 0 // the level of the section that is being dropped
	for _, b := range blocks {
		level, title := b.Level(), b.Text
		if b.Kind == syntax.Paragraph {
			title, _, _ = syntax.Label(b.Lines[len(b.Lines)-1].Text)
			level = labelLevel
		}
		if level > 0 && level <= skipping {
			skipping = 0
		}
		if skipping == 0 && level > 0 && notSteps.MatchString(prose.Words(title)) {
			skipping = level
			if b.Kind == syntax.Paragraph {
				kept = append(kept, b)
			}
		}
		if skipping == 0 {
			kept = append(kept, b)
		}
	}
	return kept
}

// sectionsUnder returns each section whose heading matches, with the heading first.
func sectionsUnder(blocks []syntax.Block, heading *regexp.Regexp) (sections [][]syntax.Block) {
	for i := 0; i < len(blocks); i++ {
		b, start := blocks[i], i
		if b.Kind == syntax.Heading && heading.MatchString(prose.Words(b.Text)) {
			for i+1 < len(blocks) && (blocks[i+1].Kind != syntax.Heading || blocks[i+1].Level() > b.Level()) {
				i++
			}
			sections = append(sections, blocks[start:i+1])
		}
	}
	return sections
}

func itemSteps(blocks []syntax.Block, isStep func(syntax.Block) bool) (steps []Step) {
	for _, b := range blocks {
		if b.Kind == syntax.Item && isStep(b) && b.Text != "" {
			lines := syntax.Lines(b.Text)
			end := syntax.EndOf(lines, 1, func(i int) bool { return syntax.ContinuesProse(lines, i) && lines[i].Indent() < 6 })
			steps = append(steps, newStep(syntax.JoinLines(lines[:end]), b.Text))
		}
	}
	return steps
}

func headingSteps(blocks []syntax.Block, heading *regexp.Regexp) (steps []Step) {
	for _, section := range sectionsUnder(blocks, heading) {
		step := newStep(section[0].Text, syntax.JoinBlocks(section))
		step.Checked = step.Checked || slices.ContainsFunc(section[1:], func(b syntax.Block) bool {
			name, value, _ := syntax.Label(strings.SplitN(b.Text, "\n", 2)[0])
			return prose.Words(name) == "status" && statusOf(value) == done
		})
		steps = append(steps, step)
	}
	return steps
}

func newStep(title, body string) Step {
	box, text := cutBox(title)
	text = prose.OneLine(strings.ReplaceAll(text, "**", ""))
	checked := box == done || box == unstated && (strings.ContainsAny(text, syntax.DoneMarks) || doneSuffix.MatchString(text))
	files := prose.Map(pathsIn(body), func(path string) string { return strings.ReplaceAll(path, `\`, "/") })
	return Step{Text: text, Checked: checked, Files: files}
}
