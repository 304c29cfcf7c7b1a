package agent

import (
	"bytes"
	"context"
	"encoding/json"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/handoff"
)

// Caller says on whose behalf a tool or a function runs.
type Caller struct {
	Team, Run, Branch, Agent string
	context                  handoff.Object
}

type callerKey struct{}

func withCaller(ctx context.Context, b *run.Branch) context.Context {
	return context.WithValue(ctx, callerKey{}, Caller{Team: b.Team, Run: b.Run, Branch: b.ID, Agent: b.Agent, context: b.Progress.Context})
}

// CallerOf returns the caller of the turn that ctx belongs to, or none.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Context returns a copy of the task's context.
func (c Caller) Context() (values map[string]any) {
	encoded, _ := c.context.MarshalJSON() // an Object always encodes, and as an object
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&values)
	return values
}
