//go:build unix

package acp_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"example.com/baton"
	"example.com/baton/internal/acp/acptest"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

type step = acptest.Step

func TestMain(m *testing.M) {
	remove := acptest.Isolate()
	goleak.VerifyTestMain(removing{m, remove})
}

type removing struct {
	m      *testing.M
	remove func()
}

func (r removing) Run() int {
	defer r.remove()
	return r.m.Run()
}

var finish = step{Tool: "finish", Text: `{"summary":"All done."}`}

func scripted(r *Rig, name string, steps ...step) acptest.Agent {
	return acptest.New(r.T, r.Workspace, name, acptest.Script{Steps: steps})
}

// alone returns the worker of a team of one assistant. keys are more of the agent's, and rest more of the team's.
func alone(r *Rig, a acptest.Agent, keys, rest string) baton.Worker {
	return NewWorker(r.T, fmt.Sprintf("agents: [{name: a, role: Build it., acp: %s, %s}]\n%s", a.Command(), keys, rest), nil)
}

func hears(r *Rig, a acptest.Agent, text string) {
	r.T.Helper()
	Eventually(r.T, "the agent hears "+text, func() bool { return strings.Contains(a.Heard(), text) })
}

func needSandbox(t *testing.T) {
	if err := tools.SandboxAvailable(); err != nil {
		t.Skipf("no sandbox: %v", err)
	}
}

func TestAnAssistantWorksAndHandsOffLikeAnyAgent(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a",
		step{Say: "I will write it."}, step{Plan: []string{"Read", "Write"}}, step{Used: 300, Cost: 0.25},
		step{Write: "a.txt", Text: "one\n"}, step{Shell: "cat a.txt"}, step{Tool: "state_set", Text: `{"key":"k","value":1}`},
		step{Tool: "handoff", Text: `{"summary":"Written.","notes":["port 81"]}`},
		step{Tool: "handoff", Text: `{"summary":"Written.","decisions":[{"decision":"Use CSV"}]}`}, step{Hang: true})
	b := acptest.New(t, r.Workspace, "b", acptest.Script{Plain: true, Steps: []step{
		{Tool: "finish", Text: `{"summary":"Checked.","result":"many"}`}, {Tool: "finish", Text: `{"summary":"Checked.","result":3}`}}})
	r.StartWorker(NewWorker(t, fmt.Sprintf(`
agents:
  - {name: a, role: Build it., acp: %s, requires: [decisions], tools: [state_set]}
  - {name: b, acp: %s, output: {type: integer}}`, a.Command(), b.Command()), nil))
	id := r.Send("Export the orders", "Keep the API")
	s := r.Ends(id, events.Completed)

	Contains(t, a.Heard(), "mode: default", "Build it.", "Export the orders", "Keep the API", "the handoff lacks decisions")
	Contains(t, b.Heard(), "Keep the API", "Use CSV", "port 81", "does not fit its schema")
	Equal(t, "result", string(s.Result), "3")
	Equal(t, "written", fmt.Sprint(s.State.Evidence.Written), "[a.txt]")
	Equal(t, "command", s.State.Evidence.Commands[0].Command, "cat a.txt")
	Equal(t, "cost", s.Usage.Cost, 0.25)
	var calls []string
	for _, f := range All[events.ToolFinished](r, id) {
		calls = append(calls, f.Name)
	}
	Equal(t, "calls", fmt.Sprint(calls), "[update_plan edit_file run_command state_set handoff finish]")
	Contains(t, HistoryText(r, id), "I will write it.", "+one", "- [ ] Write")
	Equal(t, "prompts shown again", baton.Prompts(Must(r.Events(r.Ctx, id))(t))[0].Messages[0].Content, a.Prompts()[0])
}

func TestTheToolServerNeedsItsTokenAndEndsWithTheTurn(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Hang: true})
	stop := r.StartWorker(alone(r, a, "", ""))
	id := r.Send("Go")
	hears(r, a, "prompt")
	status := func() int {
		response, err := http.Post(regexp.MustCompile(`http://\S+`).FindString(a.Heard()), "application/json", nil)
		if err != nil {
			return 0
		}
		NoError(t, response.Body.Close())
		return response.StatusCode
	}
	Equal(t, "without the token", status(), http.StatusUnauthorized)
	Must(r.Cancel(r.Ctx, id))(t)
	Eventually(t, "the server is gone", func() bool { return status() == 0 })
	stop()
}

