package journal

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// crowd is a writer behind a link, with so many appends under way that further ones must wait for a batch.
type crowd struct {
	t         *testing.T
	near, far *Journal
	link      *natstest.Proxy
	sending   errgroup.Group
	results   []*result
}

type result struct {
	events.Event
	err error
}

func newCrowd(t *testing.T, allowBatches bool) *crowd {
	t.Parallel()
	url := natstest.Server(t)
	c := &crowd{t: t, near: open(t, url), link: natstest.NewProxy(t, url)}
	c.far = open(t, c.link.URL())
	config := Must(c.near.bus.StreamInfo(Patient(t), bus.LogStream))(t).Config
	config.AllowAtomicPublish = allowBatches
	Must(c.near.bus.JS.UpdateStream(Patient(t), config))(t)
	c.link.Hold()
	for i := range 3 * smallestBatch {
		c.start(fmt.Sprint("r", i), "a")
	}
	return c
}

// start begins to append a run's first event, and returns once it has its place.
func (c *crowd) start(run, to string) *result {
	r, e := &result{}, reply(to, run)
	e.Run, c.results = run, append(c.results, r)
	c.sending.Go(func() error {
		r.Event, r.err = c.far.Append(Patient(c.t), e, 0)
		return nil
	})
	Eventually(c.t, "the append has its place", func() bool {
		b := c.far.batcher
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.alone+len(b.waiting) == len(c.results)
	})
	return r
}

// settle checks that the log holds just the appends that were confirmed, each at its sequence.
// It returns how many lost a race, and how many were stored in a batch.
func (c *crowd) settle() (conflicts, batched int) {
	NoError(c.t, c.sending.Wait())
	ctx := Patient(c.t)
	for _, r := range c.results {
		if errors.Is(r.err, ErrConflict) {
			conflicts++
			continue
		}
		NoError(c.t, r.err)
		m := Must(c.near.get(ctx, jsapi.Query{Seq: r.Seq}))(c.t)
		if _, fenced := fenceOf(m, events.BranchFilter(r.Run, r.Branch)); !fenced || Must(c.near.decode(ctx, m))(c.t).ID != r.ID {
			c.t.Errorf("event %d is not the fenced append of %s", r.Seq, r.Run)
		}
		if m.Header.Get("Nats-Batch-Id") != "" {
			batched++
		}
	}
	if total := Must(c.near.LastSeq(ctx))(c.t); int(total) != len(c.results)-conflicts {
		c.t.Errorf("the log has %d events, but %d were confirmed", total, len(c.results)-conflicts)
	}
	return conflicts, batched
}

func TestWaitingAppendsShareABatchButNeverABranch(t *testing.T) {
	c := newCrowd(t, true)
	c.start("contested", "a")
	c.start("contested", "b")
	c.link.Release()
	if conflicts, batched := c.settle(); conflicts != 1 || batched != 2*smallestBatch+1 {
		t.Errorf("%d conflicts and %d batched, want 1 and %d", conflicts, batched, 2*smallestBatch+1)
	}
}

func TestOneRefusalInABatchFailsNoOtherAppend(t *testing.T) {
	c := newCrowd(t, true)
	late := c.start("r", "a")
	first := &result{}
	first.Event, first.err = c.near.Append(Patient(t), reply("b", "first"), 0)
	c.results = append(c.results, first)
	c.link.Release()
	if conflicts, _ := c.settle(); conflicts != 1 || late.err == nil {
		t.Errorf("%d conflicts, and the late append gave %v", conflicts, late.err)
	}
}

func TestLostAcknowledgementOfABatch(t *testing.T) {
	c := newCrowd(t, true)
	c.link.Release()
	c.link.HoldReplies()
	c.far.batcher.finish(func() {}) // as if the server had answered
	Eventually(t, "the batch is stored", func() bool { return int(Must(c.near.LastSeq(Patient(t)))(t)) == len(c.results) })
	c.link.Reset()
	if conflicts, batched := c.settle(); conflicts != 0 || batched == 0 {
		t.Errorf("%d conflicts and %d batched, want none and some", conflicts, batched)
	}
}

func TestALogThatTakesNoBatchesIsAskedOnce(t *testing.T) {
	c := newCrowd(t, false)
	c.link.Release()
	if conflicts, batched := c.settle(); conflicts != 0 || batched != 0 {
		t.Errorf("%d conflicts and %d batched, want none", conflicts, batched)
	}
	Eventually(t, "batches are off", func() bool {
		b := c.far.batcher
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.refused != nil
	})
}

func TestTheHostAllowsBatchesOnlyWhileItSyncsEachWrite(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, interval := range []bool{false, true, false} {
		b := Must(host.Open(Patient(t), host.Options{Dir: dir, SyncInterval: interval}))(t)
		if allowed := Must(b.StreamInfo(Patient(t), bus.LogStream))(t).Config.AllowAtomicPublish; allowed == interval {
			t.Errorf("with interval syncing %v, batches are allowed: %v", interval, allowed)
		}
		b.Close()
	}
}
