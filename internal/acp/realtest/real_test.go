//go:build linux

// Package realtest runs teams of the real coding assistants, against a scripted model. It needs .ci/assistants.
package realtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/baton/internal/assistant"
	. "example.com/baton/internal/assistanttest"
	"example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

type object = map[string]any

var programs = testkit.Programs{Packages: "example.com/baton/cmd/baton"}

func TestMain(m *testing.M) {
	defer programs.Remove()
	m.Run()
}

// withTeam runs a test in a project with a team file, which goes on with yaml.
func withTeam(t *testing.T, assistants []string, yaml string, test func(*World)) {
	t.Parallel()
	var needs []string
	for _, name := range assistants {
		needs = append(needs, assistant.AdapterOf([]string{name}).Command[0])
	}
	Run(t, &programs, needs, func(w *World) {
		testkit.WriteFile(t, w.Project, "baton.yaml", "team: t\nsandbox: required\n"+yaml)
		test(w)
	})
}

var runTask = []string{"run", "--id", "r", "--lease", "1m", "--constraint", "Keep the PELICAN API", "Export the orders"}

// completes runs the team's task to its end.
func completes(t *testing.T, w *World, flags ...string) (s events.Status) {
	t.Helper()
	t.Log(w.Must("baton", slices.Concat(runTask, flags)...))
	testkit.NoError(t, json.Unmarshal([]byte(w.Must("baton", "status", "r", "--json")), &s))
	testkit.Equal(t, "status", s.Status, events.Completed)
	return s
}

func read(w *World, name string) string {
	text, _ := os.ReadFile(w.Path(name)) // none is as good as empty
	return string(text)
}

// landed lands the run, and returns the files of its commit.
func landed(w *World) string {
	w.Must("baton", "land", "r")
	return strings.Join(strings.Fields(w.Must("git", "diff", "--name-only", "main", "baton/r")), " ")
}

// killWhen starts the task, and kills Baton as soon as a shell command succeeds.
func killWhen(t *testing.T, w *World, condition string, flags ...string) {
	t.Helper()
	doomed := w.Command("baton", slices.Concat(runTask, []string{"--lease", "10s"}, flags)...)
	testkit.NoError(t, doomed.Start())
	w.Must("sh", "-c", "until "+condition+"; do sleep 0.5; done")
	testkit.NoError(t, doomed.Process.Kill())
	_ = doomed.Wait()
}

func finish() Step { return Baton("finish", object{"summary": "All done."}) }

// first returns the first request that holds a text.
func first(w *World, text string) string {
	for _, request := range w.Model.Requests() {
		if strings.Contains(request, text) {
			return request
		}
	}
	return ""
}

func TestRealRelayKeepsEveryFact(t *testing.T) {
	names := assistant.Names()
	yaml := "agents:\n"
	for _, name := range names {
		yaml += fmt.Sprintf("  - {name: %[1]s, acp: %[1]s, role: Do the part of %[1]s.}\n", name)
	}
	withTeam(t, names, yaml, func(w *World) {
		var facts []string
		for i, name := range names {
			ending := map[bool]string{false: "handoff", true: "finish"}[i == len(names)-1]
			w.Model.ScriptFor("You are "+name+", an agent", Write(w.Path(name+".txt"), name+"\n"), Shell("cat "+name+".txt >> all.txt"),
				Baton(ending, object{
					"summary": "Part " + name + " is done.", "constraints": []string{"Rule of " + name}, "notes": []string{"Note of " + name},
					"decisions": []object{{"decision": "Choice of " + name, "rationale": "Reason of " + name}},
				}))
		}
		s := completes(t, w)
		for _, name := range names {
			testkit.Contains(t, first(w, "You are "+name+", an agent"), append(facts, "Keep the PELICAN API", "Export the orders")...)
			facts = append(facts, "Rule of "+name, "Note of "+name, "Choice of "+name, "Reason of "+name, name+".txt", "Part "+name+" is done.")
		}
		testkit.Equal(t, "all.txt", read(w, "all.txt"), strings.Join(names, "\n")+"\n")
		testkit.Equal(t, "written", fmt.Sprint(s.State.Evidence.Written), "[claude.txt codex.txt gemini.txt opencode.txt]")
		testkit.Equal(t, "commands", len(s.State.Evidence.Commands), 4)
		testkit.Equal(t, "decisions", len(s.State.Decisions), 4)
		if s.Usage.Tokens() < 4*12000 || s.Usage.Cost == 0 {
			t.Errorf("usage: %+v", s.Usage)
		}
		testkit.Equal(t, "landed", landed(w), "all.txt claude.txt codex.txt gemini.txt opencode.txt")
		testkit.Equal(t, "all.txt as landed", w.Must("git", "show", "baton/r:all.txt"), read(w, "all.txt"))
	})
}

