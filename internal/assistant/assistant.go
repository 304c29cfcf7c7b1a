// Package assistant lists the coding assistants that Baton works with.
package assistant

import (
	"fmt"
	"os/exec"
	"strings"
)

// The names by which team files and commands know the assistants.
const (
	Claude   = "claude"
	Codex    = "codex"
	Gemini   = "gemini"
	OpenCode = "opencode"
)

// Assistant is a coding assistant. Baton bundles none.
type Assistant struct {
	Name    string
	Title   string // what its makers call it
	Program string // what a person types to start it
	Install string // the command that installs Program
}

// All are the assistants, in the order in which Baton lists them.
var All = []Assistant{
	{Claude, "Claude Code", "claude", "npm install -g @anthropic-ai/claude-code"},
	{Codex, "Codex", "codex", "npm install -g @openai/codex"},
	{Gemini, "Gemini CLI", "gemini", "npm install -g @google/gemini-cli"},
	{OpenCode, "opencode", "opencode", "npm install -g opencode-ai"},
}

// Names returns the name of each assistant.
func Names() (names []string) {
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// Named returns an assistant by its name, in any letter case.
func Named(name string) (Assistant, error) {
	for _, a := range All {
		if strings.EqualFold(a.Name, name) {
			return a, nil
		}
	}
	return Assistant{}, fmt.Errorf("no assistant is called %q: the names are %s", name, strings.Join(Names(), ", "))
}

// Find returns the path of the program. If it is not on PATH, the error says how to install it.
func (a Assistant) Find() (string, error) {
	path, err := exec.LookPath(a.Program)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH; install %s with: %s", a.Program, a.Title, a.Install)
	}
	return path, nil
}
