package kvstate

import (
	"fmt"
	"slices"
)

// The rules of a [Zone].
//
// Deprecated: Only Baton's runtime needs this.
const (
	Exclusive       = "exclusive"        // only the holder of a lease writes
	AppendOnly      = "append_only"      // anyone adds, and nobody changes what is there
	CoordinatorOnly = "coordinator_only" // only the team's coordinator writes
)

// Owner is an agent or a branch, and the patterns that it owns.
//
// Deprecated: Only Baton's runtime needs this.
type Owner struct {
	Name     string
	Patterns []string
}

// Zone puts the paths of a pattern under a rule.
//
// Deprecated: Only Baton's runtime needs this.
type Zone struct {
	Path, Rule string
}

// Rules says what one agent may write. The first of these that covers a path
// decides: Zones, Siblings, Mine, Others. A path that none covers is free.
//
// Deprecated: Only Baton's runtime needs this.
type Rules struct {
	Mine          []string
	Others        []Owner // the team's other agents
	Siblings      []Owner // branches that run beside this one
	Zones         []Zone
	Coordinator   string // named in refusals
	IsCoordinator bool
}

// Check decides a write to path. The error names the owner or the rule that
// forbids it. With needsLease, the write is allowed only to the holder of a
// lease on path.
//
// Deprecated: Only Baton's runtime needs this.
func (r Rules) Check(path string, appending bool) (needsLease bool, err error) {
	reserved := covered(r.zones(CoordinatorOnly), path)
	switch {
	case r.AppendOnly(path) && appending:
		return false, nil
	case r.AppendOnly(path):
		return false, fmt.Errorf("%s is %s: add to its end, and leave what is there", path, AppendOnly)
	case reserved && !r.IsCoordinator:
		return false, fmt.Errorf("%s is %s: only %s may write it", path, CoordinatorOnly, r.Coordinator)
	case covered(r.zones(Exclusive), path):
		return true, nil
	case reserved:
		return false, nil
	}
	if err := ownedBy(r.Siblings, path); err != nil || covered(r.Mine, path) {
		return false, err
	}
	return false, ownedBy(r.Others, path)
}

// AppendOnly reports whether path lies in an append_only zone.
//
// Deprecated: Only Baton's runtime needs this.
func (r Rules) AppendOnly(path string) bool {
	return covered(r.zones(AppendOnly), path)
}

// Protected puts the rules in the form that a sandbox takes: a command may not
// write what readOnly covers, unless except covers it too. held lists the
// patterns that the agent has leased.
//
// Two lists cannot say "all but this, except that". Where the rules do, the
// exception is dropped, so a command never gets more than Check allows.
//
// Deprecated: Only Baton's runtime needs this.
func (r Rules) Protected(held []string) (readOnly, except []string) {
	closed, open := r.zones(AppendOnly), r.zones(CoordinatorOnly)
	if !r.IsCoordinator {
		closed, open = append(closed, open...), nil
	}
	strongestFirst := []struct{ deny, allow []string }{
		{closed, common(held, r.zones(Exclusive))},
		{r.zones(Exclusive), open},
		{patternsOf(r.Siblings), r.Mine},
		{patternsOf(r.Others), nil},
	}
	var allowed []string
	for _, layer := range strongestFirst {
		for _, p := range cleaned(layer.deny) {
			overruled := slices.ContainsFunc(allowed, func(a string) bool { return contains(a, p) })
			if !overruled && !slices.Contains(readOnly, p) {
				readOnly = append(readOnly, p)
			}
		}
		for _, p := range cleaned(layer.allow) {
			allowed = append(allowed, p)
			if !overlapsAny(readOnly, p) {
				except = append(except, p)
			}
		}
	}
	return readOnly, slices.DeleteFunc(except, func(p string) bool { return !overlapsAny(readOnly, p) })
}

func (r Rules) zones(rule string) []string {
	var patterns []string
	for _, z := range r.Zones {
		if z.Rule == rule {
			patterns = append(patterns, z.Path)
		}
	}
	return patterns
}

func ownedBy(owners []Owner, path string) error {
	for _, o := range owners {
		for _, p := range o.Patterns {
			if Match(p, path) {
				return fmt.Errorf("%s is owned by %s (%s)", path, o.Name, p)
			}
		}
	}
	return nil
}

func patternsOf(owners []Owner) []string {
	var patterns []string
	for _, o := range owners {
		patterns = append(patterns, o.Patterns...)
	}
	return patterns
}

func covered(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Match(p, path) })
}

func overlapsAny(patterns []string, pattern string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return Overlap(p, pattern) })
}

// common returns the patterns of either list that lie within one of the other.
func common(left, right []string) []string {
	var within []string
	for _, a := range left {
		for _, b := range right {
			if contains(a, b) {
				within = append(within, b)
			} else if contains(b, a) {
				within = append(within, a)
			}
		}
	}
	return within
}

// cleaned leaves out malformed patterns, which cover nothing.
func cleaned(patterns []string) []string {
	var clean []string
	for _, p := range patterns {
		if p, err := CleanPattern(p); err == nil {
			clean = append(clean, p)
		}
	}
	return clean
}
