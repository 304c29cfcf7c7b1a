package usage

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func newLedger(t *testing.T) *Ledger {
	t.Parallel()
	b := Must(host.Open(Patient(t), host.Options{Dir: t.TempDir(), SyncInterval: true}))(t)
	t.Cleanup(b.Close)
	return New(b, journal.New(b))
}

// spend stores n replies that cost 1 each.
func spend(t *testing.T, l *Ledger, team, run string, n int, content string) {
	var last uint64
	for range n {
		e := events.Event{Address: events.Address{Team: team, To: events.Nobody, Run: run, Branch: events.MainBranch}, Agent: "a",
			Data: events.ModelReplied{Model: "m", Content: content, Usage: events.Usage{PromptTokens: 10, CompletionTokens: -5, Cost: 1}}}
		last = Must(l.journal.Append(t.Context(), e, last))(t).Seq
	}
}

func TestEachReplyCountsOnceWhoeverRecordsAndPrunes(t *testing.T) {
	l, ctx := newLedger(t), Patient(t)
	total := 0
	for round, n := range []int{3, fewEvents + 50, 1, 20} {
		spend(t, l, "t", fmt.Sprint("r", round), n, "")
		spend(t, l, "other", fmt.Sprint("o", round), 1, "")
		total += n
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				other := New(l.bus, l.journal)
				err := other.Record(ctx)
				if err == nil {
					err = l.bus.Stream(bus.LogStream).Purge(ctx, "baton.log.>")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		for range 2 { // during the prunes, and after them
			Equal(t, "the cost today", Must(l.CostToday(ctx, "t"))(t), float64(total))
			rows := Must(l.Rows(ctx))(t)
			Equal(t, "rows", len(rows), 2)
			Equal(t, "the row", rows[1], Row{Day: Day(time.Now()), Team: "t", Agent: "a", Model: "m", Calls: total,
				Usage: events.Usage{PromptTokens: 10 * total, Cost: float64(total)}})
			all.Wait()
		}
	}
}

func TestAReplyInTheObjectStoreCounts(t *testing.T) {
	l := newLedger(t)
	spend(t, l, "t", "r", 1, fmt.Sprintf("%0600000d", 0))
	Equal(t, "the cost", Must(l.CostToday(Patient(t), "t"))(t), 1)
}

func TestYesterdayIsNotToday(t *testing.T) {
	l, ctx := newLedger(t), Patient(t)
	yesterday := time.Now().AddDate(0, 0, -1)
	NoError(t, l.write(ctx, []reply{{Row: Row{Day: Day(yesterday), Team: "t", Calls: 1, Usage: events.Usage{Cost: 7}}, seq: 9, stored: yesterday}}, 9))
	spend(t, l, "t", "r", 2, "") // in a log that is behind the checkpoint, as one that was made again
	Equal(t, "the cost today", Must(l.CostToday(ctx, "t"))(t), 2)
	Equal(t, "days", len(Must(l.Rows(ctx))(t)), 2)
}

func TestAPageTellsANewReplyFromOneWithTheSameSequence(t *testing.T) {
	at := func(seq uint64, second int64) reply {
		return reply{Row: Row{Calls: 1}, seq: seq, stored: time.Unix(second, 0)}
	}
	var p page
	p.count([]reply{at(1, 10), at(2, 30), at(3, 20)}) // a new leader's clock may be behind
	Equal(t, "a second reading changes it", p.count([]reply{at(1, 10), at(2, 30), at(3, 20)}), false)
	p.count([]reply{at(1, 10), at(2, 40)})
	Equal(t, "calls", p.Rows[0].Calls, 4)
}
