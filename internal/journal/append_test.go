package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/natstest"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestRacingAppendsHaveOneWinner(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		ctx := Patient(t)
		var writers []*Journal
		for range 5 {
			writers = append(writers, open(t, url))
		}
		var won []events.Event
		for round, last := 0, uint64(0); round < 40; round, last = round+1, won[round].Seq {
			var mu sync.Mutex
			var race errgroup.Group
			for i, j := range writers {
				race.Go(func() error {
					// Each has another receiver, and so another subject: only the wildcard fence is between them.
					e, err := j.Append(ctx, reply(fmt.Sprint("agent", i), "mine"), last)
					if mu.Lock(); err == nil {
						won = append(won, e)
					} else if errors.Is(err, ErrConflict) {
						err = nil
					}
					mu.Unlock()
					return err
				})
			}
			if NoError(t, race.Wait()); len(won) != round+1 {
				t.Fatalf("round %d had %d winners", round, len(won)-round)
			}
		}
		stored := Must(writers[0].Since(ctx, "r", events.MainBranch, 0))(t)
		same := slices.EqualFunc(stored, won, func(a, b events.Event) bool { return a.ID == b.ID && a.Seq == b.Seq })
		if total := Must(writers[0].LastSeq(ctx))(t); !same || int(total) != len(won) {
			t.Errorf("the log has %d events, which are not the %d winners", total, len(won))
		}
	})
}

func TestLostAcknowledgement(t *testing.T) {
	onBoth(t, func(t *testing.T, urls string) {
		url, _, _ := strings.Cut(urls, ",")
		ctx, link := Patient(t), natstest.NewProxy(t, url)
		near, far := open(t, urls), open(t, link.URL())
		first := Must(far.Append(ctx, reply("_", "first"), 0))(t)

		link.HoldReplies()
		var sent events.Event
		var sending errgroup.Group
		sending.Go(func() (err error) {
			sent, err = far.Append(ctx, reply("_", "unheard"), first.Seq)
			return err
		})
		var landed *events.Event
		Eventually(t, "the append is stored", func() bool {
			landed = Must(near.Last(ctx, "r", events.MainBranch))(t)
			return landed.Seq > first.Seq
		})
		Must(near.Append(ctx, reply("_", "later"), landed.Seq))(t)
		link.Reset()

		if NoError(t, sending.Wait()); sent.Seq != landed.Seq || sent.ID != landed.ID {
			t.Errorf("the writer got event %d, want its own, %d", sent.Seq, landed.Seq)
		}
		if total := Must(near.LastSeq(ctx))(t); total != 3 {
			t.Errorf("the log has %d events, want 3", total)
		}
	})
}

func TestAWriteThatIsFoundLateIsStillReported(t *testing.T) {
	t.Parallel()
	url := natstest.Server(t)
	ctx, link := Patient(t), natstest.NewProxy(t, url)
	near, far := open(t, url), open(t, link.URL())
	first := Must(far.Append(ctx, reply("_", "first"), 0))(t)
	var reported []uint64
	far.Stored = func(e events.Event) { reported = append(reported, e.Seq) }

	link.HoldReplies()
	var sending errgroup.Group
	sending.Go(func() error {
		_, err := far.Write(ctx, reply("_", "unheard"), first.Seq)
		return err
	})
	Eventually(t, "the append is stored", func() bool { return Must(near.LastSeq(ctx))(t) > first.Seq })
	link.Misread(events.BranchFilter("r", events.MainBranch), first.Seq)
	link.Reset()
	if NoError(t, sending.Wait()); len(reported) != 1 || link.Misreads() != 0 {
		t.Errorf("reported %v, with %d stale reads to go", reported, link.Misreads())
	}
}

func TestLostAppendDoesNotTakeAnothersForItsOwn(t *testing.T) {
	t.Parallel()
	url := natstest.Server(t)
	ctx, link := Patient(t), natstest.NewProxy(t, url)
	near, far := open(t, url), open(t, link.URL())
	link.Hold()
	before, outcome := far.bus.Conn.Stats().OutMsgs, make(chan error, 1)
	go func() {
		_, err := far.Append(ctx, reply("_", "same"), 0)
		outcome <- err
	}()
	Eventually(t, "the append is sent", func() bool { return far.bus.Conn.Stats().OutMsgs > before })
	Must(near.Append(ctx, reply("_", "same"), 0))(t)
	link.Reset()
	if err := <-outcome; !errors.Is(err, ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}

func TestAnAppendAfterAnEventThatIsGoneIsNoConflict(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		ctx, j := Patient(t), open(t, url)
		first := Must(j.Append(ctx, reply("a", "first"), 0))(t)
		log := Must(j.bus.JS.Stream(ctx, bus.LogStream))(t)
		NoError(t, log.Purge(ctx, jetstream.WithPurgeSubject(first.Subject())))
		// Whoever meets a conflict reads on and tries again, and would do so for ever.
		if _, err := j.Append(ctx, reply("a", "second"), first.Seq); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v, want %v", err, ErrNotFound)
		}
	})
}

func TestAnAmendmentThatLosesToAPruneDoesNotReviveTheRun(t *testing.T) {
	t.Parallel()
	ctx, j := Patient(t), open(t, natstest.Server(t))
	first := Must(j.Append(ctx, reply("a", "first"), 0))(t)
	tombstone := reply(events.Nobody, "")
	tombstone.Data = events.RunPruned{}
	prune := sync.OnceFunc(func() { Must(j.Append(ctx, tombstone, first.Seq))(t) })
	_, err := j.Amend(ctx, "r", func(r *run.Run) (*run.Branch, events.Data, error) {
		prune()
		return r.Main(), r.Ending(events.Cancelled, "", "too late"), nil
	})
	if _, later := j.Load(ctx, "r"); !errors.Is(err, ErrNotFound) || !errors.Is(later, ErrNotFound) {
		t.Errorf("the amendment gave %v and a later read %v, want %v from both", err, later, ErrNotFound)
	}
}
