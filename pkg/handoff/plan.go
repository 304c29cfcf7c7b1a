package handoff

import (
	"example.com/baton/pkg/handoff/internal/markdown"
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
	title, steps := markdown.ReadPlan(text)
	plan := Plan{Title: title}
	for _, step := range steps {
		plan.Steps = append(plan.Steps, PlanStep(step))
	}
	return plan, nil
}
