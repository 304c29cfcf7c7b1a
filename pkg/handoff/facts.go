package handoff

import (
	"slices"
	"strconv"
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
		{"decisions", describeAll(s.Decisions, Decision.describe)},
		{"completed", s.Completed},
		{"pending", s.Pending},
		{"next_steps", s.NextSteps},
		{"important_files", s.ImportantFiles},
		{"errors", s.Errors},
		{"risks", s.Risks},
		{"notes", describeAll(s.Notes, Note.describe)},
		{"evidence", s.Evidence.describe()},
		{"metadata", describeAll(slices.Concat(s.Metadata.members, s.Extra.members), member.describe)},
	}
	return slices.DeleteFunc(all, func(l factList) bool { return len(l.items) == 0 })
}

func describeAll[T any](list []T, describe func(T) string) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = describe(item)
	}
	return texts
}

func (d Decision) describe() string {
	return d.Decision + around(" (why: ", d.Rationale, ")") + around(" [", d.By, "]")
}

func (n Note) describe() string { return around("", n.Title, ": ") + n.Text }

func (r Retirement) describe() string {
	return r.Item + " (retired" + around(" by ", r.By, "") + around(": ", r.Why, "") + ")"
}

func (m member) describe() string { return m.key + ": " + m.value }

func (e Evidence) describe() []string {
	var texts []string
	if e.Branch != "" || e.Head != "" {
		texts = append(texts, "git"+around(" branch ", e.Branch, "")+around(" at ", e.Head[:runeStart(e.Head, min(12, len(e.Head)))], ""))
	}
	for _, path := range e.Written {
		texts = append(texts, "wrote "+path)
	}
	for _, c := range e.Commands {
		texts = append(texts, "ran `"+c.Command+"`"+around(" in ", c.Cwd, "")+": exit code "+strconv.Itoa(c.ExitCode))
	}
	return texts
}

// around returns text between before and after, or nothing if text is empty.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}
