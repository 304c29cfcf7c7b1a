package agent_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/mockmodel"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

func TestEveryFactReachesTheTwentiethAgent(t *testing.T) {
	r := NewRig(t)
	yaml := "agents:\n"
	for i := range 20 {
		yaml += fmt.Sprintf("  - {name: a%d, role: Work.}\n", i)
	}
	m := Replying(func(q provider.Request) provider.Reply {
		if q.Origin.Agent == "a19" {
			return Say("done")
		}
		return Call("handoff", strings.ReplaceAll(
			`{"summary":"s","decisions":[{"decision":"decision of @.","rationale":"reason of @."}],"constraints":["rule of @."]}`, "@", q.Origin.Agent))
	})
	r.StartWorker(NewWorker(t, yaml, m))
	s := r.Ends(r.Send("Build it", "the user's own rule"), events.Completed)
	Equal(t, "hops", s.Hops, 20)
	Equal(t, "output", s.Output, "done")
	Contains(t, m.LastText(), "the user's own rule")
	for i := range 19 {
		Contains(t, m.LastText(), fmt.Sprintf("decision of a%d.", i), fmt.Sprintf("reason of a%d.", i), fmt.Sprintf("rule of a%d.", i))
	}
}

func TestToolHandoffToolRunsBothToolsAndHandsOffOnce(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, Scripted(map[string][]provider.Reply{
		"a": {Call("write_file", `{"path":"1","content":"one"}`, "handoff", `{"summary":"wrote"}`, "write_file", `{"path":"2","content":"two"}`)},
		"b": {Say("ok")},
	})))
	id := r.Send("Write")
	s := r.Ends(id, events.Completed)
	Equal(t, "files", r.Read("1")+r.Read("2"), "onetwo")
	Equal(t, "evidence", strings.Join(s.State.Evidence.Written, ","), "1,2")
	Equal(t, "events", strings.Join(r.Types(id), " "), "handoff turn.started model.replied tool.started tool.finished "+
		"tool.started tool.finished handoff turn.started model.replied run.completed")
}

func TestConcurrentRunsNeverSeeEachOther(t *testing.T) {
	r := NewRig(t)
	m := Replying(func(q provider.Request) provider.Reply {
		if len(q.Messages) == 2 {
			return Call("note", fmt.Sprintf(`{"risks":[%q]}`, q.Origin.Task))
		}
		return Say(q.Origin.Task)
	})
	r.StartWorker(NewWorker(t, Pair, m))
	r.StartWorker(NewWorker(t, Pair, m))
	var wg sync.WaitGroup
	for i := range 30 {
		wg.Go(func() {
			task := fmt.Sprintf("<secret %d>", i)
			if s, err := r.SubmitAndWait(r.Ctx, baton.Task{Team: "t", Text: task}); err != nil || s.Output != task {
				t.Errorf("%s gave %q, %v", task, s.Output, err)
			}
		})
	}
	wg.Wait()
	Equal(t, "model calls", len(m.Asked()), 30*4)
	for _, q := range m.Asked() {
		Equal(t, "foreign secrets", strings.Count(TextOf(q), "<secret")-strings.Count(TextOf(q), q.Origin.Task), 0)
	}
}

func TestATaskWaitsForItsAgent(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, Pair, provider.Echo{})
	NoError(t, r.Register(r.Ctx, w.Team))
	id := r.Send("write file out.txt content hello")
	s := Must(r.Status(r.Ctx, id))(t)
	Equal(t, "status", s.Status, events.Queued)
	Equal(t, "waiting for", s.WaitingFor, "a worker for a")
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "file", r.Read("out.txt"), "hello")
}

func TestATurnWithoutModelOrToolIsOneAppend(t *testing.T) {
	r := NewRig(t)
	decide := func(context.Context, baton.State) (baton.Update, error) {
		return baton.Update{Decisions: []baton.Decision{{Decision: "go"}}}, nil
	}
	r.StartWorker(baton.Worker{
		Team:      baton.Team{Name: "t", Agents: []baton.Agent{{Name: "f", Func: decide}, {Name: "e", Role: "Echo."}}},
		Providers: map[string]provider.Provider{"default": provider.Echo{}}, Lease: time.Hour,
	})
	id := r.Send("Pass")
	Equal(t, "decided by", r.Ends(id, events.Completed).State.Decisions[0].By, "f")
	Equal(t, "events", strings.Join(r.Types(id), " "), "handoff handoff run.completed")
}

