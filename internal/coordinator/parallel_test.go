package coordinator_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

func failures(r *Rig, id string) string {
	var list []string
	for _, f := range All[events.ToolFinished](r, id) {
		if !f.Success {
			list = append(list, f.Error)
		}
	}
	return strings.Join(list, "\n")
}

func TestAJoinMergesEveryBranchOnce(t *testing.T) {
	r, g := NewRig(t), NewGate()
	r.StartCoordinator() // a second one
	m := ByTask(map[string][]provider.Reply{
		"top":    {FanOut("left=l/", "right=r/", "doomed")},
		"left":   {FanOut("deep=l/deep")},
		"deep":   {CallWrite("l/deep/x", "deep"), CallWrite("r/x", "trespass"), Call("finish", `{"summary":"dug","decisions":["go deep"]}`)},
		"right":  {CallWrite("r/x", "right"), CallWrite("free", "free"), Call("finish", `{"summary":"went right","constraints":["stay right"]}`)},
		"doomed": {Call("finish", `{"summary":"no luck","failed":true,"risks":["luck"]}`)},
	})
	r.StartWorker(g.Worker(t, Crew, m))
	id := r.Send("top", "the rule")
	s := r.Ends(id, events.Completed)
	Equal(t, "files", r.Read("l/deep/x")+r.Read("r/x")+r.Read("free"), "deeprightfree")
	Contains(t, failures(r, id), "r/x", "branch b2")
	Contains(t, m.LastText(), "go deep", "stay right", "luck", "went right", "gave up: no luck", "dug")
	Equal(t, "hops", s.Hops, 7)
	Equal(t, "handoffs", len(All[events.Handoff](r, id)), 7)
	Equal(t, "task", s.State.Task, "top")
	for _, q := range m.Asked() {
		Contains(t, TextOf(q), "the rule")
	}
}

func TestFanOutsThatBreakARuleAreRefusedBeforeTheyStart(t *testing.T) {
	r, g := NewRig(t), NewGate()
	r.StartWorker(g.Worker(t, "limits: {max_branches: 3}"+Crew+"  - {name: scribe, role: Write., owns: [docs]}", ByTask(map[string][]provider.Reply{
		"top": {FanOut("a=src/**", "b=src/a.go"), FanOut("a=docs/x"), FanOut("a=../out"), FanOut("one", "two")},
		"one": {FanOut("three", "four")},
	})))
	id := r.Send("top")
	r.Ends(id, events.Completed)
	Contains(t, failures(r, id), "owns overlap", "which scribe owns", "../out", "max_branches reached")
	Equal(t, "branches", len(All[events.BranchFinished](r, id)), 2)
}

func TestASpendLimitHoldsAcrossBranches(t *testing.T) {
	r, g := NewRig(t), NewGate()
	m := Replying(func(q provider.Request) provider.Reply {
		reply := Call("note", `{}`)
		if q.Origin.Task == "top" {
			reply = FanOut("a", "b", "c", "d")
		}
		reply.PromptTokens = 100
		return reply
	})
	r.StartWorker(g.Worker(t, "limits: {max_tokens: 2000}"+Crew, m))
	s := r.Ends(r.Send("top"), events.Failed)
	Contains(t, s.Error, "max_tokens")
	Equal(t, "usage", s.Usage.PromptTokens, 100*len(m.Asked()))
	if calls := len(m.Asked()); calls < 20 || calls > 20+3 {
		t.Errorf("%d calls, want 20 and at most 3 more in flight", calls)
	}
}

func TestCancelReachesEveryBranchAndFreesItsLeases(t *testing.T) {
	r, g := NewRig(t), NewGate()
	w := g.Worker(t, Crew, ByTask(map[string][]provider.Reply{
		"top": {FanOut("wait=a", "nest=b")}, "nest": {FanOut("wait=b/c")}, "wait": {Call("gate", `{}`)},
	}))
	w.Lease = time.Hour // so only the notice can reach the branches, and no lease expires
	r.StartWorker(w)
	id := r.Send("top")
	<-g.Entered
	<-g.Entered
	holders, _, err := r.Locks(r.Ctx)
	NoError(t, err)
	Equal(t, "holders", len(holders), 2)
	Equal(t, "branches", len(Must(r.Status(r.Ctx, id))(t).Branches), 3)
	Must(r.Cancel(r.Ctx, id))(t)
	<-g.Left
	<-g.Left
	// This run can start only once the paths are free.
	r.StartWorker(baton.Worker{Team: baton.Team{Name: "next", Agents: []baton.Agent{{Name: "x", Owns: []string{"a", "b"},
		Func: func(context.Context, baton.State) (baton.Update, error) { return baton.Update{}, nil }}}}})
	Equal(t, "the next run", Must(r.SubmitAndWait(r.Ctx, baton.Task{Team: "next", Text: "x"}))(t).Status, events.Completed)
}

