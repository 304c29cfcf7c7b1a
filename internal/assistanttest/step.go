package assistanttest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type object = map[string]any

// Step is one answer of the model. Steps say what to do, and the model picks the tool that the asking assistant has for it.
type Step struct {
	// Tokens is the size to report for the prompt. The default is 12,000 of a window of 200,000.
	Tokens int
	// Before, if set, is called before the answer is sent. It may wait.
	Before func()

	text        string
	call        func(offered tools) call
	limit, hang bool
}

// call is a use of a tool. Its arguments are an object, or the text of a free-form tool.
type call struct {
	name      string
	arguments any
}

// tools maps the names of the tools in a request to their namespaces, which only Codex has.
type tools map[string]string

// first returns the first call whose tool is offered, or else the last.
func (offered tools) first(calls ...call) call {
	for _, c := range calls {
		if _, ok := offered[c.name]; ok {
			return c
		}
	}
	return calls[len(calls)-1]
}

// Say ends the assistant's turn with a reply.
func Say(text string) Step { return Step{text: text} }

// Limit refuses with a 429 that says that the usage limit is spent, and lifts in an hour.
// It stays at the head of the script until a request comes through another API, or the script is replaced.
func Limit() Step { return Step{limit: true} }

// Hang never answers.
func Hang() Step { return Step{hang: true} }

// Call uses a tool by its exact name.
func Call(name string, arguments map[string]any) Step {
	return Step{call: func(tools) call { return call{name, arguments} }}
}

// Write creates a file, given by its absolute path, with the assistant's file tool.
func Write(path, content string) Step {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
	patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch", path, added)
	return Step{call: func(offered tools) call {
		return offered.first(
			call{"Write", object{"file_path": path, "content": content}},
			call{"write_file", object{"file_path": path, "content": content}},
			call{"write", object{"filePath": path, "content": content}},
			call{"apply_patch", patch},
			call{"exec_command", object{"cmd": "apply_patch <<'PATCH'\n" + patch + "\nPATCH"}})
	}}
}

// Shell runs a command.
func Shell(command string) Step {
	arguments := object{"command": command, "description": "Run a command"}
	return Step{call: func(offered tools) call {
		return offered.first(call{"Bash", arguments}, call{"bash", arguments}, call{"run_shell_command", arguments},
			call{"exec_command", object{"cmd": command}})
	}}
}

// toolSearch is how Claude Code's model loads the MCP tools that it has not been shown.
const toolSearch = "ToolSearch"

// Baton uses a tool of the MCP server named "baton".
func Baton(tool string, arguments map[string]any) Step {
	return Step{call: func(offered tools) call {
		for _, name := range slices.Sorted(maps.Keys(offered)) {
			if strings.HasSuffix(name, "baton_"+tool) || strings.HasSuffix(name, "baton__"+tool) ||
				name == tool && strings.Contains(offered[name], "baton") {
				return call{name, arguments}
			}
		}
		return offered.first(call{toolSearch, object{"query": "select:mcp__baton__" + tool}}, call{"mcp__baton__" + tool, arguments})
	}}
}
