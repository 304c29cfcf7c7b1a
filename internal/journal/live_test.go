package journal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"example.com/baton/internal/natstest"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestPiecesFallInAmongEvents(t *testing.T) {
	event := func(branch string, seq uint64, d events.Data) events.Event {
		e := run.NewBranch("r", branch).Event(d)
		e.Seq = seq
		return e
	}
	text := func(branch string, after uint64, attempt, offset int, text string) events.Piece {
		return events.Piece{Team: "t", Run: "r", Branch: branch, After: after, Attempt: attempt, Kind: events.TextPiece, Offset: offset, Text: text}
	}
	claim, replied := event("main", 2, events.TurnStarted{}), event("main", 5, events.ModelReplied{})
	ab, cd := text("main", 2, 0, 0, "ab"), text("main", 2, 0, 2, "cd")
	for name, c := range map[string]struct {
		arrive []any
		want   string
	}{
		"in order":           {[]any{claim, ab, cd, replied}, "2 ab cd 5"},
		"before their claim": {[]any{ab, claim, cd, replied}, "2 ab cd 5"},
		"after their reply":  {[]any{claim, ab, replied, cd}, "2 ab 5"},
		"twice":              {[]any{claim, ab, ab, cd}, "2 ab cd"},
		"one is lost":        {[]any{claim, cd}, "2 …cd"},
		"the next reply's":   {[]any{claim, ab, text("main", 5, 0, 0, "next"), cd, replied}, "2 ab cd 5 next"},
		"a lost restart":     {[]any{claim, ab, text("main", 2, 1, 0, "again"), cd}, "2 ab restart again"},
		"a failed call":      {[]any{claim, ab, event("main", 3, events.ModelFailed{}), cd}, "2 ab restart 3"},
		"a takeover":         {[]any{claim, ab, event("main", 3, events.TurnStarted{}), cd, text("main", 3, 0, 0, "new")}, "2 ab restart 3 new"},
		"a request beside":   {[]any{claim, ab, event("main", 3, events.HandoffRequested{}), cd}, "2 ab 3 cd"},
		"another branch":     {[]any{claim, event("b1", 3, events.TurnStarted{}), text("b1", 3, 0, 0, "x"), replied, text("b1", 3, 0, 1, "y")}, "2 3 x 5 y"},
		"a cancelled run": {
			[]any{event("b1", 3, events.TurnStarted{}), text("b1", 3, 0, 0, "x"), event("main", 4, events.RunEnded{}), text("b1", 3, 0, 1, "y")},
			"3 x restart 4",
		},
	} {
		var got []string
		l := &live{c: make(chan *nats.Msg, 9), runs: map[string]*liveRun{}, hear: func(p events.Piece) {
			switch {
			case p.Kind == events.RestartPiece:
				p.Text = "restart"
			case p.Gap:
				p.Text = "…" + p.Text
			}
			got = append(got, p.Text)
		}}
		for _, next := range c.arrive {
			switch next := next.(type) {
			case events.Event:
				l.around(next, func(e events.Event) bool { got = append(got, fmt.Sprint(e.Seq)); return true })
			case events.Piece:
				l.take(&nats.Msg{Subject: events.LiveSubject("t", "r", next.Branch), Data: Must(json.Marshal(next))(t)})
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheModelNeverWaitsForTheBus(t *testing.T) {
	t.Parallel()
	link := natstest.NewProxy(t, natstest.Server(t))
	j := open(t, link.URL())
	b := j.Broadcast(&run.Branch{Team: "t", Run: "r", ID: "main"})
	link.Hold()
	defer link.Reset()
	b.Add(provider.Delta{Kind: provider.TextDelta, Text: "first"})
	Eventually(t, "a piece is stuck", func() bool {
		free := b.sending.TryLock()
		if free {
			b.sending.Unlock()
		}
		return !free
	})
	b.Add(provider.Delta{Kind: provider.TextDelta, Text: "second"})
	b.Close(false)
	if b.sending.TryLock() {
		t.Error("the model's call returned only once the bus was given up")
	}
}

func TestPiecesGoAtOnceUntilThereAreTooMany(t *testing.T) {
	for offered, want := range map[int]int{50: 50, eagerPieces: eagerPieces, 50 * eagerPieces: eagerPieces * 11 / 10} {
		eager, start, atOnce := newEagerness(), time.Unix(1e9, 0), 0
		for i := range offered {
			now := start.Add(time.Second * time.Duration(i) / time.Duration(offered))
			if pause := pauseAt(now, eager); pause == 0 {
				atOnce++
			} else if due := now.Add(pause); pause > beat || !due.Equal(due.Truncate(beat)) {
				t.Fatalf("a piece of %s waits for %s, which is not the next beat", now, pause)
			}
		}
		if atOnce > want || atOnce < want-1 {
			t.Errorf("of %d pieces in a second, %d went at once, want %d", offered, atOnce, want)
		}
	}
}