func TestNothingRunsForATaskThatWasCancelledInItsQueue(t *testing.T) {
	r := NewRig(t)
	tasks := make(chan string, 2)
	w := baton.Worker{Concurrency: 1, Team: baton.Team{Name: "t", Agents: []baton.Agent{{
		Name: "f", Func: func(_ context.Context, s baton.State) (baton.Update, error) {
			tasks <- s.Task
			return baton.Update{}, nil
		},
	}}}}
	NoError(t, r.Register(r.Ctx, w.Team))
	Must(r.Cancel(r.Ctx, r.Send("Unwanted")))(t)
	r.StartWorker(w)
	r.Ends(r.Send("Wanted"), events.Completed)
	Equal(t, "the first task that ran", <-tasks, "Wanted")
}

func TestBadEndingsGoBackToTheModel(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {
			Call("finish", `{"summary":"skip the review"}`),
			Call("handoff", `{"summary":"s"}`),
			Say("no decisions here either"),
			Call("note", `{"risks":["r"]}`),
			Call("handoff", `{"to":"nobody","summary":"s","decisions":["d"]}`),
			Call("handoff", `{"summary":"s","decisions":["d"],"retire":[{"item":"keep me","why":"annoying"}]}`),
			Call("handoff", `{"summary": "broken`),
			Call("handoff", `{"to":"B","summary":"s","decisions":["d"]}`),
		},
		"b": {Say("reviewed")},
	})
	r.StartWorker(NewWorker(t, "agents:\n  - {name: a, role: First., requires: [decisions]}\n  - {name: b, role: Second.}", m))
	s := r.Ends(r.Send("Go", "keep me"), events.Completed)
	Equal(t, "output", s.Output, "reviewed")
	Equal(t, "constraints", strings.Join(s.State.Constraints, ""), "keep me")
	Contains(t, TextOf(m.Asked()[7]), "may not finish", `cannot hand off to "nobody"`, "lacks decisions", "could not be used", "invalid arguments")
}

func TestLimitsEndARun(t *testing.T) {
	loop := "agents:\n  - {name: a, role: A.}\n  - {name: b, role: B., handoffs: [a]}\n"
	counting := func(q provider.Request) provider.Reply {
		reply := Call("handoff", fmt.Sprintf(`{"summary":"round %d"}`, q.Origin.Replies))
		reply.PromptTokens, reply.CompletionTokens = 100, 10
		return reply
	}
	priced := "providers: {default: {type: echo, price: {input: 10000, output: 0}}}\n"
	for name, c := range map[string]struct {
		yaml  string
		reply func(provider.Request) provider.Reply
		cause string
		calls int
	}{
		"hops":   {"limits: {max_hops: 5}\n", counting, "max_hops", 5},
		"tokens": {"limits: {max_tokens: 300}\n", counting, "max_tokens", 3},
		"cost":   {priced + "limits: {max_cost: 1.5}\n", counting, "max_cost", 2},
		"steps":  {"limits: {max_steps: 4}\n", func(provider.Request) provider.Reply { return Call("note", `{}`) }, "max_steps", 4},
		"cycle":  {"", func(provider.Request) provider.Reply { return Call("handoff", `{"summary":"over to you"}`) }, "b → a → b", 5},
		"empty":  {"", func(provider.Request) provider.Reply { return Say(" ") }, "unusable replies in a row: it was empty", 4},
	} {
		t.Run(name, func(t *testing.T) {
			r, m := NewRig(t), Replying(c.reply)
			r.StartWorker(NewWorker(t, c.yaml+loop, m))
			Contains(t, r.Ends(r.Send("Loop"), events.Failed).Error, c.cause)
			Equal(t, "model calls", len(m.Asked()), c.calls)
		})
	}
}

func TestRunTimeoutEndsARunThatNoAgentServes(t *testing.T) {
	r := NewRig(t)
	NoError(t, r.Register(r.Ctx, NewWorker(t, "limits: {run_timeout: 50ms}"+Pair, nil).Team))
	Contains(t, r.Ends(r.Send("Wait"), events.Failed).Error, "run_timeout")
}

