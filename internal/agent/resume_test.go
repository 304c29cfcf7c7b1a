package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

func TestARunCutOffAfterAnyEventReachesTheSameEnd(t *testing.T) {
	r, first := NewBareRig(t), NewErrand(t, "")
	stopWorker, stopCoordinator := r.StartWorker(first.Worker), r.StartCoordinator()
	FinishErrand(r, ParkedErrand(r, "whole"))
	stopWorker()
	stopCoordinator()
	whole, j := Must(r.Events(r.Ctx, "whole"))(t), journal.New(Underneath(r))
	for n := 1; n < len(whole); n++ {
		CopyRun(r.Ctx, t, j, whole[:n], fmt.Sprint("cut", n))
	}

	second := NewErrand(t, "")
	r.StartWorker(second.Worker)
	r.StartCoordinator()
	unpaid := 0
	for n := 1; n < len(whole); n++ {
		id := fmt.Sprint("cut", n)
		FinishErrand(r, id)
		for i, e := range whole {
			_, replied := e.Data.(events.ModelReplied)
			if replied && i >= n {
				unpaid++
			}
			if d, ok := e.Data.(events.ToolStarted); ok && d.Name != "state_append" {
				want := 0 // a call that had started is never run again
				if i >= n {
					want = 1
				}
				Equal(t, id+": effects of "+d.CallID, second.EffectsOf(id, d.CallID), want)
			}
		}
	}
	Equal(t, "model calls", len(second.Model.Asked()), unpaid)
	Equal(t, "effects in the whole run", len(first.Effects()), 3)
	t.Logf("cut after each of %d events", len(whole)-1)
}

// longTurn is a team whose agent makes as many tool calls as its task says.
func longTurn(t testing.TB) baton.Worker {
	const yaml = "team: t\nlimits: {max_steps: 0}\nproviders: {default: {type: echo, context_window: 1000000}}\nagents: [{name: a, role: A., tools: [look]}]"
	return baton.Worker{
		Team: Must(team.Parse([]byte(yaml)))(t), Workspace: t.TempDir(),
		Tools: []*tools.Tool{tools.New("look", "Look.", func(context.Context, map[string]int) (string, error) { return strings.Repeat("seen ", 200), nil })},
		Providers: map[string]provider.Provider{"default": Replying(func(q provider.Request) provider.Reply {
			if fmt.Sprint(q.Origin.Replies) == q.Origin.Task {
				return Say("done")
			}
			return Call("look", fmt.Sprintf(`{"at":%d}`, q.Origin.Replies))
		})},
	}
}

// storedBy returns the bytes that a run of longTurn leaves in the log and the object store.
func storedBy(t testing.TB, calls int) (bytes float64) {
	ctx, dir := t.Context(), t.TempDir()
	c := Must(baton.Connect(ctx, baton.Options{DataDir: dir, SyncInterval: true}))(t)
	defer c.Close()
	below := Must(host.Open(ctx, host.Options{Dir: dir, Role: host.Guest}))(t)
	defer below.Close()
	s := Must(c.Run(ctx, longTurn(t), baton.Task{Text: fmt.Sprint(calls)}))(t)
	Equal(t, "output and hops", fmt.Sprint(s.Output, s.Hops), "done1")
	for _, name := range []string{bus.LogStream, "OBJ_" + bus.ObjectsBucket} {
		bytes += float64(Must(below.StreamInfo(ctx, name))(t).State.Bytes)
	}
	return bytes
}

func TestTenTimesTheCallsStoreTenTimesTheBytes(t *testing.T) {
	t.Parallel()
	if growth := storedBy(t, 200) / storedBy(t, 20); growth < 8 || growth > 11 {
		t.Errorf("%.1f times the bytes", growth)
	}
}

func BenchmarkStorage(b *testing.B) {
	for _, calls := range []int{20, 200} {
		b.Run(fmt.Sprint(calls, "calls"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(storedBy(b, calls), "stored-B")
			}
		})
	}
}

// BenchmarkResume times a process that takes up a released turn of 200 tool calls, from its start to the run's end.
func BenchmarkResume(b *testing.B) {
	ctx, dir, w := b.Context(), b.TempDir(), longTurn(b)
	c := Must(baton.Connect(ctx, baton.Options{DataDir: dir, SyncInterval: true}))(b)
	defer c.Close()
	below := Must(host.Open(ctx, host.Options{Dir: dir, Role: host.Guest}))(b)
	defer below.Close()
	Must(c.Run(ctx, w, baton.Task{ID: "whole", Text: "200"}))(b)
	history := Must(c.Events(ctx, "whole"))(b)
	history = history[:len(history)-1]
	last := &history[len(history)-1] // the final reply
	last.To, last.Data = "a", events.TurnReleased{}
	for b.Loop() {
		b.StopTimer()
		id := baton.NewID()
		CopyRun(ctx, b, journal.New(below), history, id)
		b.StartTimer()
		Equal(b, "output", Must(c.Run(ctx, w, baton.Task{ID: id}))(b).Output, "done")
	}
}
