package handoff

import (
	"slices"
	"strconv"

	"example.com/baton/pkg/handoff/internal/prose"
)

// factList is the items of one field, each as a reader should see it.
type factList struct {
	field string
	items []string
}

// facts returns the lists of s that are not empty, in the order of a view.
// Views, recall and the count of facts all start here.
func (s *State) facts() []factList {
	all := []factList{
		{"constraints", s.Constraints},
		{"decisions", prose.Map(s.Decisions, Decision.describe)},
		{"completed", s.Completed},
		{"pending", s.Pending},
		{"next_steps", s.NextSteps},
		{"important_files", s.ImportantFiles},
		{"errors", s.Errors},
		{"risks", s.Risks},
		{"notes", prose.Map(s.Notes, Note.describe)},
		{"evidence", s.Evidence.describe()},
		{"metadata", prose.Map(slices.Concat(s.Metadata.members, s.Extra.members), member.describe)},
	}
	return slices.DeleteFunc(all, func(l factList) bool { return len(l.items) == 0 })
}

func (d Decision) describe() string {
	return d.Decision + prose.Around(" (why: ", d.Rationale, ")") + prose.Around(" [", d.By, "]")
}

func (n Note) describe() string { return prose.Around("", n.Title, ": ") + n.Text }

func (r Retirement) describe() string {
	return r.Item + " (retired" + prose.Around(" by ", r.By, "") + prose.Around(": ", r.Why, "") + ")"
}

func (m member) describe() string { return m.key + ": " + m.value }

func (e Evidence) describe() []string {
	var texts []string
	if e.Branch != "" || e.Head != "" {
		texts = append(texts, "git"+prose.Around(" branch ", e.Branch, "")+prose.Around(" at ", e.Head[:prose.RuneStart(e.Head, min(12, len(e.Head)))], ""))
	}
	for _, path := range e.Written {
		texts = append(texts, "wrote "+path)
	}
	for _, c := range e.Commands {
		texts = append(texts, "ran `"+c.Command+"`"+prose.Around(" in ", c.Cwd, "")+": exit code "+strconv.Itoa(c.ExitCode))
	}
	return texts
}
