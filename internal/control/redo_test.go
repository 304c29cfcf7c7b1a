package control_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

var giveUp = Call("finish", `{"summary":"stuck","failed":true,"constraints":["keep this"]}`)

func askedFor(m *Model, task string) (n int) {
	for _, q := range m.Asked() {
		if q.Origin.Task == task {
			n++
		}
	}
	return n
}

func TestRetryKeepsTheFactsOfAnAgentThatGaveUp(t *testing.T) {
	r, m := NewRig(t), Scripted(map[string][]provider.Reply{"a": {giveUp, Say("done")}})
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A.}]", m))
	id := r.Send("Work")
	r.Ends(id, events.Failed)
	Must(r.Retry(r.Ctx, id))(t)
	Equal(t, "constraints", fmt.Sprint(r.Ends(id, events.Completed).State.Constraints), "[keep this]")
	Contains(t, m.Asked()[1].Messages[1].Content, "keep this")
}

func TestRetryRedoesFailedBranchesAndKeepsTheOthers(t *testing.T) {
	r, g := NewRig(t), NewGate()
	m := ByTask(map[string][]provider.Reply{
		"top":  {FanOut("good", "bad")},
		"good": {CallWrite("good", "once")},
		"bad":  {CallWrite("early", "first try"), giveUp, CallWrite("late", "second try")},
	})
	r.StartWorker(g.Worker(t, "workspace: per_run"+Crew, m))
	id := r.Send("top")
	s := r.Ends(id, events.Completed)
	Equal(t, "warnings", fmt.Sprint(s.Warnings), "[branch b2 (hand) failed: hand gave up: stuck]")
	Equal(t, "failed branches", len(s.Branches), 1)
	Equal(t, "its stage", s.Branches[0].Status, events.Failed)

	Must(r.Retry(r.Ctx, id))(t)
	s = r.Ends(id, events.Completed)
	Equal(t, "what still tells of a failure", len(s.Warnings)+len(s.Branches)+len(s.State.Errors), 0)
	Equal(t, "model calls of the branch that succeeded", askedFor(m, "good"), 2)
	Equal(t, "hops", s.Hops, len(All[events.Handoff](r, id)))
	Contains(t, m.LastText(), "done with bad", "keep this")
	out := t.TempDir()
	NoError(t, r.ExportFiles(r.Ctx, id, out))
	Equal(t, "files", len(Must(os.ReadDir(out))(t)), 3)
	Equal(t, "the redone work", string(Must(os.ReadFile(filepath.Join(out, "late")))(t)), "second try")
	if _, err := r.Retry(r.Ctx, id); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a retry with nothing left to redo: %v", err)
	}
}

func TestRedoneBranchesDoNotSkipTheirReviewer(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"lead":     {Call("fan_out", `{"branches":[{"agent":"hand","task":"part"}],"then":"reviewer"}`)},
		"hand":     {giveUp, Say("mended")},
		"reviewer": {Call("handoff", `{"summary":"reviewed"}`)},
		"shipper":  {giveUp, Say("shipped")},
	})
	r.StartWorker(NewWorker(t, `agents: [{name: lead, role: L., fan_out: [hand]}, {name: reviewer, role: R.}, {name: shipper, role: S., handoffs: [], finish: true}, {name: hand, role: H.}]`, m))
	id := r.Send("Ship")
	r.Ends(id, events.Failed)
	before := len(m.Asked())
	Must(r.Retry(r.Ctx, id))(t)
	r.Ends(id, events.Completed)
	var order []string
	for _, q := range m.Asked()[before:] {
		order = append(order, q.Origin.Agent)
	}
	Equal(t, "who worked", fmt.Sprint(order), "[hand reviewer shipper]")
}