func TestItsTextStreams(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Hang: true}, step{Say: "Thinking aloud"}, step{Hang: true})
	r.StartWorker(alone(r, a, "", ""))
	id := r.Send("Go")
	hears(r, a, "prompt")
	var text string
	NoError(t, r.FollowLive(r.Ctx, id, func(e baton.Event) bool {
		if e.Type() == (events.TurnStarted{}).Type() {
			NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "Speak"}))
		}
		return e.To != events.Done
	}, func(p baton.Piece) {
		text += p.Text
		Must(r.Cancel(r.Ctx, id))(t)
	}))
	Equal(t, "text", text, "Thinking aloud")
}

func TestOneThatStopsIsAskedOnceAndThenSpokenFor(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Write: "a.txt", Text: "x"}, step{Say: "The file is there."}, step{Stop: true}, step{Say: "As I said."})
	r.StartWorker(alone(r, a, "", ""))
	s := r.Ends(r.Send("Go"), events.Completed)
	Equal(t, "prompts", len(a.Prompts()), 2)
	Contains(t, a.Prompts()[1], "call finish")
	Contains(t, s.Output, "The file is there.")
	Equal(t, "completed", fmt.Sprint(s.State.Completed), "[Wrote a.txt]")
	Equal(t, "tokens", s.Usage.Tokens(), 2000)
}

func TestOneThatCouldDoNothingFailsTheRun(t *testing.T) {
	for want, steps := range map[string][]step{
		"Please log in.":          {{Say: "Please log in."}},
		"no such tool":            {{Tool: "recall", Text: `{"query":"x"}`}, {Shell: "echo no such tool; false"}, {Say: "Done."}},
		"check its API key":       {{Fail: `{"errorKind":"authentication_failed"}`}},
		"quota is spent for good": {{Fail: `{"message":"quota is spent for good"}`}},
		"exited with status 2":    slices.Repeat([]step{{Exit: true}}, 4),
	} {
		t.Run(want, func(t *testing.T) {
			r := NewRig(t)
			r.StartWorker(alone(r, scripted(r, "a", steps...), "", "triggers: {errors: 2}"))
			Contains(t, r.Ends(r.Send("Go"), events.Failed).Error, want)
		})
	}
}

func TestAProgramThatCannotStartSaysWhy(t *testing.T) {
	for command, want := range map[string]string{
		"no-such-assistant": "no-such-assistant is not on PATH",
		"[sh, -c, 'echo not JSON; echo bad flag >&2; exit 3']": "exited with status 3: bad flag",
	} {
		t.Run(want, func(t *testing.T) {
			r := NewRig(t)
			r.StartWorker(NewWorker(t, "agents: [{name: a, acp: "+command+"}]", nil))
			Contains(t, r.Ends(r.Send("Go"), events.Failed).Error, "a could not start", want)
		})
	}
}

func TestPermissionRequestsAreApprovals(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Shell: "echo listed"}, step{Write: "a.txt", Text: "new\n"}, step{Shell: "touch b.txt"},
		step{Shell: "rm -rf src"}, finish)
	r.StartWorker(alone(r, a, "require_approval: true, auto_approve: ['echo *']", ""))
	id := r.Send("Go")
	Contains(t, AwaitNth[events.ApprovalRequested](r, id, 1).Approvals[0].Preview, "+++ b/a.txt", "+new")
	Equal(t, "written early", r.Read("a.txt"), "")
	Must(r.Approve(r.Ctx, id, ""))(t)
	Equal(t, "preview", AwaitNth[events.ApprovalRequested](r, id, 2).Approvals[0].Preview, "touch b.txt")
	Must(r.Deny(r.Ctx, id, "", "one file is enough"))(t)
	s := r.Ends(id, events.Completed)
	Equal(t, "written", r.Read("a.txt"), "new\n")
	Equal(t, "commands", len(s.State.Evidence.Commands), 1)
	Contains(t, a.Prompts()[1], "touch b.txt", "one file is enough")
	Contains(t, a.Prompts()[2], "rm -rf src", "not run")
	Lacks(t, a.Heard(), "resumed")
}

