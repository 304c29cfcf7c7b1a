package agent

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func TestASweepReadsTheRunsThatEndedAndOnlyAFewOthers(t *testing.T) {
	const parked = 10 * spotChecks
	c := newFolders(new(journal.Journal), t.TempDir(), false)
	t.Cleanup(c.removeAll)
	for i := range parked {
		Must(c.take(fmt.Sprint("r", i), "main"))(t).done()
	}
	c.noteEnd("r7")
	c.noteEnd("of-another-worker")
	runs := c.runsToCheck()
	Equal(t, "runs read after an end", len(runs), spotChecks+1)
	Equal(t, "the run that ended is among them", slices.Contains(runs, "r7"), true)

	checked := map[string]bool{}
	Eventually(t, "the spot checks have reached every run", func() bool {
		runs := c.runsToCheck()
		Equal(t, "runs read while idle", len(runs), spotChecks)
		for _, run := range runs {
			checked[run] = true
		}
		return len(checked) == parked
	})
}

func TestOnlyIdleFoldersOfEndedRunsAreRemoved(t *testing.T) {
	ctx := Patient(t)
	b, err := bus.Open(ctx, bus.Options{URL: natstest.Server(t), Wait: true})
	NoError(t, err)
	defer b.Close()
	runs := control.New(b)
	c := newFolders(runs.Journal, t.TempDir(), false)
	t.Cleanup(c.removeAll)
	first := events.Handoff{State: handoff.State{Task: "x", To: "a"}}
	Must(runs.Start(ctx, "t", "r", "x", first))(t)
	f := Must(c.take("r", "main"))(t)
	NoError(t, f.checkout(ctx, events.Files{}))
	keptAfterSweep := func() bool {
		c.removeIfEnded(ctx, "r")
		_, err := os.Stat(f.dir)
		return err == nil
	}
	f.done()
	Equal(t, "kept while the run is open", keptAfterSweep(), true)

	Must(runs.Cancel(ctx, "r", ""))(t)
	Must(c.take("r", "main"))(t)
	Equal(t, "kept while a turn has it", keptAfterSweep(), true)
	Equal(t, "noted for the next sweep", c.ended["r"], true)
	f.done()
	Equal(t, "kept afterwards", keptAfterSweep(), false)
	Equal(t, "runs left to check", len(c.runsToCheck()), 0)
}
