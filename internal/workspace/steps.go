package workspace

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/handoff"
)

// Status is how far a step has come.
type Status string

// A step is Unknown when the signs are too weak, or disagree.
const (
	Done    Status = "done"
	Open    Status = "open"
	Unknown Status = "unknown"
)

// Step is one step of a plan or a handoff, with what the workspace shows of it.
type Step struct {
	Text    string     `json:"text"`
	Checked bool       `json:"checked"`
	Status  Status     `json:"status"`
	Why     string     `json:"why"`
	Files   []StepFile `json:"files"`
}

// StepFile is a path that a step names.
type StepFile struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

// tracking is what it means that a step is not ticked.
type tracking int

const (
	untracked tracking = iota // nobody has ticked anything, so nothing
	byTicks                   // other steps are ticked, but ticks lag behind work
	byHandoff                 // its writer knew that it was open
)

func trackingOf(plan handoff.Plan) tracking {
	if slices.ContainsFunc(plan.Steps, func(s handoff.PlanStep) bool { return s.Checked }) {
		return byTicks
	}
	return untracked
}

// A commit's subject seldom repeats a step's "Task 2:" or "M3.".
var stepNumber = regexp.MustCompile(`^\pL* ?\d+(\.\d+)* ?[:.)—–-] `)

// assess compares a step with the files, and with the commits that could have done it.
func (f folder) assess(planned handoff.PlanStep, t tracking, commits history) Step {
	step := Step{Text: planned.Text, Checked: planned.Checked, Files: []StepFile{}}
	var s signs
	for _, path := range planned.Files {
		name, inside := f.local(path)
		exists := inside && f.exists(name)
		step.Files = append(step.Files, StepFile{path, exists})
		if exists {
			s.present = append(s.present, name)
		} else if inside {
			s.missing = append(s.missing, name)
		}
	}
	s.touched = commits.touching(s.present...)
	if text := words(stepNumber.ReplaceAllString(planned.Text, "")); len(strings.Fields(text)) > 1 { // one word matches too many subjects
		s.named = slices.DeleteFunc(slices.Clone(commits), func(c gitrepo.Commit) bool { return !strings.Contains(words(c.Subject), text) })
	}
	step.Status, step.Why = s.judge(planned.Checked, t)
	return step
}

// signs are what the workspace shows of one step.
type signs struct {
	present, missing []string
	touched          history // commits that changed its files
	named            history // commits whose subject has its words
}

var unfinished = regexp.MustCompile(`(?i)\b(revert|undo|wip|start|begin|draft|partial|stub|scaffold|todo)`)

// judge leans to Unknown: a step wrongly called done is never looked at again.
func (s signs) judge(ticked bool, t tracking) (Status, string) {
	missing := "missing: " + strings.Join(s.missing, ", ")
	switch {
	case ticked && len(s.missing) > 0:
		return Unknown, "marked done, but " + missing
	case ticked:
		return Done, "marked done"
	case len(s.missing) > 0:
		return Open, missing
	case len(s.named) > 0:
		last := s.named[0]
		if t == untracked && anyWithin(last.Files, s.present...) && !unfinished.MatchString(last.Subject) {
			return Done, "its files were committed as " + commitLine(last)
		}
		return Unknown, "not marked done, but named by commit " + commitLine(last)
	case t == byHandoff && len(s.touched) > 0:
		return Unknown, "its files have changed since the handoff, last in " + commitLine(s.touched[0])
	case t == byHandoff, t == byTicks && len(s.present) == 0:
		return Open, "not marked done"
	case len(s.present) > 0:
		return Unknown, "its files exist, which does not show that it is finished"
	}
	return Unknown, "it names no file to check"
}

// words returns text's words in lower case, each between spaces.
func words(text string) string {
	list := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(list, " ") + " "
}