func TestAnApprovalSurvivesARestartAndHoldsOnce(t *testing.T) {
	r := NewRig(t)
	add := step{Shell: "echo x >> log"}
	a := scripted(r, "a", add, add, add, finish)
	w := alone(r, a, "require_approval: [run_command]", "")
	stop := r.StartWorker(w)
	id := r.Send("Go")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	stop()
	Must(r.Approve(r.Ctx, id, ""))(t)
	r.StartWorker(w)
	AwaitNth[events.ApprovalRequested](r, id, 2)
	Equal(t, "log", r.Read("log"), "x\n")
	Contains(t, a.Heard(), "resumed")
	Contains(t, a.Prompts()[1], "it is approved now", add.Shell)
	Lacks(t, HistoryText(r, id), "replayed history", "outcome unknown")
}

func TestItAsksTheUserAndHearsTheirMessages(t *testing.T) {
	r := NewRig(t)
	a := acptest.New(t, r.Workspace, "a", acptest.Script{
		Steps: []step{{Tool: "ask", Text: `{"question":"Which port?"}`}}, Later: [][]step{{}, {{Shell: "exec sleep 600"}}, {finish}}})
	r.StartWorker(alone(r, a, "tools: [ask]", ""))
	id := r.Send("Go")
	AwaitNth[events.QuestionAsked](r, id, 1)
	Must(r.Answer(r.Ctx, id, baton.Answer{Text: "8081"}))(t)
	hears(r, a, "The user answered: 8081")
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "Use tabs"}))
	AwaitNth[events.ToolStarted](r, id, 1)
	NoError(t, r.Say(r.Ctx, id, baton.Message{Text: "Stop sleeping", Now: true}))
	r.Ends(id, events.Completed)
	Contains(t, a.Heard(), "Use tabs", "Stop sleeping", "outcome unknown")
}

func TestEachTriggerReachesIt(t *testing.T) {
	fail, work := step{Shell: "false"}, step{Shell: "true"}
	for kind, c := range map[events.TriggerKind]struct {
		steps []step
		rest  string
	}{
		events.ContextTrigger: {steps: []step{work, {Used: 82_000}}},
		events.PhaseTrigger:   {steps: []step{{Tool: "note", Text: `{"phase":"test"}`}}},
		events.ErrorsTrigger:  {steps: []step{fail, fail}, rest: "triggers: {errors: 2}"},
		events.TimeTrigger:    {steps: []step{work}, rest: "triggers: {time: 0.05}\nlimits: {turn_timeout: 60s}"},
		events.RequestTrigger: {steps: []step{work}},
	} {
		t.Run(string(kind), func(t *testing.T) {
			r := NewRig(t)
			a := acptest.New(t, r.Workspace, "a", acptest.Script{Steps: c.steps, Later: [][]step{
				{{Tool: "note", Text: `{"summary":"Half done.","notes":["port 81"]}`}}, {finish}}})
			r.StartWorker(alone(r, a, "", c.rest))
			id := r.Send("Go")
			if kind == events.RequestTrigger {
				AwaitNth[events.ToolFinished](r, id, 1)
				NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{}))
			}
			r.Ends(id, events.Completed)
			Equal(t, "cause", All[events.Handoff](r, id)[1].Cause, kind)
			Contains(t, a.Prompts()[1], "Call note now")
			Contains(t, a.Prompts()[2], "Half done.", "port 81")
			Equal(t, "sessions", strings.Count(a.Heard(), "new: "), 2)
		})
	}
}

func TestSpendLimitsStopIt(t *testing.T) {
	for _, limit := range []string{"max_tokens: 5000", "max_cost: 1"} {
		t.Run(limit, func(t *testing.T) {
			r := NewRig(t)
			r.StartWorker(alone(r, scripted(r, "a", step{Used: 6000, Cost: 1.5}, step{Hang: true}), "", "limits: {"+limit+"}"))
			Contains(t, r.Ends(r.Send("Go"), events.Failed).Error, limit[:8])
		})
	}
}

