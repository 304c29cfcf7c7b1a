package baton

import (
	"context"

	"example.com/baton/internal/agent"
)

// Caller says on whose behalf a tool or a function agent runs.
type Caller struct {
	Team, Run, Branch, Agent string
	// Context is that of the [Task], as JSON gives it back. A number is a [encoding/json.Number].
	Context map[string]any
}

// CallerOf returns the caller from the ctx of a tool or a function agent. Outside a run it is empty.
func CallerOf(ctx context.Context) Caller {
	c := agent.CallerOf(ctx)
	return Caller{Team: c.Team, Run: c.Run, Branch: c.Branch, Agent: c.Agent, Context: c.Context()}
}
