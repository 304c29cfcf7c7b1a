package handoff

import (
	"fmt"
	"strings"
)

// Protocol says which fields a view shows, and in what style.
type Protocol string

// The protocols. The empty Protocol means HybridState.
const (
	Natural     Protocol = "natural"      // everything, as prose
	Compressed  Protocol = "compressed"   // terse, each item capped
	HybridMin   Protocol = "hybrid_min"   // task, summary and next steps
	HybridState Protocol = "hybrid_state" // everything, in sections
)

// Level says how much a view shows.
type Level string

// The levels, richest first. The empty Level means Full.
const (
	Full      Level = "full"      // no limit
	Standard  Level = "standard"  // state, decisions and next actions
	Minimal   Level = "minimal"   // state, the next action and the key constraint
	Emergency Level = "emergency" // continue task T from step X of plan Y
)

// Tokens returns the budget of the level, or 0 if it has none.
func (l Level) Tokens() int {
	switch l {
	case Standard:
		return 2000
	case Minimal:
		return 500
	case Emergency:
		return 100
	}
	return 0
}

// ParseProtocol reads a protocol's name in any letter case. Empty gives [HybridState].
func ParseProtocol(name string) (Protocol, error) {
	return parseName("protocol", name, HybridState, Natural, Compressed, HybridMin)
}

// ParseLevel reads a level's name in any letter case. Empty gives [Full].
func ParseLevel(name string) (Level, error) {
	return parseName("level", name, Full, Standard, Minimal, Emergency)
}

// parseName finds name among the choices, of which the first is the default.
func parseName[T ~string](kind, name string, choices ...T) (T, error) {
	clean := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
	var names []string
	for _, choice := range choices {
		if clean == "" || clean == string(choice) {
			return choice, nil
		}
		names = append(names, string(choice))
	}
	return "", fmt.Errorf("unknown %s %q: use one of %s", kind, name, strings.Join(names, ", "))
}
