package agent_test

import (
	"context"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/pkg/events"
)

func TestSlowTurnsThatWerePulledAheadGoToAnotherWorker(t *testing.T) {
	const slots = 4
	r := NewRig(t)
	entered, release := make(chan struct{}, 2*slots), make(chan struct{})
	work := func(ctx context.Context, s baton.State) (baton.Update, error) {
		if s.Task == "slow" {
			entered <- struct{}{}
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		return baton.Update{Summary: "done"}, nil
	}
	// With this lease, only a delivery that is given back reaches the second worker in time.
	w := baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "f", Func: work}}}, Concurrency: slots, Lease: time.Hour}
	r.StartWorker(w)
	for range 3 * slots {
		r.Ends(r.Send("quick"), events.Completed)
	}
	var slow []string
	for range 2 * slots {
		slow = append(slow, r.Send("slow"))
	}
	for i := range 2 * slots {
		if i == slots {
			r.StartWorker(w)
		}
		select {
		case <-entered:
		case <-r.Ctx.Done():
			t.Fatalf("only %d turns began", i)
		}
	}
	close(release)
	for _, id := range slow {
		r.Ends(id, events.Completed)
	}
}
