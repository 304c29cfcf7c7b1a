package agent_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// sendEach submits a task for each letter: h, n or l for its priority.
func sendEach(r *Rig, letters string) (ids []string) {
	for _, letter := range letters {
		priority := map[rune]events.Priority{'h': events.HighPriority, 'l': events.LowPriority}[letter]
		ids = append(ids, Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: string(letter), Priority: priority}))(r.T))
	}
	return ids
}

func tasksAsked(m *Model) (order string) {
	for _, request := range m.Asked() {
		order += request.Origin.Task
	}
	return order
}

func allComplete(r *Rig, ids []string) {
	for _, id := range ids {
		r.Ends(id, events.Completed)
	}
}

// age lets the tickets grow old enough to count as a backlog.
func age() { time.Sleep(150 * time.Millisecond) }

func TestPriorityDecidesWhoGetsAScarceWorker(t *testing.T) {
	r := NewRig(t)
	model := Replying(func(provider.Request) provider.Reply { return Say("Done.") })
	w := NewWorker(t, "agents: [{name: a, role: A.}]", model)
	w.Concurrency = 1
	r.StartWorker(w)()
	ids := sendEach(r, "llnnhlnh")
	age()
	r.StartWorker(w)
	allComplete(r, ids)
	Equal(t, "order", tasksAsked(model), "hhnnnlll")
	Equal(t, "status", r.Ends(ids[4], events.Completed).Priority, events.HighPriority)
}

func TestAFunctionThatOvertakesRunsOnce(t *testing.T) {
	r := NewRig(t)
	var calls atomic.Int64
	count := func(context.Context, baton.State) (baton.Update, error) {
		calls.Add(1)
		return baton.Update{Summary: "Counted."}, nil
	}
	w := baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "a", Func: count}}}, Concurrency: 2, Lease: time.Second}
	r.StartWorker(w)()
	ids := sendEach(r, strings.Repeat("lnh", 20))
	age()
	r.StartWorker(w)
	r.StartWorker(w)
	allComplete(r, ids)
	Equal(t, "calls", int(calls.Load()), len(ids))
}

func TestPriorityFollowsARunThroughItsHandoffsAndBranches(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewGate().Worker(t, Crew, ByTask(map[string][]provider.Reply{"h": {FanOut("left", "right")}})))
	id := sendEach(r, "h")[0]
	r.Ends(id, events.Completed)
	var tickets []events.Priority
	for _, e := range Must(r.Events(r.Ctx, id))(t) {
		if e.To == "lead" || e.To == "hand" {
			tickets = append(tickets, e.Priority)
		}
	}
	Equal(t, "priorities", fmt.Sprint(tickets), "[high high high high]")
}

func TestWorkersShareARateByPriorityAndHoldNoSlotForIt(t *testing.T) {
	r := NewRig(t)
	var underWay atomic.Int64
	open := make(chan struct{})
	release := sync.OnceFunc(func() { close(open) })
	defer release()
	model := Replying(func(provider.Request) provider.Reply {
		defer underWay.Add(-1)
		if n := underWay.Add(1); n > 1 {
			t.Errorf("%d calls at once", n)
		}
		<-open
		return Say("Done.")
	})
	w := NewWorker(t, "providers: {default: {rate: {concurrent: 1}}}\nagents: [{name: a, role: A.}]", model)
	w.Concurrency = 2
	r.StartWorker(w)
	r.StartWorker(w)
	first := sendEach(r, "l")
	Eventually(t, "the first call", func() bool { return underWay.Load() == 1 })
	waiting := sendEach(r, "lnhlnhn")
	for _, id := range waiting { // more than there are slots
		Equal(t, "reason", AwaitNth[events.TurnBlocked](r, id, 1).Reason, "its turn at provider default (1 at once)")
	}
	Must(r.Cancel(r.Ctx, waiting[6]))(t)
	release()
	allComplete(r, append(first, waiting[:6]...))
	Equal(t, "order", tasksAsked(model), "lhhnnll")
}

func TestATurnThatStepsAsideInMidTurnGoesOnWhereItWas(t *testing.T) {
	r := NewRig(t)
	model := Scripted(map[string][]provider.Reply{"a": {CallWrite("a.txt", "once"), Say("Done.")}})
	w := NewWorker(t, "providers: {default: {rate: {requests_per_minute: 15}}}\nagents: [{name: a, role: A., tools: [write_file]}]", model)
	stop := r.StartWorker(w)
	id := r.Send("Go")
	AwaitNth[events.TurnBlocked](r, id, 1)
	stop()
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "model calls", len(model.Asked()), 2)
	Equal(t, "writes", len(All[events.ToolStarted](r, id)), 1)
}
