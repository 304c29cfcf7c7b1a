package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// onServer returns a worker whose agents use a strict mock server, through the real client.
func onServer(t *testing.T, server *mockmodel.Server, yaml string) baton.Worker {
	w := NewWorker(t, fmt.Sprintf("providers: {default: {type: openai, base_url: %q, model: mock}}\n", server.URL)+yaml, nil)
	w.Providers = nil
	return w
}

func offers(tools []provider.Tool, name string) bool {
	for _, tool := range tools {
		if tool.Name == name {
			return true
		}
	}
	return false
}

func triggers(r *Rig, id string) string {
	var kinds []string
	for _, t := range All[events.Trigger](r, id) {
		kinds = append(kinds, string(t.Kind))
	}
	return strings.Join(kinds, " ")
}

// highest returns the greatest number that a pattern captures in text, or -1.
func highest(pattern, text string) int {
	most := -1
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(m[1])
		most = max(most, n)
	}
	return most
}

var rules = []string{"Never touch \"vendor/\"\n  nor go.sum", "只用中文回答 | <b>", "Tabs\tstay"}

func checkRequests(t *testing.T, server *mockmodel.Server, window int) {
	t.Helper()
	for _, q := range server.Requests() {
		if q.Tokens > window {
			t.Errorf("a request of %d tokens overflowed the window", q.Tokens)
		}
		Contains(t, q.Text(), rules...)
	}
}

func TestWorkOfTenWindowsFinishesOnAModelThatNeverSummarises(t *testing.T) {
	const window, files = 4000, 50
	r := NewRig(t)
	for i := range files {
		r.Write(fmt.Sprint("part", i, ".txt"), strings.Repeat("Plain words fill this line. ", 120))
	}
	// It has no memory but its prompt, and calls read_file even when asked for a handoff.
	server := mockmodel.Start(t, mockmodel.Options{Window: window, Reply: func(q mockmodel.Request) mockmodel.Reply {
		if next := highest(`part(\d+)\.txt`, string(q.Body)) + 1; next < files || !offers(q.Tools, "read_file") {
			return mockmodel.Call("read_file", fmt.Sprintf(`{"path":"part%d.txt"}`, next))
		}
		return mockmodel.Say("all read")
	}})
	r.StartWorker(onServer(t, server, "agents: [{name: a, role: Read., tools: [read_file]}]"))
	id := r.Send("Read every part", rules...)
	r.Ends(id, events.Completed)
	Equal(t, "reads", len(All[events.ToolFinished](r, id)), files)
	Contains(t, triggers(r, id), strings.Repeat("context ", 9))
	checkRequests(t, server, window)
}

func TestATaskOfTenWindowsCanBeReadThroughRecall(t *testing.T) {
	const window = 4000
	r := NewRig(t)
	task := strings.Repeat("Plain words fill this line. ", 3000) + "The password is swordfish. " + strings.Repeat("More plain words follow. ", 3200)
	server := mockmodel.Start(t, mockmodel.Options{Window: window, Reply: func(q mockmodel.Request) mockmodel.Reply {
		if strings.Contains(q.Text(), "swordfish") {
			return mockmodel.Say("found")
		}
		return mockmodel.Call("recall", `{"query":"password"}`)
	}})
	r.StartWorker(onServer(t, server, "agents: [{name: a, role: Read.}]"))
	r.Ends(r.Send(task, rules...), events.Completed)
	Equal(t, "requests", len(server.Requests()), 2)
	checkRequests(t, server, window)
}

func TestConstraintsThatCannotFitFailAtOnce(t *testing.T) {
	r := NewRig(t)
	server := mockmodel.Start(t, mockmodel.Options{Window: 2000})
	r.StartWorker(onServer(t, server, Pair))
	Contains(t, r.Ends(r.Send("Go", strings.Repeat("A long rule. ", 2000)), events.Failed).Error, "constraints cannot fit")
	Equal(t, "requests", len(server.Requests()), 0)
}

func TestOverflowGivesAFreshContextWithTheModelsOwnHandoff(t *testing.T) {
	r := NewRig(t)
	var calls atomic.Int32
	m := &Model{Reply: func(context.Context, provider.Request) (provider.Reply, error) {
		switch calls.Add(1) {
		case 1:
			return Call("note", `{"constraints":["noted \"late\""]}`), nil
		case 2:
			return provider.Reply{}, &provider.OverflowError{Message: "too long"}
		case 3:
			return Call("handoff", `{"summary":"half way","next_steps":["the other half"]}`), nil
		}
		return Say("done"), nil
	}}
	r.StartWorker(NewWorker(t, "protocol: hybrid_min\nagents: [{name: a, role: A.}]", m))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Equal(t, "triggers", triggers(r, id), "context")
	Contains(t, m.LastText(), "half way", "the other half")
	for _, q := range m.Asked()[1:] {
		Contains(t, TextOf(q), `noted "late"`)
	}
}