func TestATurnWaitsForItsPathsWithoutASlot(t *testing.T) {
	r, g := NewRig(t), NewGate()
	m := ByTask(map[string][]provider.Reply{"hold": {Call("gate", `{}`)}, "intrude": {CallWrite("src/a.go", "x"), Call("claim", `{"paths":["free","src/*.go"]}`)}})
	w := g.Worker(t, "agents: [{name: a, role: A., tools: [gate], owns: ['src/**']}]", m)
	w.Lease = time.Hour
	r.StartWorker(w)
	first := r.Send("hold")
	<-g.Entered

	other := NewWorker(t, "agents: [{name: a, role: A., owns: [src/a.go]}, {name: b, role: B.}]", m)
	other.Team.Name, other.Concurrency = "other", 1
	r.StartWorker(other)
	second := Must(r.Submit(r.Ctx, baton.Task{Team: "other", Text: "wait"}))(t)
	Contains(t, AwaitNth[events.TurnBlocked](r, second, 1).Reason, first)
	third := Must(r.Submit(r.Ctx, baton.Task{Team: "other", Text: "wait too"}))(t)
	AwaitNth[events.TurnBlocked](r, third, 1) // so the one slot was free
	Equal(t, "status", Must(r.Status(r.Ctx, second))(t).Status, events.Waiting)
	holders, waiters, err := r.Locks(r.Ctx)
	NoError(t, err)
	Equal(t, "holders and waiters", fmt.Sprint(len(holders), len(waiters)), "1 2")

	intruder := NewWorker(t, "agents: [{name: a, role: A., tools: [write_file, claim]}]", m)
	intruder.Team.Name = "intruder"
	r.StartWorker(intruder)
	refused := Must(r.SubmitAndWait(r.Ctx, baton.Task{Team: "intruder", Text: "intrude"}))(t)
	Equal(t, "refusals that name the holder", strings.Count(failures(r, refused.ID), first), 2)

	close(g.Open)
	for _, id := range []string{first, second, third} {
		r.Ends(id, events.Completed)
	}
}

func TestOwnersAndZonesDecideWhoWrites(t *testing.T) {
	r := NewRig(t)
	r.Write("LOG", "old\n")
	r.StartWorker(NewWorker(t, `
coordinator: b
triggers: {errors: 0}
conflict_zones: [{path: LOG, rule: append_only}, {path: go.mod, rule: coordinator_only}, {path: "db/*", rule: exclusive}]
agents:
  - {name: a, role: A., tools: [write_file, append_file], owns: [src]}
  - {name: b, role: B., tools: [write_file], owns: [docs]}
`, Scripted(map[string][]provider.Reply{
		"a": {CallWrite("src/x", "a"), CallWrite("docs/x", "a"), CallWrite("LOG", "a"), CallWrite("go.mod", "a"), CallWrite("db/x", "a"),
			Call("append_file", `{"path":"LOG","content":"new\n"}`), Say("on")},
		"b": {CallWrite("go.mod", "b"), CallWrite("src/x", "b"), CallWrite("db/x", "b"), Say("done")},
	})))
	id := r.Send("Write")
	r.Ends(id, events.Completed)
	Equal(t, "files", strings.Join([]string{r.Read("src/x"), r.Read("docs/x"), r.Read("LOG"), r.Read("go.mod"), r.Read("db/x")}, "|"), "a||old\nnew\n|b|b")
	Equal(t, "refusals", len(strings.Split(failures(r, id), "\n")), 4)
}

func TestAStaleWriteIsRefusedUntilTheFileIsReadAgain(t *testing.T) {
	r, g := NewRig(t), NewGate()
	r.Write("f", "one")
	read := Call("read_file", `{"path":"f"}`)
	r.StartWorker(g.Worker(t, "agents: [{name: a, role: A., tools: [gate, read_file, write_file]}]",
		ByTask(map[string][]provider.Reply{"edit": {read, Call("gate", `{}`), CallWrite("f", "stale"), read, CallWrite("f", "fresh")}})))
	id := r.Send("edit")
	<-g.Entered
	r.Write("f", "two")
	close(g.Open)
	r.Ends(id, events.Completed)
	results := All[events.ToolFinished](r, id)
	Equal(t, "the stale write", results[2].Success, false)
	Equal(t, "what was read again", results[3].Output, "two")
	Equal(t, "file", r.Read("f"), "fresh")
}