func TestRealCodexFinishesWhenClaudeCodeMeetsItsLimit(t *testing.T) {
	const yaml = "agents: [{name: coder, acp: claude, on_limit: spare, finish: true}, {name: spare, acp: codex}]"
	withTeam(t, []string{"claude", "codex"}, yaml, func(w *World) {
		w.Model.Script(Baton("note", object{"decisions": []object{{"decision": "Use semicolons"}}}), Write(w.Path("orders.csv"), "id;sum\n"), Limit(),
			Shell("echo '1;20' >> orders.csv"), finish())
		s := completes(t, w)
		testkit.Equal(t, "last agent", s.Agent, "spare")
		testkit.Contains(t, first(w, "You are spare"), "limit trigger", "Use semicolons", "Wrote orders.csv", "Keep the PELICAN API")
		testkit.Equal(t, "orders.csv", read(w, "orders.csv"), "id;sum\n1;20\n")
		testkit.Contains(t, w.Must("baton", "diff", "r"), "+id;sum\n+1;20\n")
		testkit.Equal(t, "homes left", len(testkit.Must(os.ReadDir(filepath.Join(w.Home, ".cache/baton/homes")))(t)), 0)
	})
}

func TestRealTwoInParallelCannotWriteEachOthersPaths(t *testing.T) {
	const yaml = `agents: [{name: lead, acp: codex, fan_out: [api, docs], finish: true}, {name: api, acp: claude, owns: [api]}, {name: docs, acp: codex, owns: [docs]}]`
	withTeam(t, []string{"claude", "codex"}, yaml, func(w *World) {
		var atWork sync.WaitGroup
		atWork.Add(2)
		for name, other := range map[string]string{"api": "docs", "docs": "api"} {
			testkit.WriteFile(t, w.Project, name+"/a.txt", "")
			own := Shell("echo " + name + " >> " + name + "/a.txt")
			own.Before = func() { atWork.Done(); atWork.Wait() }
			w.Model.ScriptFor("You are "+name+", an agent", own, Shell("echo "+name+" >> "+other+"/a.txt"), finish())
		}
		branches := []object{{"agent": "api", "task": "Write the API"}, {"agent": "docs", "task": "Describe it"}}
		w.Model.ScriptFor("You are lead, an agent", Baton("fan_out", object{"branches": branches}), finish())
		completes(t, w)
		testkit.Equal(t, "files", read(w, "api/a.txt")+read(w, "docs/a.txt"), "api\ndocs\n")
		testkit.Contains(t, strings.Join(w.Model.Requests(), ""), "docs/a.txt: Read-only file system", "api/a.txt: Read-only file system")
		testkit.Contains(t, w.Must("baton", "diff", "r"), "+api\n", "+docs\n")
	})
}

// forEach runs a test for a team of each assistant alone. keys are more of its agent's.
func forEach(t *testing.T, keys string, test func(*testing.T, *World)) {
	t.Parallel()
	for _, name := range assistant.Names() {
		t.Run(name, func(t *testing.T) {
			withTeam(t, []string{name}, fmt.Sprintf("agents: [{name: a, acp: %s, %s}]", name, keys), func(w *World) { test(t, w) })
		})
	}
}

func TestRealOneIsKilledAndResumes(t *testing.T) {
	forEach(t, "", func(t *testing.T, w *World) {
		// The word is in no event of Baton's but a call's result, which a resumed session is not told again.
		w.Model.Script(Shell("echo HER$((1+1))ON"), Shell("sleep 2; touch began; sleep 600"), Hang())
		killWhen(t, w, "test -e began")
		w.Model.Script(finish())
		completes(t, w)
		again := first(w, "You were interrupted")
		testkit.Contains(t, again, "HER2ON", "outcome unknown", "Keep the PELICAN API")
		testkit.Lacks(t, again, "before you were restarted")
	})
}

func TestRealPermissionRequestsAreApprovals(t *testing.T) {
	forEach(t, "require_approval: true", func(t *testing.T, w *World) {
		w.Model.Script(Write(w.Path("a.txt"), "one\n"), asking(t, "cat a.txt >> b.txt"), Shell("echo HER$((1+1))ON"), finish())
		if s := completes(t, w, "--yes"); s.Usage.Tokens() == 0 {
			t.Error("no tokens were counted")
		}
		testkit.Contains(t, w.Must("baton", "events", "r", "--json"), `"preview":"--- a/a.txt`, `"preview":"cat a.txt`)
		testkit.Contains(t, w.Model.Last(), "HER2ON")
		testkit.Equal(t, "b.txt", read(w, "b.txt"), "one\n")
		testkit.Equal(t, "landed", landed(w), "a.txt b.txt")
	})
}

