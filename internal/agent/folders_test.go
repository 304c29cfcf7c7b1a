package agent

import (
	"fmt"
	"slices"
	"testing"

	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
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
