package baton_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// behindProxy returns the rig as seen through a link that the test can cut.
func (r *rig) behindProxy(onAppend func(*natstest.Proxy, baton.Event)) (*rig, *natstest.Proxy) {
	link, far := natstest.NewProxy(r.t, r.Address()), *r
	far.Client = must(baton.Connect(r.ctx, baton.Options{
		URL: "nats://" + r.Token() + "@" + link.Addr(), Logger: new(zerolog.Nop()), OnAppend: func(e baton.Event) { onAppend(link, e) },
	}))(r.t)
	r.t.Cleanup(far.Close)
	return &far, link
}

func payingWorker(t *testing.T, model provider.Provider, paid *atomic.Int64) baton.Worker {
	w := worker(t, "agents: [{name: a, role: Pay., tools: [pay]}]", model)
	w.Tools = []*tools.Tool{tools.New("pay", "Pay.", func(context.Context, struct{}) (int64, error) { return paid.Add(1), nil })}
	return w
}

func TestCallThatWasGivenUpDoesNotStartLate(t *testing.T) {
	r := newRig(t)
	var paid atomic.Int64
	w := payingWorker(t, scripted(map[string][]provider.Reply{"a": {call("pay", `{}`), say("done")}}), &paid)
	w.Lease = 600 * time.Millisecond
	acknowledged := make(chan struct{})
	far, link := r.behindProxy(func(link *natstest.Proxy, e baton.Event) {
		switch e.Data.(type) {
		case events.ModelReplied:
			link.HoldReplies()
		case events.ToolStarted:
			close(acknowledged)
		}
	})
	stop := far.serve(w)
	id := r.submit("pay")
	awaitNth[events.ToolStarted](r, id, 1)
	link.Hold()
	r.serve(w)
	r.ends(id, events.Completed)
	equal(t, "outcome unknown", all[events.ToolFinished](r, id)[0].Unknown, true)

	link.Release()
	select {
	case <-acknowledged:
	case <-r.ctx.Done():
		t.Fatal("the first worker never heard that its call was recorded")
	}
	stop()
	equal(t, "payments after the run had ended", paid.Load(), 0)
}

// windowHook lets a test act while a worker prepares its claim.
type windowHook struct {
	provider.Provider
	hook func()
}

func (w windowHook) Window(context.Context) int {
	w.hook()
	return 0
}

func TestTakeoverClaimsBeforeItAnswersACall(t *testing.T) {
	r := newRig(t)
	b := must(host.Open(r.ctx, host.Options{Dir: r.dataDir, Role: host.Guest}))(t)
	t.Cleanup(b.Close)
	j := journal.New(b)
	var paid atomic.Int64
	var holderGoesOn atomic.Pointer[func()]
	w := payingWorker(t, windowHook{scripted(map[string][]provider.Reply{"a": {say("done")}}), func() {
		if act := holderGoesOn.Swap(nil); act != nil {
			(*act)()
		}
	}}, &paid)
	check(t, r.Register(r.ctx, w.Team))
	id := r.submit("pay")
	main := must(j.Load(r.ctx, id))(t).Main()
	must(j.Extend(r.ctx, main, events.TurnStarted{Holder: events.Holder{Worker: "slow", Inbox: "baton.worker.slow", Claim: "first", LeaseMS: 100}}))(t)
	must(j.Extend(r.ctx, main, events.ModelReplied{Calls: []events.Call{{ID: "c1", Name: "pay", Arguments: "{}"}}}))(t)
	holderGoesOn.Store(new(func() {
		if _, err := j.Extend(r.ctx, main, events.ToolStarted{CallID: "c1", Name: "pay"}); err != nil {
			t.Error(err)
		}
	}))
	r.serve(w)
	r.ends(id, events.Completed)

	contains(t, strings.Join(r.types(id), " "), "tool.started turn.started tool.finished")
	equal(t, "payments", paid.Load(), 0)
}

func TestSlowAnswerKeepsTheTurn(t *testing.T) {
	r := newRig(t)
	b := must(host.Open(r.ctx, host.Options{Dir: r.dataDir, Role: host.Guest}))(t)
	t.Cleanup(b.Close)
	j, w := journal.New(b), payingWorker(t, scripted(map[string][]provider.Reply{"a": {say("done")}}), nil)
	w.Lease = 300 * time.Millisecond
	check(t, r.Register(r.ctx, w.Team))
	id := r.submit("wait")
	holder := events.Holder{Worker: "slow", Inbox: "baton.worker.slow", Claim: "first", LeaseMS: 5000}
	must(j.Extend(r.ctx, must(j.Load(r.ctx, id))(t).Main(), events.TurnStarted{Holder: holder}))(t)
	questions := must(b.Conn.SubscribeSync(holder.Inbox))(t)
	check(t, b.Conn.Flush())
	r.serve(w)
	// The holder answers a question only when three more have come, and the second time says that it has let go.
	for _, answer := range []string{"held", "gone"} {
		first := must(questions.NextMsgWithContext(r.ctx))(t)
		for range 3 {
			must(questions.NextMsgWithContext(r.ctx))(t)
		}
		equal(t, "claims so far", len(all[events.TurnStarted](r, id)), 1)
		check(t, first.Respond([]byte(answer)))
	}
	r.ends(id, events.Completed)
}

func TestLostConnectionDoesNotFailAWrite(t *testing.T) {
	r := newRig(t)
	w := worker(t, "agents: [{name: a, role: Write., tools: [write_file], owns: [out.txt]}]",
		scripted(map[string][]provider.Reply{"a": {call("write_file", `{"path":"out.txt","content":"kept"}`), say("done")}}))
	var far *rig
	far, _ = r.behindProxy(func(link *natstest.Proxy, e baton.Event) {
		if _, ok := e.Data.(events.ToolStarted); ok {
			link.Retarget("")
			link.Reset()
			_ = far.Ping(r.ctx) // by its return the client knows, or is about to
			time.AfterFunc(100*time.Millisecond, func() { link.Retarget(r.Address()) })
		}
	})
	far.serve(w)
	id := r.submit("write")
	r.ends(id, events.Completed)
	equal(t, "the call's error", all[events.ToolFinished](r, id)[0].Error, "")
	equal(t, "the file", r.read("out.txt"), "kept")
}

func TestAnEndingWaitsUntilTheModelHasHeardOfAnUnknownOutcome(t *testing.T) {
	r, g := newRig(t), newGate()
	m := scripted(map[string][]provider.Reply{"a": {call("gate", `{}`, "finish", `{"summary":"I went through"}`), say("I will check")}})
	w := g.worker(t, gated, m)
	w.Grace = time.Millisecond
	stop := r.serve(w)
	id := r.submit("Wait")
	<-g.entered
	stop()
	r.serve(w)
	equal(t, "output", r.ends(id, events.Completed).Output, "I will check")
	contains(t, m.lastText(), "outcome unknown")
}