func TestRetryRedoesTheFailedEntriesOfACampaign(t *testing.T) {
	r, g := NewRig(t), NewGate()
	campaign := Must(team.ParseCoordination([]byte(`coordination: {task: Translate, agents: [{id: german, scope: de}, {id: french, scope: fr}]}`)))(t)
	m := ByTask(map[string][]provider.Reply{"fr": {giveUp}})
	w := g.Worker(t, Crew, m)
	r.StartWorker(w)
	w.Workspace = r.Workspace
	s := Must(r.Run(r.Ctx, w, baton.Task{Campaign: &campaign}))(t)
	Equal(t, "status", s.Status, events.Failed)
	Equal(t, "workspace", s.Workspace, r.Workspace)
	Equal(t, "workspace after the retry", Must(r.Retry(r.Ctx, s.ID))(t).Workspace, r.Workspace)
	Contains(t, r.Ends(s.ID, events.Completed).Output, "done with de", "done with fr")
	Equal(t, "model calls of the entry that succeeded", askedFor(m, "de"), 1)
}

func TestAJoinWhoseFilesCannotBeMergedFailsAndCanBeRetried(t *testing.T) {
	r, g := NewBareRig(t), NewGate()
	stop := r.StartCoordinator()
	r.StartWorker(g.Worker(t, "workspace: per_run"+Crew, ByTask(map[string][]provider.Reply{
		"top": {FanOut("left", "right")}, "left": {CallWrite("l", "left"), Call("gate", "{}")}, "right": {CallWrite("r", "right")},
	})))
	id := r.Send("top")
	AwaitNth[events.Handoff](r, id, 3)
	stop()
	close(g.Open)
	AwaitNth[events.BranchFinished](r, id, 2)
	objects := Must(journal.New(Underneath(r)).Objects(r.Ctx))(t)
	tree := id + "/" + All[events.BranchFinished](r, id)[0].Progress.Files.Tree
	manifest := Must(objects.GetBytes(r.Ctx, tree))(t)
	NoError(t, objects.Delete(r.Ctx, tree))
	r.StartCoordinator()
	Contains(t, r.Ends(id, events.Failed).Error, "cannot be merged")

	Must(objects.PutBytes(r.Ctx, tree, manifest))(t)
	Must(r.Retry(r.Ctx, id))(t)
	r.Ends(id, events.Completed)
	Equal(t, "ends of branches", len(All[events.BranchFinished](r, id)), 2)
}

func TestARequestOverrulesAFanOutThatIsNotYetStored(t *testing.T) {
	r, g := NewRig(t), NewGate()
	var requested atomic.Bool
	far, _ := r.BehindProxy(func(_ *natstest.Proxy, e baton.Event) {
		if _, reserved := e.Data.(events.BranchesReserved); reserved && !requested.Swap(true) {
			if err := r.RequestHandoff(r.Ctx, e.Run, baton.HandoffRequest{To: "hand"}); err != nil {
				t.Error(err)
			}
		}
	})
	far.StartWorker(g.Worker(t, Crew, Scripted(map[string][]provider.Reply{"lead": {FanOut("part"), Say("over")}, "hand": {Say("taken over")}})))
	id := r.Send("top")
	Equal(t, "output", r.Ends(id, events.Completed).Output, "taken over")
	Equal(t, "a fan-out", slices.Contains(r.Types(id), "fanout"), false)
}

func TestAForkToAnAgentThatDoesNotExistIsRefused(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A.}]", Scripted(map[string][]provider.Reply{"a": {Say("done")}})))
	id := r.Send("Work")
	r.Ends(id, events.Completed)
	_, err := r.Fork(r.Ctx, id, baton.Fork{Hop: 1, ID: "fork", State: &baton.State{Task: "Work", To: "ghost"}})
	if !errors.Is(err, baton.ErrRefused) || !strings.Contains(err.Error(), `no agent "ghost"`) {
		t.Errorf("got %v", err)
	}
	if _, err := r.Status(r.Ctx, "fork"); !errors.Is(err, baton.ErrNotFound) {
		t.Errorf("the refused fork: %v", err)
	}
}
