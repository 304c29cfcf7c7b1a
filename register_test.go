package baton_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/provider"
)

// logged returns the rig as seen by another client, and a way to read that client's log.
func logged(r *Rig) (*Rig, func() string) {
	file := Must(os.Create(filepath.Join(r.T.TempDir(), "log")))(r.T)
	other := *r
	other.Client = Must(baton.Connect(r.Ctx, baton.Options{DataDir: r.DataDir, Logger: new(zerolog.New(file))}))(r.T)
	r.T.Cleanup(func() {
		other.Close()
		file.Close()
	})
	return &other, func() string { return string(Must(os.ReadFile(file.Name()))(r.T)) }
}

func awaitLog(t *testing.T, log func() string, words string) {
	t.Helper()
	Eventually(t, words, func() bool { return strings.Contains(log(), words) })
}

func versionsOfTurns(r *Rig, id string) (versions []string) {
	for _, e := range Must(r.Events(r.Ctx, id))(r.T) {
		if e.TeamVersion != "" {
			versions = append(versions, e.Agent+"@"+e.TeamVersion)
		}
	}
	return versions
}

func workers(r *Rig, describe func(kvstate.Presence) string) string {
	var list []string
	for _, p := range Must(r.Agents(r.Ctx))(r.T) {
		list = append(list, describe(p))
	}
	return strings.Join(list, " ")
}

func TestAWorkerTakesUpAChangedTeamWhileATurnGoesOn(t *testing.T) {
	r, log := logged(NewRig(t))
	gate, changes := NewGate(), make(chan baton.Team)
	model := Scripted(map[string][]provider.Reply{"a": {Call("gate", `{}`), Say("over to b")}, "b": {Say("done")}, "c": {Say("on")}})
	edition := func(version, agents string) baton.Worker {
		w := gate.Worker(t, "agents: "+agents, model)
		w.Team.Version, w.Changes = version, changes
		return w
	}
	r.StartWorker(edition("1", "[{name: a, role: A., tools: [gate]}, {name: b, role: Old role.}]"))
	id := r.Send("work")
	<-gate.Entered
	standing := func(p kvstate.Presence) string { return fmt.Sprint(p.Agent, "@", p.TeamVersion, ":", p.Busy) }
	Eventually(t, "one busy agent", func() bool { return workers(r, standing) == "a@1:1 b@1:0" })

	changes <- edition("wrong", "[{name: a, role: A., tools: [absent]}]").Team
	awaitLog(t, log, "not reloaded")
	Equal(t, "the workers after a wrong team", workers(r, standing), "a@1:1 b@1:0")

	changes <- edition("2", "[{name: c, role: C.}, {name: b, role: New role.}]").Team
	awaitLog(t, log, `"team_version":"2","message":"reloaded"`)
	Contains(t, log(), `"agent":"a","open_runs":1,"runs":["`+id)
	Equal(t, "the run of the lost agent", Must(r.Status(r.Ctx, id))(t).Status, events.Running)
	later := r.Ends(r.Send("later"), events.Completed)
	Equal(t, "a later run", fmt.Sprint(versionsOfTurns(r, later.ID)), "[c@2 b@2]")

	close(gate.Open)
	r.Ends(id, events.Completed)
	Equal(t, "the run under way", fmt.Sprint(versionsOfTurns(r, id)), "[a@1 b@2]")
	Equal(t, "calls of the tool", gate.Runs.Load(), 1)
	Contains(t, model.LastText(), "New role.")
	Eventually(t, "the lost agent to go", func() bool { return workers(r, standing) == "b@2:0 c@2:0" })
}

func TestWorkersThatDisagreeWarn(t *testing.T) {
	r, log := logged(NewBareRig(t))
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	Lacks(t, log(), "disagree")
	r.StartWorker(NewWorker(t, Pair+"limits: {max_hops: 9}", provider.Echo{}))
	Contains(t, log(), "disagree")
}

