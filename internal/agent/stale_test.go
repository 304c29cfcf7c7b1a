package agent_test

import (
	"slices"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// endsUnaided waits for a run that must complete without the sweeper's help, once every old answer was given.
func endsUnaided(r *Rig, id string, link *natstest.Proxy) {
	r.T.Helper()
	r.Ends(id, events.Completed)
	Equal(r.T, "old answers that were not given", link.Misreads(), 0)
	Equal(r.T, "a requeued delivery", slices.Contains(r.Types(id), "turn.requeued"), false)
}

// The run waits for a branch, was cancelled and was retried, so main has had four different last events.
func TestAWorkerKeepsItsDeliveryOnAnOldAnswer(t *testing.T) {
	for name, old := range map[string]struct{ branch, last string }{
		"no main":                 {"main", ""},
		"main before its fan-out": {"main", "baton.handoff"},
		"main before its retry":   {"main", "baton.run.cancelled"},
		"no branch":               {"b1", ""},
		"the branch before":       {"b1", "baton.handoff"},
	} {
		t.Run(name, func(t *testing.T) {
			r, g := NewRig(t), NewGate()
			w := g.Worker(t, Crew, ByTask(map[string][]provider.Reply{"top": {FanOut("part")}}))
			w.Agents, w.Lease = []string{"lead"}, 3*time.Second
			r.StartWorker(w)
			id := r.Send("top")
			AwaitNth[events.Handoff](r, id, 2)
			Must(r.Cancel(r.Ctx, id))(t)
			Must(r.Retry(r.Ctx, id))(t)
			AwaitNth[events.RunRetried](r, id, 2)

			seq := uint64(natstest.Nothing)
			for _, e := range Must(r.Events(r.Ctx, id))(t) {
				if e.Branch == old.branch && e.Type() == old.last {
					seq = e.Seq
				}
			}
			far, link := r.BehindProxy(func(*natstest.Proxy, baton.Event) {})
			for range 3 {
				link.Misread(events.BranchFilter(id, old.branch), seq)
			}
			w.Agents = []string{"hand"}
			far.StartWorker(w)
			endsUnaided(r, id, link)
		})
	}
}

func TestACoordinatorKeepsItsDeliveryOnAnOldAnswer(t *testing.T) {
	for _, branch := range []string{"main", "b1", "b2"} {
		t.Run(branch, func(t *testing.T) {
			r, g := NewBareRig(t), NewGate()
			stop := r.StartCoordinator()
			wait := []provider.Reply{Call("gate", "{}")}
			r.StartWorker(g.Worker(t, Crew, ByTask(map[string][]provider.Reply{"top": {FanOut("left", "right")}, "left": wait, "right": wait})))
			id := r.Send("top")
			AwaitNth[events.Handoff](r, id, 3)
			stop()
			close(g.Open)
			AwaitNth[events.BranchFinished](r, id, 2)

			history := Must(r.Events(r.Ctx, id))(t)
			first := history[slices.IndexFunc(history, func(e baton.Event) bool { return e.Branch == branch })]
			far, link := r.BehindProxy(func(*natstest.Proxy, baton.Event) {})
			link.Misread(events.BranchFilter(id, branch), natstest.Nothing)
			link.Misread(events.BranchFilter(id, branch), first.Seq)
			link.Misread(events.BranchFilter(id, branch), first.Seq)
			far.StartCoordinator()
			endsUnaided(r, id, link)
		})
	}
}
