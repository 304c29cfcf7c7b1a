package baton_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// priced makes each call of a costly model cost 1.
const priced = "providers: {default: {model: m, context_window: 100000, price: {input: 10000, output: 0}}}\n"

func costly(reply func(provider.Request) provider.Reply) *Model {
	return Replying(func(r provider.Request) provider.Reply {
		answer := reply(r)
		answer.PromptTokens = 100
		return answer
	})
}

func sayDone(provider.Request) provider.Reply { return Say("done") }

func costOf(r *Rig) (cost float64) {
	for _, u := range Must(r.Usage(r.Ctx, time.Time{}))(r.T) {
		cost += u.Cost
	}
	return cost
}

func TestUsageOutlastsAPruneAndARestore(t *testing.T) {
	r := NewBareRig(t)
	w := NewWorker(t, priced+Pair, costly(sayDone))
	w.Workspace = r.Workspace
	Must(r.Run(r.Ctx, w, baton.Task{Text: "first"}))(t)
	Equal(t, "pruned", len(Must(r.Prune(r.Ctx, baton.Prune{}))(t).Runs), 1)
	Must(r.Run(r.Ctx, w, baton.Task{Text: "second"}))(t)
	rows := Must(r.Usage(r.Ctx, time.Now()))(t)
	Equal(t, "rows", len(rows), 2)
	Equal(t, "the first", rows[0], baton.Usage{Day: time.Now().UTC().Format(time.DateOnly), Team: "t", Agent: "a", Model: "m", Calls: 2,
		Usage: events.Usage{PromptTokens: 200, Cost: 2}})
	Equal(t, "rows from tomorrow", len(Must(r.Usage(r.Ctx, time.Now().AddDate(0, 0, 1)))(t)), 0)

	file := filepath.Join(t.TempDir(), "backup")
	Must(r.Backup(r.Ctx, file))(t)
	restored := Besides(r, t.TempDir())
	_, _, err := restored.Restore(r.Ctx, file)
	NoError(t, err)
	Equal(t, "the restored cost", costOf(restored), 4)
}

func TestRunsWaitAtTheDailyLimitUntilItIsRaised(t *testing.T) {
	r, model := NewRig(t), costly(sayDone)
	limited := func(limit string) baton.Worker {
		return NewWorker(t, priced+Pair+"limits: {max_cost_per_day: "+limit+"}", model)
	}
	changes := map[string]chan baton.Team{"a": make(chan baton.Team), "b": make(chan baton.Team)}
	for name := range changes {
		w := limited("3")
		w.Agents, w.Changes = []string{name}, changes[name]
		r.StartWorker(w)
	}
	r.Ends(r.Send("first"), events.Completed)
	Must(r.Prune(r.Ctx, baton.Prune{}))(t)

	id := r.Send("second")
	paused := AwaitNth[events.TurnPaused](r, id, 1)
	year, month, day := time.Now().UTC().Date()
	Equal(t, "until", paused.Until, time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC))
	s := Must(r.Status(r.Ctx, id))(t)
	Equal(t, "stage and agent", string(s.Status)+" "+s.Agent, "waiting b")
	Contains(t, s.WaitingFor, "max_cost_per_day", "3 of 3")
	Equal(t, "the budget", Must(r.Budgets(r.Ctx))(t)[0], baton.Budget{Team: "t", Limit: 3, Spent: 3})

	NoError(t, r.RequestHandoff(r.Ctx, id, baton.HandoffRequest{To: "a"}))
	AwaitNth[events.TurnPaused](r, id, 2)
	Equal(t, "the agent after a request", Must(r.Status(r.Ctx, id))(t).Agent, "a")
	Equal(t, "model calls", len(model.Asked()), 3)

	for _, c := range changes {
		c <- limited("10").Team
	}
	r.Ends(id, events.Completed)
	Equal(t, "pauses", len(All[events.TurnPaused](r, id)), 2)
	Equal(t, "the cost", costOf(r), 5)
}

func TestACoordinatorPrunesWhatItNeedNotRetain(t *testing.T) {
	r := NewBareRig(t)
	r.Daemon(func(ctx context.Context, ready func()) error {
		return r.Coordinate(ctx, baton.Coordinator{Retain: time.Second, Ready: ready})
	})
	stop := r.StartWorker(NewWorker(t, priced+Pair, costly(sayDone)))
	ended := r.Ends(r.Send("ends"), events.Completed)
	stop()
	open := r.Send("stays open")
	Eventually(t, "the prune", func() bool {
		_, err := r.Status(r.Ctx, ended.ID)
		return errors.Is(err, baton.ErrNotFound)
	})
	Equal(t, "kept for its time", time.Since(ended.Updated) >= time.Second, true)
	Equal(t, "the open run", Must(r.Status(r.Ctx, open))(t).Status, events.Queued)
	Equal(t, "the cost", costOf(r), 2)
}
