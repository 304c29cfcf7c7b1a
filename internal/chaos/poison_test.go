//go:build linux

package chaos

import (
	"strings"
	"testing"

	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// The one worker is started again whenever it dies, as a supervisor would do it.
func TestTaskThatKillsItsWorker(t *testing.T) {
	chosenForm(t)
	t.Parallel()
	w := newWorld(t)
	w.startSingle(1)
	worker, poisons := w.workers[0], []string{poisonTool, poisonModel}
	w.submit(8)
	w.awaitWork(20)
	for _, id := range poisons {
		w.submitOne(id)
	}
	w.submit(8)
	starts := 1
	w.drain(0, func() {
		if !worker.dead() {
			return
		}
		if starts++; starts > 3*len(poisons)*run.MaxTakeovers {
			t.Fatalf("the worker has died %d times", starts-1)
		}
		worker.start()
	})
	for _, id := range poisons {
		if s := Must(w.client.Status(w.ctx, id))(t); s.Status != events.Failed || !strings.Contains(s.Error, "5 workers in a row died during this turn of planner") {
			t.Errorf("%s is %s (%s), want it failed with the cause", id, s.Status, s.Error)
		}
	}
	kills := map[string]int{}
	for _, e := range Must(readLedger(w.folder))(t)[poisoned] {
		if kills[e.ID]++; kills[e.ID] > run.MaxTakeovers {
			t.Errorf("%s has killed %d workers", e.ID, kills[e.ID])
		}
	}
	if seen := w.audit(); seen.blamed != len(poisons) {
		t.Errorf("%d runs were blamed, want only the %d that were at fault", seen.blamed, len(poisons))
	}
}
