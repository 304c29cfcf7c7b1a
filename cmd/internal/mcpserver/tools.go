package mcpserver

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// effect tells an assistant's host how careful to be with a tool.
type effect int

const (
	reads    effect = iota
	adds            // takes nothing away
	replaces        // may take something away
	starts          // sets agents to work
)

type properties = map[string]*jsonschema.Schema

type tool struct {
	name, description string
	effect            effect
	arguments         properties
	required          []string
	run               func(call, context.Context, json.RawMessage) (string, error)
}

func (t tool) definition() *mcp.Tool {
	return &mcp.Tool{
		Name: t.name, Description: t.description,
		InputSchema: &jsonschema.Schema{Type: "object", Properties: t.arguments, Required: t.required},
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: t.effect == reads, DestructiveHint: new(t.effect >= replaces), OpenWorldHint: new(t.effect == starts),
		},
	}
}

func tools() []tool { return append(workTools(), talkTools()...) }

func workTools() []tool {
	name := text("The name of the saved handoff. Default: the Git branch.")
	return []tool{{
		name: "handoff", effect: replaces, run: decoded(call.handoff), required: []string{"summary"},
		description: "Save the state of the work for the next assistant or session. Give only what is new: it is merged with what is saved. Show the user the result.",
		arguments: facts(properties{
			"name": name, "to": text("Who should carry on."), "reason": text("Why the work changes hands."),
			"fresh": {Type: "boolean", Description: "Drop what is saved under the name, and start anew."},
		}),
	}, {
		name: "resume", effect: reads, run: decoded(call.resume),
		description: "Get the saved state of the work, and what has changed in the workspace since. With nothing saved, it is drafted from HANDOFF.md, a plan or the Git history.",
		arguments:   properties{"name": name, "tokens": integer("The token budget: 2000 by default, 100 at least. Every constraint comes on top of it.")},
	}, {
		name: "note", effect: adds, run: decoded(call.note),
		description: "Record new decisions, constraints or other facts now, and go on working.",
		arguments:   facts(properties{"name": name}),
	}, {
		name: "recall", effect: reads, run: decoded(call.recall), required: []string{"query"},
		description: "Search the whole saved record, retired items included, for what resume left out.",
		arguments:   properties{"name": name, "query": text("Words to look for, or the name of a field such as decisions.")},
	}, {
		name: "list", effect: reads, run: decoded(call.list),
		description: "List this workspace's saved handoffs, and who holds which paths.",
		arguments:   properties{},
	}, {
		name: "claim", effect: adds, run: decoded(call.claim), required: []string{"paths"},
		description: "Hold paths against other assistants and Baton's agents until you release them or exit: all of them or none. It never waits.",
		arguments:   properties{"paths": texts("Files, folders or globs such as src/**, from the top of the workspace.")},
	}, {
		name: "release", effect: adds, run: decoded(call.release),
		description: "Give up paths that you claimed.",
		arguments:   properties{"paths": texts("As they were claimed. Default: all.")},
	}, {
		name: "submit", effect: starts, run: decoded(call.submit),
		description: "Give a task to a team of Baton agents. It returns the run's id at once.",
		arguments: properties{
			"task":        text("What to do. Needed unless from is given."),
			"team":        text("Default: the only team that there is."),
			"constraints": texts("Rules that reach every agent word for word."),
			"from":        text("The name of a saved handoff for the run to start from."),
			"id":          text("An id for the run. The same task under the same id starts only once."),
		},
	}, {
		name: "status", effect: reads, run: decoded(call.status),
		description: "Get where a run stands, what it needs of the user, and its result, or list the latest runs.",
		arguments:   properties{"id": text("The run. Default: list the latest."), "wait": integer("Seconds to wait for the run to end or to need the user, 45 at most.")},
	}}
}

// facts returns the fields of a state, as an agent's handoff tool has them, and more.
func facts(more properties) properties {
	all := properties{
		"task":            text("What the whole work is for. It is taken once, and then stays."),
		"summary":         text("What exists right now. Replaces the last summary."),
		"phase":           text("The phase that the work is in."),
		"completed":       texts("Work that is done."),
		"pending":         texts("Work that is open. Replaces the list."),
		"decisions":       pairs("Choices that nobody should make again.", "decision", "rationale"),
		"constraints":     texts("Rules that must hold, in the user's own words."),
		"next_steps":      texts("What to do next, in order. Replaces the list."),
		"important_files": texts("Files that matter, from the top of the workspace. Later changes to them are reported."),
		"errors":          texts("What was tried and failed."),
		"risks":           texts("What may go wrong."),
		"notes":           pairs("Text that belongs to no other field.", "text", "title"),
		"plan":            text("The path of the plan being followed."),
		"metadata":        {Type: "object", Description: "Any data. Merged by key."},
		"retire":          pairs("Saved items that no longer hold, each by its exact text.", "item", "why"),
	}
	maps.Copy(all, more)
	return all
}

func text(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description}
}

func integer(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Description: description}
}

func texts(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Description: description, Items: text("")}
}

// pairs is a list of objects with two texts, of which the first is required.
func pairs(description, first, second string) *jsonschema.Schema {
	item := &jsonschema.Schema{Type: "object", Properties: properties{first: text(""), second: text("")}, Required: []string{first}}
	return &jsonschema.Schema{Type: "array", Description: description, Items: item}
}
