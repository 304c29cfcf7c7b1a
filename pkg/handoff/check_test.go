package handoff

import (
	"slices"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	exists := CheckOptions{Exists: func(path string) bool { return path == "export.go" }}
	for _, c := range []struct {
		change   func(*State)
		score    int
		findings []string
	}{
		{func(*State) {}, 100, nil},
		{func(s *State) { s.To = "" }, 0, []string{"to_agent is blank"}},
		{func(s *State) { s.Summary, s.NextSteps, s.Decisions = "", nil, nil }, 30, []string{"no summary", "no next action", "no decisions"}},
		{func(s *State) { s.Decisions[1].Rationale = "" }, 95, []string{`"Stream the rows" has no rationale`}},
		{func(s *State) { s.ImportantFiles = []string{"export.go:12", "gone.go"} }, 90, []string{`"gone.go" does not exist`}},
		{func(s *State) {
			s.Notes = []Note{{Title: "Conflict Zones", Text: "| Path | Rule |\n|-|-|\n| a.sql | One writer |\n| b.sql | |\n\n- `c.sql`\n- d.sql: append only"}}
		}, 80, []string{`"b.sql" has no rule`, `"c.sql" has no rule`}},
		{func(s *State) {
			s.Metadata = stateOf(t, `{"metadata":{"agents":[{"owns":["src/**","log"]},{"owns":["src/ui","log"]}],
				"conflict_zones":[{"path":"log","rule":"append_only"},{"path":"db"}]}}`).Metadata
		}, 80, []string{`"db" has no rule`, `"src/ui" has no rule`}},
	} {
		s := workedState(t)
		c.change(&s)
		got := Check(s, exists)
		if got.Score != c.score || !slices.EqualFunc(got.Findings, c.findings, func(f Finding, want string) bool { return strings.Contains(f.Message, want) }) {
			t.Errorf("got %+v, want %d and %q", got, c.score, c.findings)
		}
	}
}
