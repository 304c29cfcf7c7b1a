package handoff

import (
	"example.com/baton/pkg/handoff/internal/markdown"
)

// Plan is the list of steps in a plan document.
type Plan struct {
	Title string     `json:"title"`
	Steps []PlanStep `json:"steps"`
	// NotCounted names the sections and items that gave no step, for a person to look over.
	NotCounted []string `json:"not_counted,omitempty"`
}

// PlanStep is one step of a plan.
type PlanStep struct {
	Text    string   `json:"text"`
	Checked bool     `json:"checked"` // the plan marks it as done
	Files   []string `json:"files"`   // the paths that it names, with forward slashes
}

// ParsePlan reads a plan in Markdown. Its steps are its top-level checkboxes and its
// "Phase N", "Task N" or "Step N" headings. Such a heading gives way to the checkboxes
// or tasks under it, and phases to their numbered items if all have some. A plan with
// none of these has the items under a heading such as "Steps", or else any numbered
// items. Success criteria and code are never steps. A plan in prose has none.
func ParsePlan(data []byte) (Plan, error) {
	text, err := decodeDocument(data)
	if err != nil {
		return Plan{}, err
	}
	read := markdown.ReadPlan(text)
	plan := Plan{Title: read.Title, NotCounted: read.NotCounted}
	for _, step := range read.Steps {
		plan.Steps = append(plan.Steps, PlanStep(step))
	}
	return plan, nil
}
