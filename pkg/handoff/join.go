package handoff

import (
	"maps"
	"slices"
)

// Join returns s with what each parallel branch, started from s, added to it.
// The task, summary and phase stay those of s. An item that a branch retired is
// gone, although the other branches still hold it. Where two branches set one
// metadata key, the later argument wins.
func (s State) Join(branches ...State) State {
	joined := s
	for _, b := range branches {
		for _, r := range except(b.Retired, joined.Retired, Retirement.identity) {
			joined.Retired = append(slices.Clip(joined.Retired), r)
			same := func(item string) bool { return equalWords(item, r.Item) }
			if !b.holds(same) { // the branch may have added it again
				joined.remove(same)
			}
		}
	}
	var completed []string
	for _, b := range branches {
		u := Update{
			Completed:      except(b.Completed, s.Completed, identity),
			Constraints:    except(b.Constraints, s.Constraints, identity),
			ImportantFiles: except(b.ImportantFiles, s.ImportantFiles, identity),
			Errors:         except(b.Errors, s.Errors, identity),
			Risks:          except(b.Risks, s.Risks, identity),
			Notes:          except(b.Notes, s.Notes, Note.identity),
			Decisions:      except(b.Decisions, s.Decisions, func(d Decision) string { return d.Decision + "\x00" + d.Rationale }),
			Metadata:       Object{except(b.Metadata.members, s.Metadata.members, func(m member) string { return m.key + "\x00" + m.value })},
		}
		joined.add(u, b.From)
		completed = append(completed, u.Completed...)
		joined.Pending = appendNew(joined.Pending, except(b.Pending, s.Pending, identity), identity)
		joined.NextSteps = appendNew(joined.NextSteps, except(b.NextSteps, s.NextSteps, identity), identity)
		joined.Evidence = joined.Evidence.join(s.Evidence, b.Evidence)
	}
	joined.closeCompleted(completed)
	return joined
}

func (r Retirement) identity() string { return r.Item + "\x00" + r.Why + "\x00" + r.By }

// join adds what branch saw since base.
func (e Evidence) join(base, branch Evidence) Evidence {
	e.Written = appendNew(e.Written, branch.Written, identity)
	e.Commands = slices.Concat(e.Commands, commandsSince(base.Commands, branch.Commands))
	files := maps.Clone(e.Files)
	for path, hash := range branch.Files {
		if old, known := base.Files[path]; !known || old != hash {
			if files == nil {
				files = map[string]string{}
			}
			files[path] = hash
		}
	}
	e.Files = files
	return e
}

// commandsSince returns the commands that branch ran after base. It may have dropped its oldest ones.
func commandsSince(base, branch []Command) []Command {
	for n := min(len(base), len(branch)); n > 0; n-- {
		if slices.Equal(base[len(base)-n:], branch[:n]) {
			return branch[n:]
		}
	}
	return branch
}
