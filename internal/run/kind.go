package run

import (
	"time"

	"example.com/baton/internal/assistant"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// Kind is all that the runtime does differently for one kind of agent.
// A new kind needs a case in [KindOf], and a worker that carries out its actions.
type Kind struct {
	// Served is set if Baton's own workers take its turns.
	Served bool
	// UsesModel is set if it needs a provider. Converses is set if a program with its own model answers [AskModel] instead.
	// The turns of both need a prompt.
	UsesModel, Converses bool
	// UsesFiles is set if travelling files are fetched for its turns.
	UsesFiles bool
	// Program is what it starts in the sandbox, if anything.
	Program []string
	// Keys are the secret variables that the program gets unasked.
	Keys []string

	next func(r Rules, b *Branch, total events.Tally, now time.Time) Action
}

// KindOf returns how the runtime treats an agent.
func KindOf(a team.Agent) Kind {
	switch a.Kind() {
	case team.ProgramAgent:
		return Kind{Served: true, UsesFiles: true, Program: a.Command, next: inOneCall(RunProgram{})}
	case team.ACPAgent:
		adapter := assistant.AdapterOf(a.ACP)
		return Kind{Served: true, Converses: true, UsesFiles: true, Program: adapter.Command, Keys: adapter.Keys, next: Rules.nextForAssistant}
	case team.FunctionAgent:
		return Kind{Served: true, next: inOneCall(RunFunction{})}
	case team.ExternalAgent:
		return Kind{}
	default:
		return Kind{Served: true, UsesModel: true, UsesFiles: true, next: Rules.nextForModel}
	}
}

// Kind returns how the runtime treats the agent.
func (r Rules) Kind() Kind { return KindOf(r.Agent) }

// inOneCall decides for an agent whose whole work is the action start.
func inOneCall(start Action) func(Rules, *Branch, events.Tally, time.Time) Action {
	return func(r Rules, b *Branch, _ events.Tally, _ time.Time) Action { return r.nextForProgram(b, start) }
}
