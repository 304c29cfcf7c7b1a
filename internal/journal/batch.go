package journal

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
)

const (
	// A batch costs the server about as much as this many synced appends, so fewer go alone.
	smallestBatch = 12
	largestBatch  = 500
	// batchLimit is the largest event that joins a batch.
	batchLimit = 64 << 10

	batchesDisabled = 10174
)

// errBatchFailed tells each append of a batch to try again alone. It may have landed.
var errBatchFailed = errors.New("a batch of appends failed")

// batcher commits appends in groups. A single server syncs once for each message, but
// only a few times for an atomic batch, in which every message keeps its own fence.
type batcher struct {
	bus *bus.Bus

	mu       sync.Mutex
	alone    int  // appends under way on their own
	batching bool // a batch is under way
	waiting  []*pending
	refused  context.Context // the session in which the log said that it takes no batches
}

// pending is an append that waits for its turn.
type pending struct {
	ctx     context.Context
	message *nats.Msg
	outcome chan outcome
}

// outcome is how a pending append's batch went. The zero value sends it alone.
type outcome struct {
	seq uint64
	err error
}

// publish sends an append once, and returns its sequence. It waits for others only while the server is busy anyway.
func (b *batcher) publish(ctx context.Context, m *nats.Msg) (uint64, error) {
	e := &pending{ctx, m, make(chan outcome, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, e)
	b.dispatch(false)
	b.mu.Unlock()
	if o := b.await(e); o != (outcome{}) {
		return o.seq, o.err
	}
	defer b.finish(func() { b.alone-- })
	return publish(ctx, b.bus, m)
}

// await returns a pending append's outcome, or gives up its place when its context ends.
func (b *batcher) await(e *pending) outcome {
	select {
	case o := <-e.outcome:
		return o
	case <-e.ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = slices.DeleteFunc(b.waiting, func(other *pending) bool { return other == e })
	select {
	case o := <-e.outcome:
		return o
	default:
		return outcome{err: e.ctx.Err()}
	}
}

func (b *batcher) finish(note func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	note()
	b.dispatch(true)
}

// dispatch starts what may start. A batch starts only when the server has answered, so that it is as full as can be.
func (b *batcher) dispatch(answered bool) {
	if b.batching {
		return
	}
	off := b.refused != nil && b.refused.Err() == nil
	if answered && !off && len(b.waiting) >= smallestBatch {
		var batch []*pending
		batch, b.waiting = oneForEachBranch(b.waiting)
		b.batching = true
		go b.commit(batch)
		return
	}
	for ; len(b.waiting) > 0 && (off || b.alone < smallestBatch); b.waiting = b.waiting[1:] {
		b.alone++
		b.waiting[0].outcome <- outcome{}
	}
}

// oneForEachBranch picks a batch. The server checks its fences against the log
// as it was before, so it would take two appends that expect the same event.
func oneForEachBranch(waiting []*pending) (batch, rest []*pending) {
	taken := map[string]bool{}
	for _, e := range waiting {
		if branch := e.message.Header.Get(jetstream.ExpectedLastSubjSeqSubjHeader); taken[branch] || len(batch) == largestBatch {
			rest = append(rest, e)
		} else {
			taken[branch], batch = true, append(batch, e)
		}
	}
	return batch, rest
}

func (b *batcher) commit(batch []*pending) {
	session := b.bus.Session()
	last, err := b.send(session, batch)
	for i, e := range batch {
		if err != nil {
			e.outcome <- outcome{err: errBatchFailed}
		} else {
			e.outcome <- outcome{seq: last - uint64(len(batch)-1-i)}
		}
	}
	b.finish(func() {
		b.batching = false
		if jsapi.Code(err) == batchesDisabled {
			b.refused = session
		}
	})
}

// send returns the sequence of the batch's last message. The others come just before it.
func (b *batcher) send(session context.Context, batch []*pending) (uint64, error) {
	ctx, cancel := context.WithTimeout(session, bus.RequestTimeout)
	defer cancel()
	id := nuid.Next()
	numbered := func(i int) *nats.Msg {
		m := batch[i].message
		header := maps.Clone(m.Header)
		header.Set("Nats-Batch-Id", id)
		header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		return &nats.Msg{Subject: m.Subject, Data: m.Data, Header: header}
	}
	for i := range len(batch) - 1 {
		if err := b.bus.Conn.PublishMsg(numbered(i)); err != nil {
			return 0, err
		}
	}
	last := numbered(len(batch) - 1)
	last.Header.Set("Nats-Batch-Commit", "1")
	return publish(ctx, b.bus, last)
}

func publish(ctx context.Context, b *bus.Bus, m *nats.Msg) (uint64, error) {
	ack, err := b.Publish(ctx, m)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}
