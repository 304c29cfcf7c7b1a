// Package baton runs teams of AI agents as daemons on NATS, and carries their
// work from one to the next as a structured handoff.
//
// There are four ideas. An [Agent] is a model with a role and tools, a program,
// or a Go function. A [Team] is a list of agents. A run is one task on its way
// through a team. A handoff passes the run's [State] from one agent to the next.
//
// [Run] does a task from start to end inside this process. For anything that
// should outlive the process, [Connect] gives a [Client]: it serves agents,
// coordinates, submits tasks and follows them, on a data directory or on any
// NATS cluster. The baton, agentd and coordinatord commands are built on it.
package baton

import (
	"context"
	"os"
	"runtime/debug"

	"example.com/baton/internal/agent"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// The types that most programs need, so that one import will do.
type (
	Team     = team.Team
	Agent    = team.Agent
	State    = handoff.State
	Update   = handoff.Update
	Decision = handoff.Decision
	Status   = events.Status
	Event    = events.Event
	Piece    = events.Piece
	Approval = events.Approval
	Question = events.Question
)

// The errors that callers may want to tell apart, with [errors.Is].
var (
	// ErrNotFound means that there is no run of that id.
	ErrNotFound = journal.ErrNotFound
	// ErrIDTaken means that the id belongs to a run with another task or team, or to one that was pruned lately.
	ErrIDTaken = control.ErrIDTaken
	// ErrUnknownTeam means that no daemon has registered the team.
	ErrUnknownTeam = control.ErrUnknownTeam
	// ErrTooLarge means that a task or a state is over [handoff.MaxSize], or too large for the task's subject.
	ErrTooLarge = journal.ErrTooLarge
	// ErrRefused means that the act does not suit the state that the run is in.
	ErrRefused = control.ErrRefused
	// ErrServed means that another daemon serves the data directory.
	ErrServed = host.ErrServed
	// ErrFull means that the store has no room for new work. Cancelling and pruning still work.
	ErrFull = bus.ErrFull
	// ErrNoModel means that [Worker.RequireModel] is set, and there is no model.
	ErrNoModel = agent.ErrNoModel
)

// version is set when a release is built.
var version string

// Version returns the release of Baton that this program was built with.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == "example.com/baton" && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "0.1.0-dev"
}

// Run does one task in this process, on a temporary store that is gone when it returns.
// A run that fails is no error: the status says so.
func Run(ctx context.Context, w Worker, task string) (Status, error) {
	dir, err := os.MkdirTemp("", "baton-")
	if err != nil {
		return Status{}, err
	}
	defer os.RemoveAll(dir)
	c, err := Connect(ctx, Options{DataDir: dir, SyncInterval: true})
	if err != nil {
		return Status{}, err
	}
	defer c.Close()
	return c.Run(ctx, w, Task{Text: task})
}
