//go:build unix

package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

func TestProgramsReadTheStateAndPrintAnUpdate(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, `
agents:
  - name: json
    command: [sh, -c, 'cat > in.json; echo ''{"summary": "checked", "decisions": ["by a program"], "retire": [{"item": "old risk", "why": "gone"}]}''']
  - name: text
    input: markdown
    command: [sh, -c, 'head -n 1']
`, nil))
	id := Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: "Check it", State: baton.State{Risks: []string{"old risk"}}}))(t)
	s := r.Ends(id, events.Completed)
	Contains(t, r.Read("in.json"), `"task":"Check it"`)
	Equal(t, "output", s.Output, "# Agent Handoff: Check it")
	Equal(t, "decisions", len(s.State.Decisions), 1)
	Equal(t, "risks", len(s.State.Risks), 0)
}

func TestAFailingProgramGoesToOnErrorOrFailsTheRun(t *testing.T) {
	const tests = `{name: tests, command: [sh, -c, 'test -f fixed || { echo FAIL: TestAdd >&2; exit 3; }']`
	t.Run("on_error", func(t *testing.T) {
		r := NewRig(t)
		m := Scripted(map[string][]provider.Reply{"coder": {Say("written"), Call("write_file", `{"path":"fixed","content":"x"}`), Say("mended")}})
		r.StartWorker(NewWorker(t, "agents: [{name: coder, role: Code., tools: [write_file]}, "+tests+", on_error: coder}]", m))
		Equal(t, "hops", r.Ends(r.Send("Go"), events.Completed).Hops, 4)
		Contains(t, m.LastText(), "FAIL: TestAdd", "exit status 3")
	})
	t.Run("without", func(t *testing.T) {
		r := NewRig(t)
		r.StartWorker(NewWorker(t, "agents: ["+tests+"}]", nil))
		id := r.Send("Go")
		Contains(t, r.Ends(id, events.Failed).Error, "FAIL: TestAdd")
		r.Write("fixed", "")
		Must(r.Retry(r.Ctx, id))(t)
		r.Ends(id, events.Completed)
	})
}

func TestSandboxedCommandsObeyOwnership(t *testing.T) {
	if err := tools.SandboxAvailable(); err != nil {
		t.Skipf("no sandbox: %v", err)
	}
	r := NewRig(t)
	r.Write("docs/a", "theirs")
	r.Write("LOG", "kept")
	r.StartWorker(NewWorker(t, `
sandbox: required
conflict_zones: [{path: LOG, rule: append_only}]
agents:
  - {name: a, role: A., tools: [run_command], owns: [src], finish: true}
  - {name: b, role: B., owns: [docs]}
`, provider.Echo{}))
	r.Ends(r.Send("run command mkdir src; echo mine > src/a; echo free > b; echo x > docs/a; echo x > LOG; cat "+r.DataDir+"/bus.url > stolen; true"), events.Completed)
	Equal(t, "files", strings.Join([]string{r.Read("src/a"), r.Read("b"), r.Read("docs/a"), r.Read("LOG"), r.Read("stolen")}, "|"), "mine\n|free\n|theirs|kept|")
}

func TestALinkThatCannotTravelIsReportedOnce(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, "workspace: per_run\nagents: [{name: a, role: A., tools: [run_command]}]", Scripted(map[string][]provider.Reply{"a": {
		Call("run_command", `{"command":"ln -s ../elsewhere out; ln -s file in"}`), Call("run_command", `{"command":"touch file"}`), Say("done"),
	}})))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	calls := All[events.ToolFinished](r, id)
	Contains(t, calls[0].Output, `will not reach the next agent: "out"]`)
	Equal(t, "told again", strings.Contains(calls[1].Output, "will not reach"), false)

	var logged strings.Builder
	log := zerolog.New(zerolog.SyncWriter(&logged))
	c := Must(baton.Connect(r.Ctx, baton.Options{DataDir: r.DataDir, Logger: &log}))(t)
	NoError(t, os.Symlink("../elsewhere", filepath.Join(r.Workspace, "seeded")))
	Must(c.Submit(r.Ctx, baton.Task{Team: "t", Text: "Go", Files: r.Workspace}))(t)
	c.Close()
	Contains(t, logged.String(), "do not travel", "seeded")
}

func TestRetryRunsAProgramAgainWhoseOutputCouldNotBeRouted(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, `agents: [{name: router, command: [sh, -c, 'cat route']}, {name: last, command: [echo, arrived]}]`, nil))
	r.Write("route", `{"summary": "routed", "to": "ghost"}`)
	id := r.Send("Route it")
	Contains(t, r.Ends(id, events.Failed).Error, "ghost")
	r.Write("route", `{"summary": "routed", "to": "last"}`)
	Must(r.Retry(r.Ctx, id))(t)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "arrived")
}
