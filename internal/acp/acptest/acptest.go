// Package acptest is a small scripted agent that speaks the Agent Client Protocol.
//
// The agent is the test's own executable, which this package takes over when it is started as one. Its script and
// what it hears are files in the workspace, so it goes on where it was after a kill, and works in the sandbox.
package acptest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/baton/internal/testkit"
)

// A Step is one thing that the agent does. Each prompt takes steps until one stops it, or none is left.
type Step struct {
	Say string
	// Shell runs a command, and Write puts Text in a file. Both ask for permission, and a refusal ends the prompt.
	Shell, Write, Text string
	// Secretly runs a command, and tells nobody.
	Secretly string
	// Tool calls one of Baton's tools with Text as its arguments.
	Tool string
	Plan []string // the first entry is done
	// Used reports a context of 100,000 tokens as so full, and Cost what the session has cost.
	Used int
	Cost float64
	// Fail ends the prompt with an error whose data is this JSON.
	Fail string
	// Stop ends the prompt, Hang waits for a cancel, and Exit ends the process.
	Stop, Hang, Exit bool
}

// Script is what an agent can do, and does.
type Script struct {
	// Plain takes away what the protocol leaves optional: resuming, and MCP over HTTP.
	Plain bool
	Steps []Step
	// Later, if set, has the steps of the second prompt, the third, and so on. Each prompt then waits for a cancel after its steps.
	Later [][]Step
}

// An Agent is the files of one scripted agent.
type Agent struct{ dir string }

const argument = "scripted-acp-agent"

// Isolate gives this process an empty home and no key, so that an agent meets nothing of the machine's. Call it in TestMain.
func Isolate() (remove func()) {
	home, err := os.MkdirTemp("", "home")
	check(err)
	os.Clearenv()
	check(os.Setenv("HOME", home))
	check(os.Setenv("PATH", "/usr/bin:/bin"))
	return func() { _ = os.RemoveAll(home) }
}

// New writes a script into the workspace.
func New(t *testing.T, workspace, name string, script Script) Agent {
	t.Helper()
	a := Agent{filepath.Join(workspace, ".agents", name)}
	testkit.WriteFile(t, a.dir, "script", string(testkit.Must(json.Marshal(script))(t)))
	testkit.WriteFile(t, a.dir, ".gitignore", "*") // they are no part of its work
	return a
}

// Command returns the agent's value for the key acp.
func (a Agent) Command() string {
	self, _ := os.Executable() // without it, the agent fails to start
	return fmt.Sprintf("[%q, %s, %q]", self, argument, a.dir)
}

// Heard returns all that the agent was told, each entry after a label: new, resumed, mode, prompt, result, allowed or rejected.
func (a Agent) Heard() string {
	text, _ := os.ReadFile(filepath.Join(a.dir, "heard")) // nothing yet
	return string(text)
}

// Prompts returns the prompts among what it has heard.
func (a Agent) Prompts() (prompts []string) {
	for entry := range strings.SplitSeq(a.Heard(), separator) {
		if text, ok := strings.CutPrefix(entry, "prompt: "); ok {
			prompts = append(prompts, text)
		}
	}
	return prompts
}

const separator = "\n\f\n"

// note adds to one of the agent's files.
func (a Agent) note(file, text string) {
	f, err := os.OpenFile(filepath.Join(a.dir, file), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(err)
	_, err = f.WriteString(text)
	check(err)
	check(f.Close())
}

func (a Agent) hear(label, text string) { a.note("heard", label+": "+text+separator) }

// take returns a prompt's nth step, from 0.
func (a Agent) take(script Script, n int) Step {
	if script.Later != nil {
		steps := append([][]Step{script.Steps}, script.Later...)[len(a.Prompts())-1]
		return append(steps, Step{Hang: true})[n]
	}
	taken, _ := os.ReadFile(filepath.Join(a.dir, "taken")) // a byte for each
	if len(taken) == len(script.Steps) {
		return Step{Stop: true}
	}
	a.note("taken", ".")
	return script.Steps[len(taken)]
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
