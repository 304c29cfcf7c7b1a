package run

import (
	"testing"
	"time"

	"example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func TestAPausedTurnHoldsNoWorkerAndWakesAtItsTime(t *testing.T) {
	r, now := New("r"), time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	b := r.Main()
	add := func(d events.Data) {
		e := b.Event(AsRead(d))
		e.Seq, e.Time = b.Last+1, now
		r.Apply(e)
	}
	add(events.Handoff{State: handoff.State{Task: "Work", From: User, To: "a"}})
	add(events.TurnStarted{Holder: events.Holder{Claim: "c"}})
	first, _ := r.Awaited(b)
	until := now.Add(time.Hour)
	add(b.Pause("the server to come back", until, now).Data)

	testkit.Equal(t, "waits for", r.Status().WaitingFor, "the server to come back, until 2030-01-01T13:00:00Z")
	testkit.Equal(t, "deadline", r.Deadline(), until)
	testkit.Equal(t, "verdict", r.Judge(first), Settle)
	testkit.Equal(t, "time worked", b.Turn.Worked(until), 0)
	if early, _ := r.Expire(until.Add(-time.Second)); early != nil {
		t.Fatal("it woke early")
	}

	_, wake := r.Expire(until.Add(time.Second))
	add(wake)
	second, _ := r.Awaited(b)
	testkit.Equal(t, "verdict", r.Judge(second), Act)
	testkit.Equal(t, "deadline", r.Deadline(), time.Time{})
}
