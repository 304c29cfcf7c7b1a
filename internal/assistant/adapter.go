package assistant

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// An Adapter is a command that speaks the Agent Client Protocol.
type Adapter struct {
	Name    string // of the assistant, if Baton knows it
	Command []string
	Install string // the command that installs it, if Baton knows it
	// Keys are the variables in which it looks for an API key.
	Keys []string
}

var adapters = map[string]Adapter{
	Claude: {Claude, []string{"claude-agent-acp"}, "npm install -g @agentclientprotocol/claude-agent-acp", []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}},
	Codex:  {Codex, []string{"codex-acp"}, "npm install -g @agentclientprotocol/codex-acp", []string{"OPENAI_API_KEY", "CODEX_API_KEY"}},
	Gemini: {Gemini, []string{"gemini", "--acp"}, "npm install -g @google/gemini-cli", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
	OpenCode: {OpenCode, []string{"opencode", "acp"}, "npm install -g opencode-ai",
		[]string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"}},
}

// AdapterOf returns what an agent's acp key stands for: an assistant's name alone, or else a command.
func AdapterOf(acp []string) Adapter {
	if len(acp) == 0 {
		return Adapter{}
	}
	if named, ok := adapters[strings.ToLower(acp[0])]; ok && len(acp) == 1 {
		return named
	}
	for _, known := range adapters {
		if known.Command[0] == filepath.Base(acp[0]) {
			known.Command = acp
			return known
		}
	}
	return Adapter{Command: acp}
}

// Missing returns an error if the program is to be found on PATH, and is not. It says how to install it.
func (a Adapter) Missing() error {
	program := a.Command[0]
	if _, err := exec.LookPath(program); err == nil || filepath.Base(program) != program {
		return nil
	}
	if a.Install == "" {
		return fmt.Errorf("%s is not on PATH: acp takes a command, or one of %s", program, strings.Join(Names(), ", "))
	}
	return fmt.Errorf("%s is not on PATH; install it with: %s", program, a.Install)
}

// Server returns the name under which the program gets Baton's tools.
func (a Adapter) Server() string {
	if a.Name == Codex {
		return "baton_team" // Codex drops a server whose name is in its settings, where `baton setup` puts "baton"
	}
	return "baton"
}

// ReportsLate reports whether the program tells what it has used only if its prompt ends by itself.
func (a Adapter) ReportsLate() bool { return a.Name == OpenCode }

// Needs is what Baton wants of a program.
type Needs struct {
	AsksToRun, AsksToEdit bool
	// Sandboxed is set if Baton's sandbox holds it.
	Sandboxed bool
}

// mustAsk is false where a program may do without its own precautions. Codex asks only for what its own sandbox forbids.
func (n Needs) mustAsk() bool { return n.AsksToRun || n.AsksToEdit || !n.Sandboxed }

// Modes returns the session modes to choose from, the best first. Programs start in one that asks about nothing.
func (n Needs) Modes() []string {
	if n.mustAsk() {
		return []string{"default", "read-only"}
	}
	return []string{"agent-full-access", "default"}
}

// Nests reports whether the program will start a sandbox of its own.
func (a Adapter) Nests(n Needs) bool { return a.Name == Codex && n.mustAsk() }

// Variables returns the settings that meet the needs where a mode does not.
func (a Adapter) Variables(n Needs) []string {
	// The hooks of `baton setup` would save its work as a person's, and give it theirs.
	variables := []string{"BATON_HOOKS=off"}
	switch {
	case a.Name == OpenCode && n.AsksToRun && n.AsksToEdit:
		return append(variables, `OPENCODE_PERMISSION={"bash":"ask","edit":"ask"}`)
	case a.Name == OpenCode && n.AsksToRun:
		return append(variables, `OPENCODE_PERMISSION={"bash":"ask"}`)
	case a.Name == OpenCode && n.AsksToEdit:
		return append(variables, `OPENCODE_PERMISSION={"edit":"ask"}`)
	}
	return variables
}
