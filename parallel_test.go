package baton_test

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
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

const crew = `
agents:
  - {name: lead, role: Lead., fan_out: [hand], finish: true, tools: [read_file, write_file]}
  - {name: hand, role: Work., fan_out: [hand], tools: [gate, write_file, append_file, read_file, claim, release, state_append, state_set, state_get]}
`

// byTask gives the replies listed for each task in order, counted within a turn, and then "done".
// The lead's second turn is listed under "joined".
func byTask(replies map[string][]provider.Reply) *model {
	return replying(func(q provider.Request) provider.Reply {
		mine, step := replies[q.Origin.Task], 0
		if strings.Contains(q.Origin.Summary, "branches have ended") {
			mine = replies["joined"]
		}
		for _, m := range q.Messages {
			if m.Role == provider.Assistant {
				step++
			}
		}
		if step < len(mine) {
			return mine[step]
		}
		return say("done with " + q.Origin.Task)
	})
}

// fanOut starts a branch of hand for each "task" or "task=pattern".
func fanOut(tasks ...string) provider.Reply {
	var branches []string
	for _, given := range tasks {
		task, pattern, _ := strings.Cut(given, "=")
		branches = append(branches, strings.Replace(fmt.Sprintf(`{"agent":"hand","task":%q,"owns":[%q]}`, task, pattern), `[""]`, `[]`, 1))
	}
	return call("fan_out", `{"branches":[`+strings.Join(branches, ",")+`]}`)
}

func write(path, content string) provider.Reply {
	return call("write_file", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content))
}

func failures(r *rig, id string) string {
	var list []string
	for _, f := range all[events.ToolFinished](r, id) {
		if !f.Success {
			list = append(list, f.Error)
		}
	}
	return strings.Join(list, "\n")
}

func TestAJoinMergesEveryBranchOnce(t *testing.T) {
	r, g := newRig(t), newGate()
	r.coordinate() // a second one
	m := byTask(map[string][]provider.Reply{
		"top":    {fanOut("left=l/", "right=r/", "doomed")},
		"left":   {fanOut("deep=l/deep")},
		"deep":   {write("l/deep/x", "deep"), write("r/x", "trespass"), call("finish", `{"summary":"dug","decisions":["go deep"]}`)},
		"right":  {write("r/x", "right"), write("free", "free"), call("finish", `{"summary":"went right","constraints":["stay right"]}`)},
		"doomed": {call("finish", `{"summary":"no luck","failed":true,"risks":["luck"]}`)},
	})
	r.serve(g.worker(t, crew, m))
	id := r.submit("top", "the rule")
	s := r.ends(id, events.Completed)
	equal(t, "files", r.read("l/deep/x")+r.read("r/x")+r.read("free"), "deeprightfree")
	contains(t, failures(r, id), "r/x", "branch b2")
	contains(t, m.lastText(), "go deep", "stay right", "luck", "went right", "gave up: no luck", "dug")
	equal(t, "hops", s.Hops, 7)
	equal(t, "handoffs", len(all[events.Handoff](r, id)), 7)
	equal(t, "task", s.State.Task, "top")
	for _, q := range m.asked() {
		contains(t, textOf(q), "the rule")
	}
}

func TestFanOutsThatBreakARuleAreRefusedBeforeTheyStart(t *testing.T) {
	r, g := newRig(t), newGate()
	r.serve(g.worker(t, "limits: {max_branches: 3}"+crew+"  - {name: scribe, role: Write., owns: [docs]}", byTask(map[string][]provider.Reply{
		"top": {fanOut("a=src/**", "b=src/a.go"), fanOut("a=docs/x"), fanOut("a=../out"), fanOut("one", "two")},
		"one": {fanOut("three", "four")},
	})))
	id := r.submit("top")
	r.ends(id, events.Completed)
	contains(t, failures(r, id), "owns overlap", "which scribe owns", "../out", "max_branches reached")
	equal(t, "branches", len(all[events.BranchFinished](r, id)), 2)
}

func TestASpendLimitHoldsAcrossBranches(t *testing.T) {
	r, g := newRig(t), newGate()
	m := replying(func(q provider.Request) provider.Reply {
		reply := call("note", `{}`)
		if q.Origin.Task == "top" {
			reply = fanOut("a", "b", "c", "d")
		}
		reply.PromptTokens = 100
		return reply
	})
	r.serve(g.worker(t, "limits: {max_tokens: 2000}"+crew, m))
	s := r.ends(r.submit("top"), events.Failed)
	contains(t, s.Error, "max_tokens")
	equal(t, "usage", s.Usage.PromptTokens, 100*len(m.asked()))
	if calls := len(m.asked()); calls < 20 || calls > 20+3 {
		t.Errorf("%d calls, want 20 and at most 3 more in flight", calls)
	}
}

