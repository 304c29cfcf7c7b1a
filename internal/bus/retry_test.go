package bus

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	. "example.com/baton/internal/testkit"
)

func TestWhatWaitingDoesNotCureIsReturned(t *testing.T) {
	t.Parallel()
	ctx, b := Patient(t), join(t)
	odd := errors.New("nobody has foreseen this")
	var all sync.WaitGroup // together, since each takes seconds
	expect := func(what, want string, act func() error) {
		all.Go(func() {
			if err := act(); ctx.Err() != nil || !mentions(err, want) {
				t.Errorf("%s: got %v, want %q in good time", what, err, want)
			}
		})
	}
	expect("an unknown error", odd.Error(), func() error {
		return b.Retry(ctx, func(context.Context) error { return odd })
	})
	expect("a queue that the server refuses", "backoff", func() error {
		_, err := b.Queue(ctx, LogStream, jetstream.ConsumerConfig{Durable: "q", MaxDeliver: 1, BackOff: []time.Duration{1, 2}})
		return err
	})
	expect("a write to a deleted stream", "stream not found", func() error {
		b := join(t) // the queue above makes missing streams again
		if err := b.JS.DeleteStream(ctx, TaskStream); err != nil {
			return err
		}
		return b.Retry(ctx, func(ctx context.Context) error {
			_, err := b.Publish(ctx, &nats.Msg{Subject: "baton.task.t"})
			return err
		})
	})
	expect("a scan that gets no consumer", "maximum consumers", func() error {
		_, err := b.JS.CreateStream(ctx, jetstream.StreamConfig{Name: "CROWDED", MaxConsumers: 1})
		if err == nil {
			_, err = b.JS.CreateConsumer(ctx, "CROWDED", jetstream.ConsumerConfig{Durable: "only"})
		}
		if err != nil {
			return err
		}
		return b.Scan(ctx, "CROWDED", Range{Endless: true}, nil)
	})
	all.Wait()
}

func TestAnOutageNeverSpendsPatience(t *testing.T) {
	t.Parallel()
	election := &jetstream.APIError{Code: 503, ErrorCode: 10008}
	for _, err := range []error{nats.ErrNoResponders, nats.ErrReconnectBufExceeded, context.DeadlineExceeded, election, Full("no room")} {
		worn := patience{since: time.Now().Add(-time.Hour), failures: 1000}
		if worn.spent(err) {
			t.Errorf("gave up on %v", err)
		}
		if worn.spent(errors.New("odd")) {
			t.Errorf("gave up on the first odd error after %v", err)
		}
	}
}
