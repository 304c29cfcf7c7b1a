package run

import (
	"fmt"
	"slices"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/team"
)

// ownershipOf returns who may write what in a team, with a run's own zones on top.
func ownershipOf(t team.Team, extra []events.Zone) events.Ownership {
	o := events.Ownership{Coordinator: t.Coordinator, Zones: append(Zones(t.ConflictZones), extra...)}
	for _, a := range t.Agents {
		if len(a.Owns) > 0 {
			o.Owners = append(o.Owners, events.Owner{Name: a.Name, Owns: a.Owns})
		}
	}
	return o
}

// Zones returns conflict zones as events hold them.
func Zones(zones []team.Zone) []events.Zone {
	var list []events.Zone
	for _, z := range zones {
		list = append(list, events.Zone{Path: z.Path, Rule: z.Rule, Words: z.Words})
	}
	return list
}

// Ownership returns who may write what in b's run.
func (r Rules) Ownership(b *Branch) events.Ownership { return ownershipOf(r.Team, b.Progress.Zones) }

// Owns returns the paths that a turn leases before it starts: the branch's if it has any, else the agent's.
func (r Rules) Owns(b *Branch) []string {
	if owns := b.Progress.Scope.Owns; len(owns) > 0 {
		return owns
	}
	return r.Agent.Owns
}

// PathRules returns the rules for the writes of one agent on a branch with that scope.
func PathRules(o events.Ownership, scope events.Scope, agent string) kvstate.Rules {
	rules := kvstate.Rules{Coordinator: o.Coordinator, IsCoordinator: agent == o.Coordinator, Mine: slices.Clone(scope.Owns)}
	for _, owner := range o.Owners {
		if owner.Name == agent {
			rules.Mine = append(rules.Mine, owner.Owns...)
		} else {
			rules.Others = append(rules.Others, kvstate.Owner{Name: owner.Name, Patterns: owner.Owns})
		}
	}
	for _, s := range scope.Siblings {
		rules.Siblings = append(rules.Siblings, kvstate.Owner{Name: s.Name, Patterns: s.Owns})
	}
	for _, z := range o.Zones {
		rules.Zones = append(rules.Zones, kvstate.Zone{Path: z.Path, Rule: z.Rule})
	}
	return rules
}

// overlapping returns a pattern of a and one of b that can match the same path.
func overlapping(a, b []string) (string, string, bool) {
	for _, x := range a {
		for _, y := range b {
			if kvstate.Overlap(x, y) {
				return x, y, true
			}
		}
	}
	return "", "", false
}

// MayClaim returns an error if a pattern reaches into what another agent or branch owns.
func MayClaim(rules kvstate.Rules, pattern string) error {
	within := func(outer string) bool { return kvstate.Match(outer, pattern) }
	if slices.ContainsFunc(rules.Zones, func(z kvstate.Zone) bool { return z.Rule == kvstate.Exclusive && within(z.Path) }) {
		return nil
	}
	owners := rules.Siblings
	if !slices.ContainsFunc(rules.Mine, within) {
		owners = slices.Concat(owners, rules.Others)
	}
	for _, o := range owners {
		if _, theirs, ok := overlapping([]string{pattern}, o.Patterns); ok {
			return fmt.Errorf("%s overlaps %s, which %s owns", pattern, theirs, o.Name)
		}
	}
	return nil
}
