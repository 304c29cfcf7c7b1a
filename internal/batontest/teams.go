package batontest

import (
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// NewWorker returns a worker for a team "t", whose file goes on with yaml. Every agent has that model.
func NewWorker(t *testing.T, yaml string, model provider.Provider) baton.Worker {
	t.Helper()
	return baton.Worker{Team: Must(team.Parse([]byte("team: t\n" + yaml)))(t), Providers: map[string]provider.Provider{"default": model}}
}

// Pair is two agents, of which the first has tools.
const Pair = `
agents:
  - {name: a, role: First., tools: [read_file, write_file, run_command]}
  - {name: b, role: Second.}
`

// Crew is a lead who fans out to hands.
const Crew = `
agents:
  - {name: lead, role: Lead., fan_out: [hand], finish: true, tools: [read_file, write_file]}
  - {name: hand, role: Work., fan_out: [hand], tools: [gate, write_file, append_file, read_file, claim, release, state_append, state_set, state_get]}
`
