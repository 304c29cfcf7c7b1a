package markdown

import (
	"slices"
	"strconv"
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

// Plan is what a plan document says.
type Plan struct {
	Title      string
	Steps      []Step
	NotCounted []string // the headings under which there is text, and no step
}

const ordinal = ` (?:[a-z]?\d|(?:[ivx]+|[a-h]|one|two|three|four|five|six|seven|eight|nine|ten|zero)(?: |$))`

var (
	taskHeading  = prose.MustCompile(`^(?:x |\d+ )*(?:task|step|tarea|paso|tarefa|passo|tâche|aufgabe|schritt|задача|шаг)` + ordinal)
	phaseHeading = prose.MustCompile(`^(?:x |\d+ )*(?:(?:phase|stage|milestone|sprint|fase|etapa|étape|meilenstein|этап|фаза|단계)` + ordinal +
		`|(?:阶段|階段|フェーズ) ?[\d一二三四五六七八九十]|第 ?[\d一二三四五六七八九十]+ ?(?:阶段|階段|段階)|\d+단계)`)
	stepsHeading = prose.MustCompile(`\b(?:steps|tasks|to ?do|plan|implementation|changes|order)$`)
	notSteps     = prose.MustCompile(`^(?:\d+ )*(?:non goals|out of scope|what were not doing|risks|open questions)\b|` +
		`^(?:\d+ )*(?:(?:rollback|contingency)(?: plan| strategy| steps| procedure)?|(?:rejected )?alternatives(?: considered)?|current (?:architecture|behaviou?r|flow))$`)
)

// stageHeading is true of a numbered phase, task or step.
func stageHeading(title string) bool {
	title = prose.Words(title)
	return phaseHeading.MatchString(title) || taskHeading.MatchString(title)
}

// ReadPlan reads a plan.
func ReadPlan(text string) (plan Plan) {
	_, text = syntax.CutFrontMatter(syntax.Tidy(text))
	all := syntax.Blocks(boldPhasesAsHeadings(syntax.Parse(text)))
	blocks := withoutCriteria(all)
	if i := slices.IndexFunc(blocks, isHeading); i >= 0 && blocks[i].Level() == 1 {
		plan.Title = plainTitle(blocks[i].Text)
		if name, value, _ := syntax.Label(plan.Title); strings.HasSuffix(prose.Words(name), "plan") && value != "" {
			plan.Title = value
		}
	}
	stages := numberedTasks(blocks)
	if stages == nil {
		stages = sectionsUnder(blocks, stageHeading)
	}
	steps := stagedSteps(blocks, stages)
	underSteps := slices.Concat(sectionsUnder(blocks, stepsHeading.MatchString)...)
	phaseItem := func(b syntax.Block) bool { return b.Kind == syntax.Item && stageHeading(b.Text) }
	for _, fallback := range []struct {
		among  []syntax.Block
		isStep func(syntax.Block) bool
	}{{underSteps, isNumbered}, {underSteps, syntax.Block.Listed}, {blocks, phaseItem}, {blocks, isNumbered}} {
		if steps == nil {
			steps = itemSteps(fallback.among, fallback.isStep)
		}
	}
	plan.NotCounted = notCounted(all, steps)
	for _, step := range steps {
		if !step.calledOff {
			plan.Steps = append(plan.Steps, step.Step)
		}
	}
	return plan
}

// foundStep is a step with the blocks that it stands for.
type foundStep struct {
	Step
	source    []syntax.Block
	calledOff bool
}

func isHeading(b syntax.Block) bool  { return b.Kind == syntax.Heading }
func boxed(b syntax.Block) bool      { return b.Kind == syntax.Item && syntax.Checkbox.MatchString(b.Text) }
func isNumbered(b syntax.Block) bool { return b.Ordered }

// boldPhasesAsHeadings gives the lowest rank of heading to a line such as "**Phase 2: Reports**".
func boldPhasesAsHeadings(lines []syntax.Line) []syntax.Line {
	for i, l := range lines {
		if !l.Code && strings.HasPrefix(l.Text, "**") && phaseHeading.MatchString(prose.Words(l.Text)) && boldPhase.MatchString(l.Text) {
			lines[i].Level, lines[i].Title = 6, l.Text
		}
	}
	return lines
}

var boldPhase = prose.MustCompile(`^\*\*[^*]+\*\*(?:\PL*|\s*\(.*\))$`)

// stagedSteps returns the checkboxes and the stages among blocks, in their order. No stage goes without a step: it is one
// itself, unless it holds checkboxes or further stages, or every phase is a numbered list.
func stagedSteps(blocks []syntax.Block, stages [][]syntax.Block) (steps []foundStep) {
	allNumbered := !slices.ContainsFunc(stages, func(stage []syntax.Block) bool {
		return !phaseHeading.MatchString(prose.Words(stage[0].Text)) || !slices.ContainsFunc(stage, isNumbered)
	})
	for len(blocks) > 0 {
		if len(stages) == 0 || blocks[0].Number() != stages[0][0].Number() {
			steps, blocks = append(steps, itemSteps(blocks[:1], boxed)...), blocks[1:]
			continue
		}
		stage := stages[0]
		stages, blocks = stages[1:], blocks[len(stage):]
		whole, parts := stageStep(stage), stagedSteps(stage[1:], sectionsUnder(stage[1:], stageHeading))
		if parts == nil && allNumbered {
			parts = itemSteps(stage, isNumbered)
		}
		if parts == nil || whole.calledOff {
			parts = []foundStep{whole}
		}
		for _, part := range parts {
			if whole.Checked && part.calledOff && struckOut.MatchString(part.Text) { // crossed out, with a remark after it
				part.Checked, part.calledOff = true, false
			}
			part.Checked = part.Checked || whole.Checked && markOf(part.source[0].Text) == unstated && statedStatus(part.source[1:]) == unstated
			steps = append(steps, part)
		}
	}
	return steps
}

// notCounted lists the sections that have text and no step, and the steps that were called off.
func notCounted(blocks []syntax.Block, steps []foundStep) (titles []string) {
	counted := map[int]bool{}
	for _, step := range steps {
		if step.calledOff {
			titles = append(titles, step.Text)
		}
		for _, b := range step.source {
			counted[b.Number()] = true
		}
	}
	for start := 0; start < len(blocks); {
		end := start + 1
		for end < len(blocks) && !isHeading(blocks[end]) {
			end++
		}
		section := blocks[start:end]
		start = end
		left := slices.DeleteFunc(slices.Clone(section), func(b syntax.Block) bool { return isHeading(b) || counted[b.Number()] })
		items := len(slices.DeleteFunc(slices.Clone(left), func(b syntax.Block) bool { return b.Kind != syntax.Item }))
		title := "the introduction"
		if isHeading(section[0]) {
			title = plainTitle(section[0].Text)
		}
		switch wholly := len(left) == len(section)-1 && section[0].Level() > 1; {
		case wholly && len(left) > 0:
			titles = append(titles, title)
		case items == 1:
			titles = append(titles, "1 item under "+title)
		case items > 1:
			titles = append(titles, strconv.Itoa(items)+" items under "+title)
		}
	}
	return titles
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
		if skipping == 0 && level > 0 && (criteria.MatchString(prose.Words(title)) || notSteps.MatchString(prose.Words(title))) {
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
func sectionsUnder(blocks []syntax.Block, matches func(title string) bool) (sections [][]syntax.Block) {
	for i := 0; i < len(blocks); i++ {
		b, start := blocks[i], i
		if b.Kind == syntax.Heading && matches(prose.Words(b.Text)) {
			for i+1 < len(blocks) && (blocks[i+1].Kind != syntax.Heading || blocks[i+1].Level() > b.Level()) {
				i++
			}
			sections = append(sections, blocks[start:i+1])
		}
	}
	return sections
}

func itemSteps(blocks []syntax.Block, isStep func(syntax.Block) bool) (steps []foundStep) {
	for i, b := range blocks {
		if b.Kind == syntax.Table && isStep(b) && isTaskTable(b) {
			for _, row := range rowItems(b) {
				step := newStep(row.text, row.text, blocks[i:i+1])
				step.Checked = row.status == done
				steps = append(steps, step)
			}
		}
		if b.Kind == syntax.Item && isStep(b) && b.Text != "" {
			lines := syntax.Lines(b.Text)
			end := syntax.EndOf(lines, 1, func(i int) bool { return syntax.ContinuesProse(lines, i) && lines[i].Indent() < 6 })
			steps = append(steps, newStep(syntax.JoinLines(lines[:end]), b.Text, blocks[i:i+1]))
		}
	}
	return steps
}

func stageStep(section []syntax.Block) foundStep {
	step := newStep(section[0].Text, syntax.JoinBlocks(section), section)
	own := section[1:]
	if i := slices.IndexFunc(own, func(b syntax.Block) bool { return isHeading(b) && stageHeading(b.Text) }); i >= 0 {
		own = own[:i]
	}
	step.Checked = step.Checked || statedStatus(own) == done
	return step
}

func newStep(title, body string, source []syntax.Block) foundStep {
	mark := markOf(prose.OneLine(title))
	_, text := cutBox(title)
	text = prose.OneLine(strings.ReplaceAll(text, "**", ""))
	// A plan's steps are crossed out as they get done.
	crossed := mark == struck && strings.HasPrefix(text, "~~") && strings.HasSuffix(text, "~~")
	files := prose.Map(pathsIn(body), func(path string) string { return strings.ReplaceAll(path, `\`, "/") })
	return foundStep{Step{Text: text, Checked: mark == done || crossed, Files: files}, source, mark == struck && !crossed}
}