func TestAProviderThatAlwaysOverflowsEndsTheRun(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, &Model{Reply: func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, &provider.OverflowError{Message: "too long"}
	}}))
	Contains(t, r.Ends(r.Send("Go"), events.Failed).Error, "cannot fit")
}

func TestAWindowThatWasOverstatedIsLearntFromOneOverflow(t *testing.T) {
	r := NewRig(t)
	r.Write("f", strings.Repeat("Plain words fill this line. ", 200))
	var reads atomic.Int32
	server := mockmodel.Start(t, mockmodel.Options{Window: 6000, Reply: func(q mockmodel.Request) mockmodel.Reply {
		if !offers(q.Tools, "read_file") || reads.Add(1) > 20 {
			return mockmodel.Say(fmt.Sprint("read ", reads.Load()))
		}
		return mockmodel.Call("read_file", `{"path":"f"}`)
	}})
	w := onServer(t, server, "agents: [{name: a, role: Read., tools: [read_file]}]")
	overstated := w.Team.Providers["default"]
	overstated.ContextWindow = 100_000
	w.Team.Providers["default"] = overstated
	r.StartWorker(w)
	id := r.Send("Read")
	r.Ends(id, events.Completed)
	Equal(t, "overflows", len(All[events.ModelFailed](r, id)), 1)
}

func TestANewPhaseIsABoundary(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, Scripted(map[string][]provider.Reply{
		"a": {Call("note", `{"phase":"design"}`), Say("designed"), Call("handoff", `{"summary":"built","phase":"test"}`)},
		"b": {Say("done")},
	})))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Equal(t, "triggers", triggers(r, id), "phase phase")
	var flow []string
	for _, h := range All[events.Handoff](r, id) {
		flow = append(flow, h.State.To+":"+h.State.Phase+":"+h.State.Summary)
	}
	Equal(t, "handoffs", strings.Join(flow, " "), "a:: a:design:designed b:test:built")
}

func TestErrorsGoToOnErrorWithTheLog(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {Call("read_file", `{"path":"missing.txt"}`)}, "b": {Say("rescued")}})
	r.StartWorker(NewWorker(t, "triggers: {errors: 3}\nagents: [{name: a, role: A., tools: [read_file], on_error: b}, {name: b, role: B.}]", m))
	id := r.Send("Go")
	Equal(t, "output", r.Ends(id, events.Completed).Output, "rescued")
	Equal(t, "failed calls", len(All[events.ToolFinished](r, id)), 3)
	Equal(t, "triggers", triggers(r, id), "errors")
	Contains(t, m.LastText(), "missing.txt", "Fixes tried by a")
}

func TestErrorsWithoutOnErrorGetOneFreshStart(t *testing.T) {
	r := NewRig(t)
	m := &Model{Reply: func(context.Context, provider.Request) (provider.Reply, error) {
		return provider.Reply{}, errors.New("the server is down")
	}}
	r.StartWorker(NewWorker(t, "triggers: {errors: 2}"+Pair, m))
	id := r.Send("Go")
	Contains(t, r.Ends(id, events.Failed).Error, "after a fresh start", "the server is down")
	Equal(t, "triggers", triggers(r, id), "errors errors")
	Equal(t, "model calls", len(m.Asked()), 4)
}

func TestAHungCallIsCutOffAndTheAgentGoesOn(t *testing.T) {
	r, g, m := NewRig(t), NewGate(), ThroughTheGate()
	r.StartWorker(g.Worker(t, "limits: {turn_timeout: 3s}\n"+Gated, m))
	id := r.Send("Wait")
	r.Ends(id, events.Completed)
	Equal(t, "triggers", triggers(r, id), "time")
	Contains(t, m.LastText(), "turn_timeout", "Go on with the task")
}