func TestABadKeyFailsAtOnceAndIsNeverStored(t *testing.T) {
	const key = "sk-very-secret-key"
	t.Setenv("BATON_TEST_KEY", key)
	server := mockmodel.Start(t, mockmodel.Options{Reply: mockmodel.InOrder(
		mockmodel.Call("run_command", `{"command":"env; cat key.txt"}`),
		mockmodel.Fail(401, "invalid_api_key", "Incorrect API key provided: "+key),
	)})
	t.Run("run", func(t *testing.T) {
		r := NewRig(t)
		r.Write("key.txt", key+" "+r.Token())
		w := NewWorker(t, fmt.Sprintf("providers: {default: {type: openai, base_url: %q, api_key_env: BATON_TEST_KEY}}", server.URL)+Pair, nil)
		w.Providers = nil
		r.StartWorker(w)
		id := r.Send("Use the key")
		Contains(t, r.Ends(id, events.Failed).Error, "401")
		Equal(t, "requests", len(server.Requests()), 2)
		for _, e := range Must(r.Events(r.Ctx, id))(t) {
			if line := string(Must(e.MarshalJSON())(t)); strings.Contains(line, key) || strings.Contains(line, r.Token()) {
				t.Errorf("a secret is stored in %.300s", line)
			}
		}
	})
}

func TestAToolThatRunsForFiveLeasesRunsOnce(t *testing.T) {
	r, g := NewRig(t), NewGate()
	w := g.Worker(t, Gated, ThroughTheGate())
	w.Lease = time.Second
	r.StartWorker(w)
	r.StartWorker(w)
	id := r.Send("Wait")
	<-g.Entered
	time.AfterFunc(5*w.Lease, func() { close(g.Open) })
	r.Ends(id, events.Completed)
	Equal(t, "runs", g.Runs.Load(), 1)
	Equal(t, "claims", len(All[events.TurnStarted](r, id)), 1)
}

func TestAStoppingWorkerFinishesItsStepAndGivesTheTurnBack(t *testing.T) {
	r, g, m := NewRig(t), NewGate(), ThroughTheGate()
	w := g.Worker(t, Gated, m)
	w.Lease, w.Workspace = time.Hour, r.Workspace
	ctx, stop := context.WithCancel(r.Ctx)
	stopped := make(chan error)
	NoError(t, r.Register(r.Ctx, w.Team))
	go func() { stopped <- r.Serve(ctx, w) }()
	id := r.Send("Wait")
	<-g.Entered
	stop()
	close(g.Open)
	NoError(t, <-stopped)
	Equal(t, "model calls before the next worker", len(m.Asked()), 1)
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "runs", g.Runs.Load(), 1)
	Contains(t, m.LastText(), "through")
}

func TestAnInterruptedRunGoesOnUnderItsID(t *testing.T) {
	r, g, m := NewBareRig(t), NewGate(), ThroughTheGate()
	w := g.Worker(t, Gated, m)
	w.Grace, w.Workspace = time.Millisecond, r.Workspace
	ctx, interrupt := context.WithCancel(r.Ctx)
	go func() { <-g.Entered; interrupt() }()
	if _, err := r.Run(ctx, w, baton.Task{ID: "job", Text: "Wait"}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the interruption", err)
	}
	Equal(t, "output", Must(r.Run(r.Ctx, w, baton.Task{ID: "job"}))(t).Output, "done")
	Equal(t, "runs", g.Runs.Load(), 1)
	Contains(t, m.LastText(), "outcome unknown")
}

func TestCancelCutsOffACallAndRetryGoesOn(t *testing.T) {
	r, g, m := NewRig(t), NewGate(), ThroughTheGate()
	w := g.Worker(t, Gated, m)
	w.Lease = time.Hour // so only the notice can reach the worker
	r.StartWorker(w)
	id := r.Send("Wait")
	<-g.Entered
	Must(r.Cancel(r.Ctx, id))(t)
	<-g.Left
	r.Ends(id, events.Cancelled)
	Must(r.Retry(r.Ctx, id))(t)
	r.Ends(id, events.Completed)
	Equal(t, "model calls", len(m.Asked()), 2)
	Contains(t, m.LastText(), "outcome unknown")
	if _, err := r.Cancel(r.Ctx, id); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("cancelling a completed run gave %v", err)
	}
}

func TestLargeStatesTravelAndLargerOnesAreRefused(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, Replying(func(provider.Request) provider.Reply { return Say("ok") })))
	task := strings.Repeat("word ", 400_000)
	if s := r.Ends(r.Send(task), events.Completed); s.State.Task != task {
		t.Error("the task has changed")
	}
	for _, huge := range []baton.Task{{Text: strings.Repeat("x", handoff.MaxSize+1)}, {Text: "x", Constraints: slices.Repeat([]string{task}, 5)}} {
		huge.Team = "t"
		if _, err := r.Submit(r.Ctx, huge); !errors.Is(err, baton.ErrTooLarge) {
			t.Errorf("got %v, want ErrTooLarge", err)
		}
	}
}
