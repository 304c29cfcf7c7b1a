package agent_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

func payingWorker(t *testing.T, model provider.Provider, paid *atomic.Int64) baton.Worker {
	w := NewWorker(t, "agents: [{name: a, role: Pay., tools: [pay]}]", model)
	w.Tools = []*tools.Tool{tools.New("pay", "Pay.", func(context.Context, struct{}) (int64, error) { return paid.Add(1), nil })}
	return w
}

func TestCallThatWasGivenUpDoesNotStartLate(t *testing.T) {
	r := NewRig(t)
	var paid atomic.Int64
	w := payingWorker(t, Scripted(map[string][]provider.Reply{"a": {Call("pay", `{}`), Say("done")}}), &paid)
	w.Lease = 600 * time.Millisecond
	acknowledged := make(chan struct{})
	far, link := r.BehindProxy(func(link *natstest.Proxy, e baton.Event) {
		switch e.Data.(type) {
		case events.ModelReplied:
			link.HoldReplies()
		case events.ToolStarted:
			close(acknowledged)
		}
	})
	stop := far.StartWorker(w)
	id := r.Send("pay")
	AwaitNth[events.ToolStarted](r, id, 1)
	link.Hold()
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "outcome unknown", All[events.ToolFinished](r, id)[0].Unknown, true)

	link.Release()
	select {
	case <-acknowledged:
	case <-r.Ctx.Done():
		t.Fatal("the first worker never heard that its call was recorded")
	}
	stop()
	Equal(t, "payments after the run had ended", paid.Load(), 0)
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
	r := NewRig(t)
	b := Must(host.Open(r.Ctx, host.Options{Dir: r.DataDir, Role: host.Guest}))(t)
	t.Cleanup(b.Close)
	j := journal.New(b)
	var paid atomic.Int64
	var holderGoesOn atomic.Pointer[func()]
	w := payingWorker(t, windowHook{Scripted(map[string][]provider.Reply{"a": {Say("done")}}), func() {
		if act := holderGoesOn.Swap(nil); act != nil {
			(*act)()
		}
	}}, &paid)
	NoError(t, r.Register(r.Ctx, w.Team))
	id := r.Send("pay")
	main := Must(j.Load(r.Ctx, id))(t).Main()
	Must(j.Extend(r.Ctx, main, events.TurnStarted{Holder: events.Holder{Worker: "slow", Inbox: "baton.worker.slow", Claim: "first", LeaseMS: 100}}))(t)
	Must(j.Extend(r.Ctx, main, events.ModelReplied{Calls: []events.Call{{ID: "c1", Name: "pay", Arguments: "{}"}}}))(t)
	holderGoesOn.Store(new(func() {
		if _, err := j.Extend(r.Ctx, main, events.ToolStarted{CallID: "c1", Name: "pay"}); err != nil {
			t.Error(err)
		}
	}))
	r.StartWorker(w)
	r.Ends(id, events.Completed)

	Contains(t, strings.Join(r.Types(id), " "), "tool.started turn.started tool.finished")
	Equal(t, "payments", paid.Load(), 0)
}

func TestSlowAnswerKeepsTheTurn(t *testing.T) {
	r := NewRig(t)
	b := Must(host.Open(r.Ctx, host.Options{Dir: r.DataDir, Role: host.Guest}))(t)
	t.Cleanup(b.Close)
	j, w := journal.New(b), payingWorker(t, Scripted(map[string][]provider.Reply{"a": {Say("done")}}), nil)
	w.Lease = 300 * time.Millisecond
	NoError(t, r.Register(r.Ctx, w.Team))
	id := r.Send("wait")
	holder := events.Holder{Worker: "slow", Inbox: "baton.worker.slow", Claim: "first", LeaseMS: 5000}
	Must(j.Extend(r.Ctx, Must(j.Load(r.Ctx, id))(t).Main(), events.TurnStarted{Holder: holder}))(t)
	questions := Must(b.Conn.SubscribeSync(holder.Inbox))(t)
	NoError(t, b.Conn.Flush())
	r.StartWorker(w)
	// The holder answers a question only when three more have come, and the second time says that it has let go.
	for _, answer := range []string{"held", "gone"} {
		first := Must(questions.NextMsgWithContext(r.Ctx))(t)
		for range 3 {
			Must(questions.NextMsgWithContext(r.Ctx))(t)
		}
		Equal(t, "claims so far", len(All[events.TurnStarted](r, id)), 1)
		NoError(t, first.Respond([]byte(answer)))
	}
	r.Ends(id, events.Completed)
}

func TestLostConnectionDoesNotFailAWrite(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, "agents: [{name: a, role: Write., tools: [write_file], owns: [out.txt]}]",
		Scripted(map[string][]provider.Reply{"a": {Call("write_file", `{"path":"out.txt","content":"kept"}`), Say("done")}}))
	var far *Rig
	far, _ = r.BehindProxy(func(link *natstest.Proxy, e baton.Event) {
		if _, ok := e.Data.(events.ToolStarted); ok {
			link.Retarget("")
			link.Reset()
			_ = far.Ping(r.Ctx) // by its return the client knows, or is about to
			time.AfterFunc(100*time.Millisecond, func() { link.Retarget(r.Address()) })
		}
	})
	far.StartWorker(w)
	id := r.Send("write")
	r.Ends(id, events.Completed)
	Equal(t, "the call's error", All[events.ToolFinished](r, id)[0].Error, "")
	Equal(t, "the file", r.Read("out.txt"), "kept")
}

func TestAnEndingWaitsUntilTheModelHasHeardOfAnUnknownOutcome(t *testing.T) {
	r, g := NewRig(t), NewGate()
	m := Scripted(map[string][]provider.Reply{"a": {Call("gate", `{}`, "finish", `{"summary":"I went through"}`), Say("I will check")}})
	w := g.Worker(t, Gated, m)
	w.Grace = time.Millisecond
	stop := r.StartWorker(w)
	id := r.Send("Wait")
	<-g.Entered
	stop()
	r.StartWorker(w)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "I will check")
	Contains(t, m.LastText(), "outcome unknown")
}
