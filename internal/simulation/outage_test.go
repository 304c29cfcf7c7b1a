package simulation

import (
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const patience = time.Minute

// admit follows the turn's method of that name. The gate's own decisions have their simulation in internal/rate.
func (t *turn) admit() bool {
	t.pause()
	switch {
	case t.now.Before(t.downUntil):
		down := outage.Provider{Cause: t.name("down"), Wait: pick(t.world, []time.Duration{0, 0, 5 * time.Second})}
		action := t.rules.InOutage(t.b, down, run.Patience{For: patience}, t.random.Float64(), t.now)
		if _, fails := action.(run.End); fails {
			t.seen["an outage that outlasts patience"]++
		}
		if run.NeedsClaim(action) && t.hold.Claim == "" {
			t.begin()
		} else {
			t.do(action)
		}
		return false
	case t.strikes("a wait in line", 12):
		t.inLine = t.try(events.TurnBlocked{Reason: "its turn at the provider"})
		return false
	}
	return true
}

// overtake starts a turn without its delivery, as a worker does for a higher priority.
func (w *world) overtake(t *ticket) {
	if t.To != events.Coordinator {
		w.spawn(func(a *actor) { a.work(t.Delivery) })
	}
}

// skipPause lets time pass while nothing else can happen.
func (w *world) skipPause() {
	forAgent := func(t *ticket) bool { return t.To != events.Coordinator } // a coordinator may keep one until a branch goes on
	if len(w.actors) > 0 || slices.ContainsFunc(w.open(), forAgent) {
		return
	}
	var first time.Time
	for _, b := range w.promises.run.Open() {
		if b.Turn.Wait.Reason == run.ForTime {
			first = run.Earliest(first, b.Turn.Wait.Deadline)
		}
	}
	if first.After(w.now) {
		w.now = first
	}
}

func (p *promises) anOutageIsAWait(b *book, e events.Event) {
	gaveUp := func(cause string) {
		const longestAsked = 5 * time.Second
		if strings.HasPrefix(cause, "the model of") && (b.down.IsZero() || e.Time.Sub(b.down) < patience-longestAsked-time.Second) {
			violate("an outage is a wait: %s, though it first paused at %s", cause, b.down)
		}
	}
	switch d := e.Data.(type) {
	case events.TurnPaused:
		if b.down.IsZero() {
			b.down = d.Since
		}
		if d.Until.After(b.down.Add(patience + time.Second)) {
			violate("an outage is a wait: one that began at %s lasts until %s", b.down, d.Until)
		}
	case events.RunEnded:
		gaveUp(d.Error)
	case events.BranchFinished:
		gaveUp(d.Error)
	case events.ModelReplied, events.Handoff, events.RunRetried:
		b.down = time.Time{}
	}
}
