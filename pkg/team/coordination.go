package team

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff"
)

// Coordination is a parallel campaign: one task, split among agents.
type Coordination struct {
	Task          string         `json:"task"`
	Agents        []Assignment   `json:"agents"`
	SharedState   handoff.Object `json:"shared_state,omitzero"`
	ConflictZones []Zone         `json:"conflict_zones,omitempty"`
}

// Assignment is one agent's part of a campaign.
type Assignment struct {
	ID     string   `json:"id"` // an agent of the team, or any other label
	Scope  string   `json:"scope,omitempty"`
	Owns   []string `json:"owns,omitempty"`
	Status string   `json:"status,omitempty"`
}

// Completed reports whether the part needs no more work.
func (a Assignment) Completed() bool {
	return slices.Contains([]string{"completed", "complete", "done", "finished"}, word(a.Status))
}

// ParseCoordination reads a coordination file, with or without its outer
// "coordination" key. A zone whose rule is in free words becomes [Exclusive],
// and keeps the words.
func ParseCoordination(data []byte) (Coordination, error) {
	root, err := parseYAML(data)
	if err != nil {
		return Coordination{}, err
	}
	if root.kind != mapping {
		return Coordination{}, fmt.Errorf("line %d: a coordination file has keys with values, starting with coordination", root.line)
	}
	if !slices.ContainsFunc(root.children, isOuterKey) {
		root = &node{kind: mapping, children: []child{{"coordination", root.line, root}}}
	}
	var file struct {
		Coordination Coordination `json:"coordination"`
	}
	f := decode(root, "", &file)
	c := f.coordination("coordination", file.Coordination)
	if err := f.err(); err != nil {
		return Coordination{}, err
	}
	return c, nil
}

func isOuterKey(c child) bool {
	_, near := nearest(word(c.key), []string{"coordination"})
	return near
}

func (f *faults) coordination(at place, c Coordination) Coordination {
	c.Task = f.filled(at.key("task"), c.Task)
	if len(c.Agents) == 0 {
		f.add(at.key("agents"), "a campaign needs at least one agent")
	}
	seen := map[string]bool{}
	c.Agents = each(at.key("agents"), c.Agents, func(at place, a Assignment) Assignment {
		if a.ID = f.filled(at.key("id"), a.ID); seen[lower(a.ID)] {
			f.add(at.key("id"), "there is already an entry %.80q", a.ID)
		}
		seen[lower(a.ID)] = true
		a.Scope, a.Status = strings.TrimSpace(a.Scope), word(a.Status)
		a.Owns = distinct(each(at.key("owns"), a.Owns, f.pattern))
		return a
	})
	c.ConflictZones = each(at.key("conflict_zones"), c.ConflictZones, func(at place, z Zone) Zone {
		rule := f.filled(at.key("rule"), z.Rule)
		if !slices.ContainsFunc(choices["rule"], func(known string) bool { return sameWord(known, rule) }) {
			z.Rule, z.Words = Exclusive, rule
		}
		return f.zone(at, z)
	})
	return c
}

// YAML writes c in the form that [ParseCoordination] reads.
func (c Coordination) YAML() ([]byte, error) {
	var out bytes.Buffer
	entry := func(prefix, text string) {
		if text != "" {
			fmt.Fprintf(&out, "%s: %s\n", prefix, yamlText(text))
		}
	}
	out.WriteString("coordination:\n")
	fmt.Fprintf(&out, "  task: %s\n  agents:\n", yamlText(c.Task))
	for _, a := range c.Agents {
		fmt.Fprintf(&out, "    - id: %s\n", yamlText(a.ID))
		entry("      scope", a.Scope)
		if len(a.Owns) > 0 {
			owns := each("", a.Owns, func(_ place, pattern string) string { return yamlText(pattern) })
			fmt.Fprintf(&out, "      owns: [%s]\n", strings.Join(owns, ", "))
		}
		entry("      status", a.Status)
	}
	if c.SharedState.Len() > 0 {
		out.WriteString("  shared_state:\n")
	}
	for key, value := range c.SharedState.All() {
		flow, err := yamlValue(value)
		if err != nil {
			return nil, fmt.Errorf("shared state %q: %w", key, err)
		}
		fmt.Fprintf(&out, "    %s: %s\n", yamlText(key), flow)
	}
	if len(c.ConflictZones) > 0 {
		out.WriteString("  conflict_zones:\n")
	}
	for _, z := range c.ConflictZones {
		fmt.Fprintf(&out, "    - path: %s\n", yamlText(z.Path))
		entry("      rule", cmp.Or(z.Words, z.Rule))
	}
	return out.Bytes(), nil
}