func TestCancelReachesEveryBranchAndFreesItsLeases(t *testing.T) {
	r, g := newRig(t), newGate()
	w := g.worker(t, crew, byTask(map[string][]provider.Reply{
		"top": {fanOut("wait=a", "nest=b")}, "nest": {fanOut("wait=b/c")}, "wait": {call("gate", `{}`)},
	}))
	w.Lease = time.Hour // so only the notice can reach the branches, and no lease expires
	r.serve(w)
	id := r.submit("top")
	<-g.entered
	<-g.entered
	holders, _, err := r.Locks(r.ctx)
	check(t, err)
	equal(t, "holders", len(holders), 2)
	equal(t, "branches", len(must(r.Status(r.ctx, id))(t).Branches), 3)
	must(r.Cancel(r.ctx, id))(t)
	<-g.left
	<-g.left
	// This run can start only once the paths are free.
	r.serve(baton.Worker{Team: baton.Team{Name: "next", Agents: []baton.Agent{{Name: "x", Owns: []string{"a", "b"},
		Func: func(context.Context, baton.State) (baton.Update, error) { return baton.Update{}, nil }}}}})
	equal(t, "the next run", must(r.SubmitAndWait(r.ctx, baton.Task{Team: "next", Text: "x"}))(t).Status, events.Completed)
}

func TestATurnWaitsForItsPathsWithoutASlot(t *testing.T) {
	r, g := newRig(t), newGate()
	m := byTask(map[string][]provider.Reply{"hold": {call("gate", `{}`)}, "intrude": {write("src/a.go", "x"), call("claim", `{"paths":["free","src/*.go"]}`)}})
	w := g.worker(t, "agents: [{name: a, role: A., tools: [gate], owns: ['src/**']}]", m)
	w.Lease = time.Hour
	r.serve(w)
	first := r.submit("hold")
	<-g.entered

	other := worker(t, "agents: [{name: a, role: A., owns: [src/a.go]}, {name: b, role: B.}]", m)
	other.Team.Name, other.Concurrency = "other", 1
	r.serve(other)
	second := must(r.Submit(r.ctx, baton.Task{Team: "other", Text: "wait"}))(t)
	contains(t, awaitNth[events.TurnBlocked](r, second, 1).Reason, first)
	third := must(r.Submit(r.ctx, baton.Task{Team: "other", Text: "wait too"}))(t)
	awaitNth[events.TurnBlocked](r, third, 1) // so the one slot was free
	equal(t, "status", must(r.Status(r.ctx, second))(t).Status, events.Waiting)
	holders, waiters, err := r.Locks(r.ctx)
	check(t, err)
	equal(t, "holders and waiters", fmt.Sprint(len(holders), len(waiters)), "1 2")

	intruder := worker(t, "agents: [{name: a, role: A., tools: [write_file, claim]}]", m)
	intruder.Team.Name = "intruder"
	r.serve(intruder)
	refused := must(r.SubmitAndWait(r.ctx, baton.Task{Team: "intruder", Text: "intrude"}))(t)
	equal(t, "refusals that name the holder", strings.Count(failures(r, refused.ID), first), 2)

	close(g.open)
	for _, id := range []string{first, second, third} {
		r.ends(id, events.Completed)
	}
}

func TestOwnersAndZonesDecideWhoWrites(t *testing.T) {
	r := newRig(t)
	r.write("LOG", "old\n")
	r.serve(worker(t, `
coordinator: b
triggers: {errors: 0}
conflict_zones: [{path: LOG, rule: append_only}, {path: go.mod, rule: coordinator_only}, {path: "db/*", rule: exclusive}]
agents:
  - {name: a, role: A., tools: [write_file, append_file], owns: [src]}
  - {name: b, role: B., tools: [write_file], owns: [docs]}
`, scripted(map[string][]provider.Reply{
		"a": {write("src/x", "a"), write("docs/x", "a"), write("LOG", "a"), write("go.mod", "a"), write("db/x", "a"),
			call("append_file", `{"path":"LOG","content":"new\n"}`), say("on")},
		"b": {write("go.mod", "b"), write("src/x", "b"), write("db/x", "b"), say("done")},
	})))
	id := r.submit("Write")
	r.ends(id, events.Completed)
	equal(t, "files", strings.Join([]string{r.read("src/x"), r.read("docs/x"), r.read("LOG"), r.read("go.mod"), r.read("db/x")}, "|"), "a||old\nnew\n|b|b")
	equal(t, "refusals", len(strings.Split(failures(r, id), "\n")), 4)
}

func TestAStaleWriteIsRefusedUntilTheFileIsReadAgain(t *testing.T) {
	r, g := newRig(t), newGate()
	r.write("f", "one")
	read := call("read_file", `{"path":"f"}`)
	r.serve(g.worker(t, "agents: [{name: a, role: A., tools: [gate, read_file, write_file]}]",
		byTask(map[string][]provider.Reply{"edit": {read, call("gate", `{}`), write("f", "stale"), read, write("f", "fresh")}})))
	id := r.submit("edit")
	<-g.entered
	r.write("f", "two")
	close(g.open)
	r.ends(id, events.Completed)
	results := all[events.ToolFinished](r, id)
	equal(t, "the stale write", results[2].Success, false)
	equal(t, "what was read again", results[3].Output, "two")
	equal(t, "file", r.read("f"), "fresh")
}