func TestARequestedHandoffWaitsForTheStep(t *testing.T) {
	r, g := NewRig(t), NewGate()
	m := Scripted(map[string][]provider.Reply{"a": {Call("gate", `{}`), Say("as far as I got")}, "c": {Say("taken over")}})
	r.StartWorker(g.Worker(t, "agents: [{name: a, role: A., tools: [gate]}, {name: b, role: B.}, {name: c, role: C.}]", m))
	id := r.Send("Wait")
	<-g.Entered
	if err := r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "nobody"}); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a request for an unknown agent gave %v", err)
	}
	NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "C"}))
	close(g.Open)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "taken over")
	Equal(t, "triggers", triggers(r, id), "request")
	Equal(t, "the call's result", All[events.ToolFinished](r, id)[0].Output, "through")
	Contains(t, m.LastText(), "as far as I got")
}

func TestLongOutputIsStoredWholeAndCanBePaged(t *testing.T) {
	r := NewRig(t)
	half := strings.Repeat("0123456789 filler\n", 300_000)
	whole := "HEAD\n" + half + "the needle is here\n" + half + "TAIL"
	m := Scripted(map[string][]provider.Reply{"a": {
		Call("dump", `{}`), Call("recall", `{"query":"needle"}`),
		Call("recall", fmt.Sprintf(`{"call_id":"c1","offset":%d}`, len(half)+5)), Say("done"),
	}})
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [dump]}]", m)
	w.Tools = []*tools.Tool{tools.New("dump", "Dump.", func(context.Context, struct{}) (string, error) { return whole, nil })}
	r.StartWorker(w)
	id := r.Send("Dump")
	r.Ends(id, events.Completed)
	results := All[events.ToolFinished](r, id)
	Contains(t, results[0].Output, "HEAD", "TAIL", `call_id "c1"`)
	Contains(t, results[1].Output, "the needle is here")
	Contains(t, results[2].Output[:20], "the needle is here")
	Contains(t, results[2].Output, "go on from offset")
	Equal(t, "stored whole", Must(r.Output(r.Ctx, results[0]))(t) == whole, true)
}

func TestRecallFindsWhatTheProtocolLeftOut(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("handoff", `{"summary":"s","decisions":[{"decision":"Use SQLite","rationale":"one file"}]}`)},
		"b": {Call("recall", `{"query":"sqlite","call_id":"made up"}`), Say("done")},
	})
	r.StartWorker(NewWorker(t, "protocol: hybrid_min"+Pair, m))
	r.Ends(r.Send("Go"), events.Completed)
	Equal(t, "shown at first", strings.Contains(TextOf(m.Asked()[1]), "SQLite"), false)
	Contains(t, m.LastText(), "Use SQLite", "one file")
}

func TestMemoryReachesLaterRuns(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {Call("remember", `{"text":"CI is slow on Mondays"}`), Say("done")}})
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [remember]}]", m))
	r.Ends(r.Send("One"), events.Completed)
	r.Ends(r.Send("Two"), events.Completed)
	Equal(t, "shown in the first run", strings.Contains(TextOf(m.Asked()[0]), "Mondays"), false)
	Contains(t, TextOf(m.Asked()[2]), "CI is slow on Mondays")
}

func TestAnAgentIsToldWhatChangedSinceTheHandoff(t *testing.T) {
	r := NewRig(t)
	r.Write("schema.sql", "v1")
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("handoff", `{"summary":"s","important_files":["schema.sql"],"decisions":["Freeze schema.sql"]}`)},
		"b": {Say("done")},
	})
	w := NewWorker(t, Pair, m)
	w.Agents = []string{"a"}
	r.StartWorker(w)
	id := r.Send("Go")
	AwaitNth[events.Handoff](r, id, 2)
	r.Write("schema.sql", "v2")
	w.Agents = []string{"b"}
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	drift := All[events.TurnStarted](r, id)[1].Prompt.Drift
	Contains(t, drift, "schema.sql", "Freeze schema.sql")
	Contains(t, m.LastText(), strings.TrimSpace(drift))
}

func TestOpaqueFieldsStayWithinTheTurnAcrossWorkers(t *testing.T) {
	r, g := NewRig(t), NewGate()
	signed := Call("gate", `{}`)
	signed.Opaque = json.RawMessage(`{"signature":"abc"}`)
	m := Scripted(map[string][]provider.Reply{"a": {signed, Say("on")}, "b": {Say("done")}})
	w := g.Worker(t, "agents: [{name: a, role: A., tools: [gate]}, {name: b, role: B.}]", m)
	w.Grace = 1
	stop := r.StartWorker(w)
	id := r.Send("Go")
	<-g.Entered
	stop()
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "sent back", string(m.Asked()[1].Messages[2].Opaque), `{"signature":"abc"}`)
	Equal(t, "messages for the next agent", len(m.Asked()[2].Messages), 2)
}