func TestARunOfALostAgentSaysSoAndMovesWithItsWork(t *testing.T) {
	r := NewRig(t)
	model := Scripted(map[string][]provider.Reply{
		"old": {CallWrite("a.txt", "A"), Call("read_file", `{"path": "a.txt"}`), CallWrite("b.txt", "B"), CallWrite("c.txt", "C"), Call("run_command", `{"command": "true"}`)},
		"new": {Say("done")},
	})
	stop := r.StartWorker(NewWorker(t, "agents: [{name: old, role: O., tools: [read_file, write_file, run_command], require_approval: [run_command]}]", model))
	id := r.Send("work", "Keep the API")
	Must(r.WaitForPerson(r.Ctx, id))(t)
	stop()
	r.StartWorker(NewWorker(t, "agents: [{name: new, role: N.}]", model))

	listed := Must(r.Runs(r.Ctx, baton.Filter{Status: events.Waiting}))(t)
	Equal(t, "runs that wait", len(listed), 1)
	for _, s := range []baton.Status{listed[0], Must(r.Status(r.Ctx, id))(t)} {
		Contains(t, s.WaitingFor, "old, an agent that no longer exists", "baton handoff "+id+" --to")
	}
	for _, to := range []string{"", "old"} {
		if err := r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: to}); !errors.Is(err, baton.ErrRefused) {
			t.Errorf("a handoff to %q gave %v", to, err)
		}
	}
	NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "New"}))
	s := r.Ends(id, events.Completed)
	Equal(t, "completed", fmt.Sprint(s.State.Completed), "[Wrote a.txt Wrote b.txt Wrote c.txt]")
	Contains(t, model.LastText(), "Keep the API", "Wrote a.txt", "no longer has old")
}

func TestABranchOfALostAgentMoves(t *testing.T) {
	r := NewRig(t)
	model := Scripted(map[string][]provider.Reply{"lead": {FanOut("left"), Say("joined")}, "helper": {Say("done")}})
	lead := NewWorker(t, "agents: [{name: lead, role: L., fan_out: [hand], finish: true}, {name: hand, role: H.}]", model)
	lead.Agents = []string{"lead"}
	stop := r.StartWorker(lead)
	id := r.Send("work")
	AwaitNth[events.Handoff](r, id, 2)
	stop()
	r.StartWorker(NewWorker(t, "agents: [{name: lead, role: L., fan_out: [helper], finish: true}, {name: helper, role: H.}]", model))
	Contains(t, Must(r.Status(r.Ctx, id))(t).WaitingFor, "hand, an agent that no longer exists", "--branch b1")
	NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "helper", Branch: "b1"}))
	Equal(t, "output", r.Ends(id, events.Completed).Output, "joined")
}

func TestARunWithoutDaemonsMovesToARenamedAgent(t *testing.T) {
	r, log := logged(NewBareRig(t))
	gate := NewGate()
	before := gate.Worker(t, Gated, ThroughTheGate())
	before.Workspace, before.Grace = r.Workspace, 1
	interrupted, interrupt := context.WithCancel(r.Ctx)
	go func() {
		<-gate.Entered
		interrupt()
	}()
	_, err := r.Run(interrupted, before, baton.Task{ID: "r", Text: "work"})
	Equal(t, "interrupted", errors.Is(err, context.Canceled), true)

	after := NewWorker(t, "agents: [{name: b, role: B.}]", Replying(sayDone))
	after.Workspace = r.Workspace
	resumed := make(chan error, 1)
	go func() {
		_, err := r.Run(r.Ctx, after, baton.Task{ID: "r"})
		resumed <- err
	}()
	awaitLog(t, log, "no longer has an agent")
	Eventually(t, "the move", func() bool { return r.RequestHandoff(r.Ctx, "r", baton.HandoffRequest{To: "b"}) == nil })
	NoError(t, <-resumed)
	Equal(t, "agent", r.Ends("r", events.Completed).Agent, "b")
}