func TestBranchesShareStateAtomically(t *testing.T) {
	r, g := NewRig(t), NewGate()
	replies, tasks := map[string][]provider.Reply{}, strings.Split("abcdefgh", "")
	for _, task := range tasks {
		replies[task] = []provider.Reply{
			Call("state_append", fmt.Sprintf(`{"key":"seen by","value":%q}`, task)),
			Call("state_set", `{"key":"winner","value":{"n":12345678901234567890},"revision":0}`),
		}
	}
	replies["top"] = []provider.Reply{FanOut(tasks...)}
	r.StartWorker(g.Worker(t, Crew, ByTask(replies)))
	id := r.Send("top")
	r.Ends(id, events.Completed)
	Equal(t, "losers", strings.Count(failures(r, id), "conflict"), len(tasks)-1)
	state := Must(r.SharedState(r.Ctx, id))(t)
	seen := strings.Split(strings.Trim(string(state[0].Value), `["]`), `","`)
	Equal(t, "appended", strings.Join(slices.Sorted(slices.Values(seen)), ""), "abcdefgh")
	Equal(t, "set", string(state[1].Value), `{"n":12345678901234567890}`)
}

func TestACampaignRunsItsOpenEntries(t *testing.T) {
	r, g := NewBareRig(t), NewGate()
	campaign := Must(team.ParseCoordination([]byte(`
coordination:
  task: Translate
  agents:
    - {id: german, scope: de, owns: [docs/de/], status: in_progress}
    - {id: hand, scope: fr, owns: [docs/fr/*], status: in_progress}
    - {id: dutch, scope: nl, owns: [docs/nl/], status: completed}
  shared_state: {done: [intro]}
  conflict_zones: [{path: docs/index.json, rule: One agent rebuilds this at a time}]
`)))(t)
	m := ByTask(map[string][]provider.Reply{
		"de": {CallWrite("docs/de/a", "de"), CallWrite("docs/fr/a", "de")},
		"fr": {CallWrite("docs/fr/a", "fr"), Call("state_append", `{"key":"done","value":"fr"}`)},
	})
	w := g.Worker(t, Crew, m)
	w.Workspace = r.Workspace
	s := Must(r.Run(r.Ctx, w, baton.Task{Campaign: &campaign}))(t)
	Equal(t, "status", s.Status, events.Completed)
	Contains(t, s.Output, "done with de", "done with fr")
	Equal(t, "files", r.Read("docs/de/a")+r.Read("docs/fr/a"), "defr")
	Equal(t, "model calls", len(m.Asked()), 6)
	Equal(t, "shared state", string(Must(r.SharedState(r.Ctx, s.ID))(t)[0].Value), `["intro","fr"]`)
	Contains(t, m.LastText(), "One agent rebuilds this at a time", "Translate")
}

func TestFilesTravelBetweenWorkersAndMergeAtTheJoin(t *testing.T) {
	r, g := NewRig(t), NewGate()
	r.Write("seed", "from the user")
	m := ByTask(map[string][]provider.Reply{
		"top":    {CallWrite("plan", "by the lead"), FanOut("left=l", "right=r")},
		"left":   {Call("read_file", `{"path":"plan"}`), CallWrite("l/x", "left"), CallWrite("both", "left")},
		"right":  {Call("read_file", `{"path":"seed"}`), CallWrite("r/x", "right"), CallWrite("both", "right")},
		"joined": {Call("read_file", `{"path":"l/x"}`)},
	})
	for _, name := range []string{"lead", "hand"} {
		w := g.Worker(t, "workspace: per_run"+Crew, m)
		w.Agents, w.Workspace = []string{name}, t.TempDir()
		r.StartWorker(w)
	}
	id := Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: "top", Files: r.Workspace}))(t)
	r.Ends(id, events.Completed)
	Equal(t, "failed calls", failures(r, id), "")
	Contains(t, m.LastText(), "did not merge cleanly", "both")
	Equal(t, "the user's folder", r.Read("plan"), "")

	out := t.TempDir()
	NoError(t, r.ExportFiles(r.Ctx, id, out))
	for name, want := range map[string]string{"seed": "from the user", "plan": "by the lead", "l/x": "left", "r/x": "right", "both": "left", "both.conflict-b2": "right"} {
		Equal(t, name, string(Must(os.ReadFile(filepath.Join(out, name)))(t)), want)
	}
	var patch strings.Builder
	NoError(t, r.Diff(r.Ctx, id, &patch))
	Contains(t, patch.String(), "+by the lead")
}

func TestAWorkerThatTakesOverGetsTheFilesOfTheLastCall(t *testing.T) {
	r, g := NewRig(t), NewGate()
	w := g.Worker(t, "workspace: per_run\nagents: [{name: a, role: A., tools: [gate, read_file, write_file]}]",
		ByTask(map[string][]provider.Reply{"go": {CallWrite("f", "kept"), Call("gate", `{}`), Call("read_file", `{"path":"f"}`)}}))
	w.Grace, w.Workspace = 1, t.TempDir()
	stop := r.StartWorker(w)
	id := r.Send("go")
	<-g.Entered
	stop()
	Equal(t, "folders left behind", len(Must(os.ReadDir(w.Workspace))(t)), 0)
	w.Workspace = t.TempDir()
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	read, notice, _ := strings.Cut(All[events.ToolFinished](r, id)[2].Output, "\n")
	Equal(t, "read by the second worker", read, "kept")
	Contains(t, notice, "moved to another copy")
}
