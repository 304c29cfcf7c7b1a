package handoff

import (
	"regexp"
	"slices"
	"strings"
)

// Plan is the list of steps in a plan document.
type Plan struct {
	Title string     `json:"title"`
	Steps []PlanStep `json:"steps"`
}

// PlanStep is one step of a plan.
type PlanStep struct {
	Text    string   `json:"text"`
	Checked bool     `json:"checked"` // the plan marks it as done
	Files   []string `json:"files"`   // the paths that it names, with forward slashes
}

var (
	taskHeading  = regexp.MustCompile(`^(?:x )?(?:task|step) [a-z]?\d`)
	phaseHeading = regexp.MustCompile(`^(?:x )?(?:phase|stage|milestone) (?:[a-z]?\d|[ivx]+\b)`)
	stepsHeading = regexp.MustCompile(`\b(?:steps|tasks|to ?do|plan|implementation|changes)$`)
	notSteps     = regexp.MustCompile(`^(?:\d+ )*(?:(?:\w+ )?(?:success|acceptance|exit|completion) criteria|definition of done|done when|non goals|out of scope|what were not doing|risks|open questions)\b`)
	doneSuffix   = regexp.MustCompile(`(?i)(?:[(\[—–]|\s-)\s*(?:done|completed?)[)\]]?\s*$|^~~.*~~$`)
)

// ParsePlan reads a plan in Markdown. Its steps are the first of these that it
// has: top-level checkboxes; "Task N" or "Step N" headings; numbered items under
// "Phase N" headings; those headings themselves; the items under a heading such
// as "Steps"; any numbered items. Success criteria and code are never steps.
// A plan in prose has none.
func ParsePlan(data []byte) (Plan, error) {
	text, err := decodeDocument(data)
	if err != nil {
		return Plan{}, err
	}
	_, text = cutFrontMatter(tidy(text))
	blocks := withoutCriteria(splitBlocks(markHeadings(scanLines(text))))
	var plan Plan
	if i := slices.IndexFunc(blocks, func(b block) bool { return b.kind == headingBlock }); i >= 0 && blocks[i].lines[0].level == 1 {
		plan.Title = plainTitle(blocks[i].text)
		if name, value, _ := label(plan.Title); strings.HasSuffix(words(name), "plan") && value != "" {
			plan.Title = value
		}
	}
	boxed := func(b block) bool { return checkbox.MatchString(b.text) }
	numbered := func(b block) bool { return b.numbered }
	for _, find := range []func() []PlanStep{
		func() []PlanStep { return itemSteps(blocks, boxed) },
		func() []PlanStep { return headingSteps(blocks, taskHeading) },
		func() []PlanStep { return itemSteps(slices.Concat(under(blocks, phaseHeading)...), numbered) },
		func() []PlanStep { return headingSteps(blocks, phaseHeading) },
		func() []PlanStep { return itemSteps(slices.Concat(under(blocks, stepsHeading)...), numbered) },
		func() []PlanStep { return itemSteps(slices.Concat(under(blocks, stepsHeading)...), block.listed) },
		func() []PlanStep { return itemSteps(blocks, numbered) },
	} {
		if plan.Steps = find(); plan.Steps != nil {
			break
		}
	}
	return plan, nil
}

// withoutCriteria drops the sections, and the lists after a label, that say when work is done.
func withoutCriteria(blocks []block) (kept []block) {
	skipping := 0 // the level of the section that is being dropped
	for _, b := range blocks {
		level, title := b.lines[0].level, b.text
		if b.kind == proseBlock {
			title, _, _ = label(b.lines[len(b.lines)-1].text)
			level = labelLevel
		}
		if level > 0 && level <= skipping {
			skipping = 0
		}
		if skipping == 0 && level > 0 && notSteps.MatchString(words(title)) {
			if skipping = level; b.kind == proseBlock {
				kept = append(kept, b)
			}
		}
		if skipping == 0 {
			kept = append(kept, b)
		}
	}
	return kept
}

// under returns each section whose heading matches, with the heading first.
func under(blocks []block, heading *regexp.Regexp) (sections [][]block) {
	for i := 0; i < len(blocks); i++ {
		if b, start := blocks[i], i; b.kind == headingBlock && heading.MatchString(words(b.text)) {
			for i+1 < len(blocks) && (blocks[i+1].kind != headingBlock || blocks[i+1].lines[0].level > b.lines[0].level) {
				i++
			}
			sections = append(sections, blocks[start:i+1])
		}
	}
	return sections
}

func itemSteps(blocks []block, isStep func(block) bool) (steps []PlanStep) {
	for _, b := range blocks {
		if b.kind == itemBlock && isStep(b) && b.text != "" {
			lines := scanLines(b.text)
			end := endOf(lines, 1, func(i int) bool { return continuesProse(lines, i) && lines[i].indent() < 6 })
			steps = append(steps, newStep(joinLines(lines[:end]), b.text))
		}
	}
	return steps
}

func headingSteps(blocks []block, heading *regexp.Regexp) (steps []PlanStep) {
	for _, section := range under(blocks, heading) {
		step := newStep(section[0].text, joinBlocks(section))
		step.Checked = step.Checked || slices.ContainsFunc(section[1:], func(b block) bool {
			name, value, _ := label(strings.SplitN(b.text, "\n", 2)[0])
			return words(name) == "status" && statusOf(value) == done
		})
		steps = append(steps, step)
	}
	return steps
}

func newStep(title, body string) PlanStep {
	box, text := cutBox(title)
	text = oneLine(strings.ReplaceAll(text, "**", ""))
	checked := box == done || box == unstated && (strings.ContainsAny(text, doneMarks) || doneSuffix.MatchString(text))
	files := describeAll(pathsIn(body), func(path string) string { return strings.ReplaceAll(path, `\`, "/") })
	return PlanStep{Text: text, Checked: checked, Files: files}
}