func TestAfterItsDeathItResumesOrIsToldItsSteps(t *testing.T) {
	for _, plain := range []bool{false, true} {
		t.Run(fmt.Sprint("plain ", plain), func(t *testing.T) {
			r := NewRig(t)
			a := acptest.New(t, r.Workspace, "a", acptest.Script{Plain: plain, Steps: []step{{Write: "a.txt", Text: "x"}, {Shell: "kill -9 $PPID"}, finish}})
			r.StartWorker(alone(r, a, "", ""))
			r.Ends(r.Send("Export the orders"), events.Completed)
			again := a.Prompts()[1]
			Contains(t, again, "kill -9", "outcome unknown")
			Equal(t, "resumed", strings.Contains(a.Heard(), "resumed"), !plain)
			Equal(t, "told the task and its steps", strings.Contains(again, "Export the orders") && strings.Contains(again, "a.txt"), plain)
		})
	}
}

func TestTheSandboxHoldsItToItsPathsAndFollowsItsClaims(t *testing.T) {
	needSandbox(t)
	r := NewRig(t)
	r.Write("docs/a", "theirs")
	r.Write("go.mod", "old")
	a := acptest.New(t, r.Workspace, "a", acptest.Script{
		Steps: []step{{Shell: "echo mine > docs/a"}, {Shell: "echo early > go.mod"}, {Write: "docs/a", Text: "mine"}},
		Later: [][]step{{{Tool: "claim", Text: `{"paths":["go.mod"]}`}}, {{Shell: "echo new >> go.mod"}, finish}}})
	r.StartWorker(NewWorker(t, fmt.Sprintf(`
conflict_zones: [{path: go.mod, rule: exclusive}]
agents: [{name: a, acp: %s, tools: [claim], finish: true}, {name: b, command: ["true"], owns: [docs]}]`, a.Command()), nil))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Equal(t, "files", r.Read("docs/a")+" "+r.Read("go.mod"), "theirs oldnew\n")
	Contains(t, HistoryText(r, id), "Read-only file system")
	Contains(t, a.Prompts()[1], "docs/a", "not run")
}

func TestItFansOut(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Tool: "fan_out", Text: `{"branches":[{"agent":"hand","task":"Look"}],"then":"hand"}`}, step{Hang: true})
	m := Scripted(map[string][]provider.Reply{"hand": {Say("Looked."), Say("Joined.")}})
	r.StartWorker(NewWorker(t, "agents: [{name: a, acp: "+a.Command()+", fan_out: [hand]}, {name: hand, role: Help.}]", m))
	Equal(t, "output", r.Ends(r.Send("Go"), events.Completed).Output, "Joined.")
}

func TestItsChangesToARunsOwnFilesTravel(t *testing.T) {
	r := NewRig(t)
	files := t.TempDir()
	WriteFile(t, files, "a.txt", "old\n")
	a := scripted(r, "a", step{Shell: "echo new >> a.txt"}, step{Tool: "handoff", Text: `{"summary":"Added."}`}, step{Hang: true})
	r.StartWorker(NewWorker(t, "sandbox: \"off\"\nagents: [{name: a, acp: "+a.Command()+"}, {name: b, command: [cat, a.txt]}]", nil))
	id := Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: "Go", Files: files}))(t)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "old\nnew")
	var diff strings.Builder
	NoError(t, r.Diff(r.Ctx, id, &diff))
	Contains(t, diff.String(), "+new")
}

func TestItIsToldOfARunsOwnFolderAndOfItsMove(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Write: "a.txt", Text: "x"}, step{Shell: "true"}, finish)
	w := alone(r, a, "require_approval: [run_command]", "sandbox: \"off\"\nprepare: echo no network; false")
	stop := r.StartWorker(w)
	id := Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: "Go", Files: t.TempDir()}))(t)
	AwaitNth[events.ApprovalRequested](r, id, 1)
	stop()
	Must(r.Approve(r.Ctx, id, ""))(t)
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Contains(t, a.Prompts()[0], "this run's own copy", "failed: exit code 1")
	Contains(t, a.Prompts()[1], "This turn has moved", "before you were restarted", "it is approved now")
	Lacks(t, a.Heard(), "resumed")
}
