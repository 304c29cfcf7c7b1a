package agent

import (
	"context"
	"encoding/json"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/tools"
)

const (
	recallTool   = "recall"
	rememberTool = "remember"
)

// callScope is what a tool of the runtime knows of the call that it serves.
type callScope struct {
	journal *journal.Journal
	kv      *kvstate.Store

	team, run, agent, call string

	state  handoff.State
	budget int // tokens of the result that the model will see
	paths  *paths
	shared *sharedState

	changes func(context.Context) (changes.Set, error)
}

type callScopeKey struct{}

func withCallScope(ctx context.Context, s *callScope) context.Context {
	return context.WithValue(ctx, callScopeKey{}, s)
}

// runtimeTool makes a tool that needs the bus. All of them are safe to repeat, and leave the workspace alone.
func runtimeTool[In, Out any](name, description string, fn func(*callScope, context.Context, In) (Out, error)) *tools.Tool {
	tool := tools.New(name, description, func(ctx context.Context, in In) (Out, error) {
		return fn(ctx.Value(callScopeKey{}).(*callScope), ctx, in)
	})
	tool.Repeatable, tool.ReadOnly = true, true
	return tool
}

// RuntimeTools returns the tools that work only within a turn.
func RuntimeTools() []*tools.Tool {
	set := runtimeTool("state_set", "Set a key of the run's shared state. With revision (0: unset), only if it is still at that revision.", (*callScope).stateSet)
	add := runtimeTool("state_append", "Add a value to the list under a key of the run's shared state, atomically.", (*callScope).stateAppend)
	set.Schema = json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"},"value":{"description":"any JSON"},"revision":{"type":"integer","minimum":0}},"required":["key","value"]}`)
	add.Schema = json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"},"value":{"description":"any JSON"}},"required":["key","value"]}`)
	return []*tools.Tool{
		runtimeTool(recallTool, "Search the whole record for what your prompt left out. Or read a long result (or \"task\") by call_id from offset.", (*callScope).recall),
		runtimeTool(rememberTool, "Keep a short note for yourself, shown to you in later runs.", (*callScope).remember),
		runtimeTool(diffTool, "Show what this run has changed in the files so far, by tools and by commands: a list of the files, then a patch.", (*callScope).diff),
		runtimeTool("state_get", "Get a key of the run's shared state, with its revision.", (*callScope).stateGet),
		set, add,
		runtimeTool("claim", "Lease paths (globs) for the rest of your turn: all of them or none. It never waits.", (*callScope).claim),
		runtimeTool("release", "Give up paths that you claimed.", (*callScope).release),
	}
}

type (
	textArgs struct {
		Text string `json:"text"`
	}
	pathsArgs struct {
		Paths []string `json:"paths"`
	}
	keyArgs struct {
		Key string `json:"key"`
	}
	changeArgs struct {
		Key      string          `json:"key"`
		Value    json.RawMessage `json:"value"`
		Revision *uint64         `json:"revision,omitempty"`
	}
	changed struct {
		Key      string `json:"key"`
		Revision uint64 `json:"revision"`
	}
)

func (s *callScope) remember(ctx context.Context, in textArgs) (string, error) {
	return "Remembered.", s.kv.Remember(ctx, s.team, s.agent, s.journal.Redact(in.Text))
}

func (s *callScope) claim(ctx context.Context, in pathsArgs) (string, error) {
	return holding(s.paths.claim(ctx, in.Paths))
}

func (s *callScope) release(ctx context.Context, in pathsArgs) (string, error) {
	return holding(s.paths.unclaim(ctx, in.Paths))
}

func holding(patterns []string, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case len(patterns) == 0:
		return "You hold no paths.", nil
	}
	return "You hold " + strings.Join(patterns, ", "), nil
}

func (s *callScope) stateGet(ctx context.Context, in keyArgs) (kvstate.Entry, error) {
	return s.shared.get(ctx, in.Key)
}

func (s *callScope) stateSet(ctx context.Context, in changeArgs) (changed, error) {
	revision, err := s.shared.change(ctx, events.StateChanged{CallID: s.call, Key: in.Key, Value: in.Value}, in.Revision)
	return changed{in.Key, revision}, err
}

func (s *callScope) stateAppend(ctx context.Context, in changeArgs) (changed, error) {
	revision, err := s.shared.change(ctx, events.StateChanged{CallID: s.call, Key: in.Key, Value: in.Value, Append: true}, nil)
	return changed{in.Key, revision}, err
}