// asking is a command for which the subtest's assistant asks permission.
func asking(t *testing.T, command string) Step {
	if strings.HasSuffix(t.Name(), assistant.Codex) { // it asks only to leave its own sandbox
		return Call("exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It writes."})
	}
	return Shell(command)
}

// The second worker has the run's files in another folder.
func TestRealAnApprovalSurvivesAKillAndGitWorksInARunsOwnFolder(t *testing.T) {
	forEach(t, "require_approval: [run_command]", func(t *testing.T, w *World) {
		add := asking(t, "echo more >> README.md && git diff && git commit -qam Mine && git log --format=was-%s")
		w.Model.Script(add)
		killWhen(t, w, "test -e .baton/bus.url && baton status r | grep -q 'waiting for approval'", "--files", ".")
		w.Must("baton", "approve", "r")
		w.Model.Script(add, finish())
		completes(t, w, "--files", ".")
		testkit.Contains(t, w.Model.Last(), "commits are dropped", "it is approved now", "+more", "was-Mine", "was-Start")
		testkit.Equal(t, "the user's file", read(w, "README.md"), "A project.\n")
		testkit.Equal(t, "landed", landed(w), "README.md")
	})
}

func TestRealItHearsAMessageAndIsCancelled(t *testing.T) {
	forEach(t, "", func(t *testing.T, w *World) {
		w.Model.Script(Shell("echo one > a.txt; sleep 600"), Hang())
		w.Model.ScriptFor("Use tabs", Shell("touch heard; sleep 600"), Hang())
		running := w.Command("baton", runTask...)
		testkit.NoError(t, running.Start())
		w.Must("sh", "-c", "until test -e a.txt && baton events r --json | grep -q baton.tool.started; do sleep 0.5; done")
		w.Must("baton", "say", "r", "--now", "Use tabs")
		w.Must("sh", "-c", "until test -e heard; do sleep 0.5; done")
		w.Must("baton", "cancel", "r")
		_ = running.Wait()
		testkit.Contains(t, w.Must("baton", "status", "r"), "cancelled")
		testkit.Contains(t, w.Must("baton", "diff", "r"), "+one")
		testkit.Lacks(t, w.Must("sh", "-c", "cat /proc/[0-9]*/comm || true"), "sleep")
	})
}

func TestRealAFullContextStartsANewConversation(t *testing.T) {
	forEach(t, "", func(t *testing.T, w *World) {
		ending := Hang()
		if strings.HasSuffix(t.Name(), assistant.OpenCode) {
			ending = Say("So far.") // it reports its context only between prompts
			ending.Tokens = 60_000
		}
		testkit.WriteFile(t, w.Project, "baton.yaml", read(w, "baton.yaml")+"\ntriggers: {context: 0.05}")
		full := Shell("echo HER$((1+1))ON")
		full.Tokens = 60_000
		w.Model.Script(full, ending)
		w.Model.ScriptFor("Call note now", Baton("note", object{"summary": "Half done.", "notes": []string{"The port is 8081"}}))
		w.Model.ScriptFor("You wrote this ledger yourself", small(finish()))
		completes(t, w)
		testkit.Contains(t, first(w, "You wrote this ledger yourself"), "context trigger", "Half done.", "The port is 8081")
	})
}

func small(s Step) Step {
	s.Tokens = 1000
	return s
}

func TestRealItAsksTheUserAndResumesWithTheAnswer(t *testing.T) {
	forEach(t, "tools: [ask]", func(t *testing.T, w *World) {
		// Its server has the name of the turn's. opencode is left out, since with a plugin it waits minutes for a network.
		w.Must("baton", "setup", "claude", "codex", "gemini")
		w.Model.Script(Shell("echo HER$((1+1))ON"), Baton("ask", object{"question": "Which port?"}))
		w.Model.ScriptFor("The user answered", finish())
		answer := w.Command("sh", "-c", "until baton answer r 8081; do sleep 1; done")
		testkit.NoError(t, answer.Start())
		completes(t, w)
		testkit.NoError(t, answer.Wait())
		again := first(w, "The user answered: 8081")
		testkit.Contains(t, again, "HER2ON")
		testkit.Lacks(t, again, "before you were restarted")
	})
}

func TestRealInitAndDoctor(t *testing.T) {
	withTeam(t, []string{"claude", "codex"}, "", func(w *World) {
		w.Must("baton", "init", "assistants", "--force")
		report := w.Must("baton", "doctor")
		t.Log(report)
		testkit.Contains(t, report, "ok    assistant claude: @agentclientprotocol/claude-agent-acp", "ok    assistant codex")
	})
}
