package handoff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown"
	"example.com/baton/pkg/handoff/internal/prose"
)

// CheckOptions lets [Check] look beyond the state.
type CheckOptions struct {
	// Exists reports whether a path is in the workspace. If nil, files are not checked.
	Exists func(path string) bool
}

// Assessment says how well a state serves its receiver.
type Assessment struct {
	Score    int       `json:"score"` // 100 less the findings' points, and at least 0
	Findings []Finding `json:"findings"`
}

// Finding is one thing that the receiver will miss.
type Finding struct {
	Field   string `json:"field"`   // its JSON name
	Message string `json:"message"` // what is wrong, and why that matters
	Points  int    `json:"points"`  // what it takes off the score
}

// Check validates s and scores it. An invalid state scores 0.
func Check(s State, o CheckOptions) Assessment {
	a := Assessment{Score: 100, Findings: []Finding{}}
	add := func(field string, points int, message string) {
		a.Findings = append(a.Findings, Finding{field, message, points})
		a.Score = max(a.Score-points, 0)
	}
	// addEach charges for each subject, up to most for all of them.
	addEach := func(field string, each, most int, format string, subjects []string) {
		for _, subject := range subjects {
			add(field, min(each, most), fmt.Sprintf(format, prose.Shorten(subject, compressedItem)))
			most -= min(each, most)
		}
	}
	for _, field := range s.Missing([]string{"task", "from_agent", "to_agent"}) {
		add(field, 100, field+" is blank, so the state is not valid")
	}
	if !s.has("summary") {
		add("summary", 25, "no summary: the receiver must work out for itself what exists")
	}
	if !s.has("next_steps") {
		add("next_steps", 25, "no next action: the receiver does not know where to start")
	}
	if !s.has("decisions") {
		add("decisions", 20, "no decisions: the receiver may reopen questions that are settled")
	}
	var unexplained, absent []string
	for _, d := range s.Decisions {
		if !prose.Blank(d.Decision) && prose.Blank(d.Rationale) {
			unexplained = append(unexplained, d.Decision)
		}
	}
	addEach("decisions", 5, 15, "the decision %q has no rationale: the receiver cannot tell when it stops holding", unexplained)
	for _, path := range s.ImportantFiles {
		if o.Exists != nil && !prose.Blank(path) && !strings.Contains(path, "://") && !strings.Contains(path, "*") &&
			!o.Exists(path) && !o.Exists(strings.ReplaceAll(markdown.BarePath(path), `\`, "/")) {
			absent = append(absent, path)
		}
	}
	addEach("important_files", 10, 30, "the file %q does not exist: the receiver will look for it in vain", absent)
	const unruled = "the shared path %q has no rule: two agents may overwrite each other's work"
	var unruledInNotes []string
	for _, n := range s.Notes {
		unruledInNotes = append(unruledInNotes, markdown.UnruledPaths(n.Title, n.Text)...)
	}
	addEach("notes", 10, 20, unruled, unruledInNotes)
	addEach("metadata", 10, 20, unruled, unruledInData(s.Metadata.merged(s.Extra.members)))
	return a
}

// unruledInData reads conflict_zones and agents as a coordination file has them. It
// returns the zones without a rule, and the paths that two agents own outside any zone.
func unruledInData(data Object) (paths []string) {
	var zones []json.RawMessage
	var agents []struct{ Owns []string }
	// Metadata is open, so values of another shape are not faults.
	raw, _ := data.Get("conflict_zones")
	_ = json.Unmarshal(raw, &zones)
	raw, _ = data.Get("agents")
	_ = json.Unmarshal(raw, &agents)

	folder := func(pattern string) string { return strings.TrimRight(pattern, "/*") + "/" }
	var zoned []string
	for _, raw := range zones {
		var zone struct{ Path, Rule string }
		if json.Unmarshal(raw, &zone) != nil {
			_ = json.Unmarshal(raw, &zone.Path)
		}
		zoned = append(zoned, folder(zone.Path))
		if markdown.IsNoRule(zone.Rule) {
			paths = append(paths, zone.Path)
		}
	}
	owners := map[string][]int{}
	for i, agent := range agents {
		for _, pattern := range agent.Owns {
			owners[folder(pattern)] = append(owners[folder(pattern)], i)
		}
	}
	inZone := identities(zoned, identity)
	for i, agent := range agents {
		for _, pattern := range agent.Owns {
			shared, ruled, above := false, false, ""
			for segment := range strings.SplitAfterSeq(folder(pattern), "/") {
				above += segment
				shared = shared || slices.ContainsFunc(owners[above], func(owner int) bool { return owner != i })
				ruled = ruled || inZone[above]
			}
			if shared && !ruled {
				paths = append(paths, pattern)
			}
		}
	}
	return prose.Distinct(paths)
}
