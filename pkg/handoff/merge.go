package handoff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// Merge returns s with the update that the agent named by made.
//
// Summary, phase, reason, plan, next steps and pending are replaced when given,
// metadata is merged by key, and the other lists grow without repeats. An item
// that is completed leaves pending and next steps. To and Failed are ignored.
//
// The first fixed constraints came with the task. Retiring one of those, or an
// item that s never held, is an error, and then s is returned as it was.
func (s State) Merge(u Update, by string, fixed int) (State, error) {
	next := s
	var faults []error
	for _, r := range u.Retire {
		r.By = by
		if err := next.retire(r, s.Constraints[:max(0, min(fixed, len(s.Constraints)))]); err != nil {
			faults = append(faults, err)
		}
	}
	if faults != nil {
		return s, errors.Join(faults...)
	}
	replaceIfGiven(&next.Summary, u.Summary)
	replaceIfGiven(&next.Phase, u.Phase)
	replaceIfGiven(&next.Reason, u.Reason)
	replaceIfGiven(&next.Plan, u.Plan)
	if u.NextSteps != nil {
		next.NextSteps = prose.Distinct(u.NextSteps)
	}
	if u.Pending != nil {
		next.Pending = prose.Distinct(u.Pending)
	}
	next.add(u, by)
	return next, nil
}

// add applies the fields of an update that add to a state, as opposed to replacing.
func (s *State) add(u Update, by string) {
	s.Completed = appendNew(s.Completed, u.Completed, identity)
	s.closeCompleted(u.Completed)
	s.Constraints = appendNew(s.Constraints, u.Constraints, identity)
	s.ImportantFiles = appendNew(s.ImportantFiles, u.ImportantFiles, identity)
	s.Errors = appendNew(s.Errors, u.Errors, identity)
	s.Risks = appendNew(s.Risks, u.Risks, identity)
	s.Notes = appendNew(s.Notes, u.Notes, Note.identity)
	s.Decisions = appendDecisions(s.Decisions, u.Decisions, by)
	s.Metadata = s.Metadata.merged(u.Metadata.members)
}

// closeCompleted takes completed items off the open work. A model seldom repeats an item to the letter.
func (s *State) closeCompleted(completed []string) {
	gist := func(item string) string { return strings.ToLower(strings.TrimSuffix(prose.OneLine(item), ".")) }
	s.Pending = except(s.Pending, completed, gist)
	s.NextSteps = except(s.NextSteps, completed, gist)
}

func (s *State) retire(r Retirement, fixed []string) error {
	// The exact words win; failing those, a model may have changed case or spacing.
	exact := func(item string) bool { return identity(item) == identity(r.Item) }
	loose := func(item string) bool { return equalWords(item, r.Item) }
	match := exact
	if !s.holds(exact) {
		match = loose
	}
	switch {
	case prose.Blank(r.Item):
		return errors.New("retire needs the text of an item")
	case slices.ContainsFunc(fixed, match):
		return fmt.Errorf("cannot retire %q: this constraint came with the task", r.Item)
	case s.holds(match):
		s.remove(match)
		s.Retired = append(slices.Clip(s.Retired), r)
	case !slices.ContainsFunc(s.Retired, func(old Retirement) bool { return loose(old.Item) }):
		return fmt.Errorf("cannot retire %q: the state has no such item; give its exact text", r.Item)
	}
	return nil
}

// holds reports whether an item matches. It removes from a copy of s only.
func (s State) holds(match func(string) bool) bool { return s.remove(match) > 0 }

// remove drops the items that match, and returns how many there were.
func (s *State) remove(match func(string) bool) (removed int) {
	for _, list := range s.lists() {
		removed += drop(list, match)
	}
	removed += drop(&s.Decisions, func(d Decision) bool { return match(d.Decision) })
	return removed + drop(&s.Notes, func(n Note) bool { return match(n.Title) || match(n.Text) })
}

func replaceIfGiven(field *string, given string) {
	if !prose.Blank(given) {
		*field = given
	}
}

// identity is what makes two items the same. It is empty for a blank item.
func identity(item string) string { return strings.TrimSpace(item) }

func (n Note) identity() string {
	if title := identity(n.Title); title != "" {
		return title + "\x00" + identity(n.Text)
	}
	return identity(n.Text)
}

// appendNew returns list with those of more that are neither blank nor repeats.
func appendNew[T any](list, more []T, id func(T) string) []T {
	if len(more) == 0 {
		return list
	}
	seen := identities(list, id)
	list = slices.Clip(list)
	for _, item := range more {
		if key := id(item); key != "" && !seen[key] {
			seen[key] = true
			list = append(list, item)
		}
	}
	return slices.Clip(list)
}

// appendDecisions is appendNew, except that a new rationale for a known decision is added to it.
func appendDecisions(list, more []Decision, by string) []Decision {
	if len(more) == 0 {
		return list
	}
	list = append(make([]Decision, 0, len(list)+len(more)), list...)
	places := make(map[string]int, cap(list))
	for i, d := range list {
		places[identity(d.Decision)] = i
	}
	for _, d := range more {
		i, known := places[identity(d.Decision)]
		switch {
		case prose.Blank(d.Decision) && prose.Blank(d.Rationale) && d.unknown == "":
		case !known || prose.Blank(d.Decision) && !slices.Contains(list, d):
			if d.By == "" {
				d.By = by
			}
			places[identity(d.Decision)] = len(list)
			list = append(list, d)
		case prose.Blank(list[i].Rationale):
			list[i].Rationale = d.Rationale
		case !strings.Contains(list[i].Rationale, identity(d.Rationale)):
			list[i].Rationale += "; " + d.Rationale
		}
	}
	return slices.Clip(list)
}

// except returns list without the items that are in unwanted.
func except[T any](list, unwanted []T, id func(T) string) []T {
	if len(list) > 0 && len(unwanted) > 0 {
		ids := identities(unwanted, id)
		drop(&list, func(item T) bool { return ids[id(item)] })
	}
	return list
}

func identities[T any](list []T, id func(T) string) map[string]bool {
	ids := make(map[string]bool, len(list))
	for _, item := range list {
		ids[id(item)] = true
	}
	return ids
}

// drop points list at a copy without the matching items, and counts them.
func drop[T any](list *[]T, match func(T) bool) int {
	before := len(*list)
	if slices.ContainsFunc(*list, match) {
		*list = slices.Clip(slices.DeleteFunc(slices.Clone(*list), match))
		if len(*list) == 0 {
			*list = nil
		}
	}
	return before - len(*list)
}

func equalWords(a, b string) bool { return strings.EqualFold(prose.OneLine(a), prose.OneLine(b)) }