func TestBranchesShareStateAtomically(t *testing.T) {
	r, g := newRig(t), newGate()
	replies, tasks := map[string][]provider.Reply{}, strings.Split("abcdefgh", "")
	for _, task := range tasks {
		replies[task] = []provider.Reply{
			call("state_append", fmt.Sprintf(`{"key":"seen by","value":%q}`, task)),
			call("state_set", `{"key":"winner","value":{"n":12345678901234567890},"revision":0}`),
		}
	}
	replies["top"] = []provider.Reply{fanOut(tasks...)}
	r.serve(g.worker(t, crew, byTask(replies)))
	id := r.submit("top")
	r.ends(id, events.Completed)
	equal(t, "losers", strings.Count(failures(r, id), "conflict"), len(tasks)-1)
	state := must(r.SharedState(r.ctx, id))(t)
	seen := strings.Split(strings.Trim(string(state[0].Value), `["]`), `","`)
	equal(t, "appended", strings.Join(slices.Sorted(slices.Values(seen)), ""), "abcdefgh")
	equal(t, "set", string(state[1].Value), `{"n":12345678901234567890}`)
}

func TestACampaignRunsItsOpenEntries(t *testing.T) {
	r, g := newBareRig(t), newGate()
	campaign := must(team.ParseCoordination([]byte(`
coordination:
  task: Translate
  agents:
    - {id: german, scope: de, owns: [docs/de/], status: in_progress}
    - {id: hand, scope: fr, owns: [docs/fr/*], status: in_progress}
    - {id: dutch, scope: nl, owns: [docs/nl/], status: completed}
  shared_state: {done: [intro]}
  conflict_zones: [{path: docs/index.json, rule: One agent rebuilds this at a time}]
`)))(t)
	m := byTask(map[string][]provider.Reply{
		"de": {write("docs/de/a", "de"), write("docs/fr/a", "de")},
		"fr": {write("docs/fr/a", "fr"), call("state_append", `{"key":"done","value":"fr"}`)},
	})
	w := g.worker(t, crew, m)
	w.Workspace = r.workspace
	s := must(r.Run(r.ctx, w, baton.Task{Campaign: &campaign}))(t)
	equal(t, "status", s.Status, events.Completed)
	contains(t, s.Output, "done with de", "done with fr")
	equal(t, "files", r.read("docs/de/a")+r.read("docs/fr/a"), "defr")
	equal(t, "model calls", len(m.asked()), 6)
	equal(t, "shared state", string(must(r.SharedState(r.ctx, s.ID))(t)[0].Value), `["intro","fr"]`)
	contains(t, m.lastText(), "One agent rebuilds this at a time", "Translate")
}

func TestFilesTravelBetweenWorkersAndMergeAtTheJoin(t *testing.T) {
	r, g := newRig(t), newGate()
	r.write("seed", "from the user")
	m := byTask(map[string][]provider.Reply{
		"top":    {write("plan", "by the lead"), fanOut("left=l", "right=r")},
		"left":   {call("read_file", `{"path":"plan"}`), write("l/x", "left"), write("both", "left")},
		"right":  {call("read_file", `{"path":"seed"}`), write("r/x", "right"), write("both", "right")},
		"joined": {call("read_file", `{"path":"l/x"}`)},
	})
	for _, name := range []string{"lead", "hand"} {
		w := g.worker(t, "workspace: per_run"+crew, m)
		w.Agents, w.Workspace = []string{name}, t.TempDir()
		r.serve(w)
	}
	id := must(r.Submit(r.ctx, baton.Task{Team: "t", Text: "top", Files: r.workspace}))(t)
	r.ends(id, events.Completed)
	equal(t, "failed calls", failures(r, id), "")
	contains(t, m.lastText(), "did not merge cleanly", "both")
	equal(t, "the user's folder", r.read("plan"), "")

	out := t.TempDir()
	check(t, r.ExportFiles(r.ctx, id, out))
	for name, want := range map[string]string{"seed": "from the user", "plan": "by the lead", "l/x": "left", "r/x": "right", "both": "left", "both.conflict-b2": "right"} {
		equal(t, name, string(must(os.ReadFile(filepath.Join(out, name)))(t)), want)
	}
	var patch strings.Builder
	check(t, r.Diff(r.ctx, id, &patch))
	contains(t, patch.String(), "+by the lead")
}

func TestAWorkerThatTakesOverGetsTheFilesOfTheLastCall(t *testing.T) {
	r, g := newRig(t), newGate()
	w := g.worker(t, "workspace: per_run\nagents: [{name: a, role: A., tools: [gate, read_file, write_file]}]",
		byTask(map[string][]provider.Reply{"go": {write("f", "kept"), call("gate", `{}`), call("read_file", `{"path":"f"}`)}}))
	w.Grace, w.Workspace = 1, t.TempDir()
	stop := r.serve(w)
	id := r.submit("go")
	<-g.entered
	stop()
	equal(t, "folders left behind", len(must(os.ReadDir(w.Workspace))(t)), 0)
	w.Workspace = t.TempDir()
	r.serve(w)
	r.ends(id, events.Completed)
	equal(t, "read by the second worker", all[events.ToolFinished](r, id)[2].Output, "kept")
}
