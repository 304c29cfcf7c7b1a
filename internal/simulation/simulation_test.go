package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/baton/pkg/events"
)

var (
	schedules = flag.Int("schedules", 2000, "how many schedules to play")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first schedule")
)

// playSeed plays one schedule, and now and then a fork of its run. It returns what went wrong, with the log.
func playSeed(seed uint64, seen map[string]int) (failure string) {
	w := newWorld(seed, seen)
	defer func() {
		if p := recover(); p != nil {
			failure = fmt.Sprintf("seed %d: %v\n%s", seed, p, w.story())
		}
		w.close()
	}()
	w.submit(nil)
	if w.play(); w.oneIn(10) {
		fork := w.fork()
		names := w.names
		w = newWorld(w.random.Uint64(), seen)
		w.names = names
		w.submit(fork)
		w.play()
	}
	return ""
}

func (w *world) story() string {
	var lines []string
	for _, e := range w.log[max(0, len(w.log)-80):] {
		data, _ := events.EncodeData(e.Data)
		lines = append(lines, fmt.Sprintf("%4d %-6s to %-12s %-24s %.150s", e.Seq, e.Branch, e.To, e.Type(), data))
	}
	return strings.Join(lines, "\n")
}

func TestEveryScheduleKeepsThePromises(t *testing.T) {
	var mu sync.Mutex
	var players sync.WaitGroup
	total, shares := map[string]int{}, runtime.GOMAXPROCS(0)
	for share := range shares {
		players.Go(func() {
			seen := map[string]int{}
			for i := share; i < *schedules && !t.Failed(); i += shares {
				if failure := playSeed(*firstSeed+uint64(i), seen); failure != "" {
					t.Error(failure)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			for what, n := range seen {
				total[what] += n
			}
		})
	}
	players.Wait()
	if t.Failed() || *schedules < 200 {
		return
	}
	for _, what := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%9d %s", total[what], what)
	}
	for _, what := range []string{
		"a crash", "a freeze", "a takeover", "a second delivery", "a lost delivery", "a stale read", "a long wait", "a campaign", "a join", "a fork", "a standing",
		"an outage", "an outage that outlasts patience", "a wait in line", "an overtake", "baton.turn.paused",
		"a relay", "a follow-up", "baton.question.answered", "baton.message.sent",
		"baton.run.completed", "baton.run.failed", "baton.run.cancelled", "baton.run.retried", "baton.run.pruned",
		"baton.approval.decided", "baton.handoff.requested", "baton.state.changed", "baton.turn.requeued",
	} {
		if total[what] == 0 {
			t.Errorf("no schedule had %s", what)
		}
	}
}
