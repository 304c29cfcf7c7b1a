package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Queue is a consumer that is made when it is missing, also after it was deleted.
type Queue struct {
	bus      *Bus
	stream   string
	config   jetstream.ConsumerConfig
	consumer jetstream.Consumer
}

// QueueName returns the name of the consumer that delivers an actor's work.
func QueueName(team, actor string) string { return team + "~" + actor }

// Queue returns the queue with that configuration, acknowledged message by message.
func (b *Bus) Queue(ctx context.Context, stream string, config jetstream.ConsumerConfig) (*Queue, error) {
	// Turns that wait for paths stay unacknowledged, and must not hold up the others.
	config.AckPolicy, config.MaxAckPending = jetstream.AckExplicitPolicy, -1
	q := &Queue{bus: b, stream: stream, config: config}
	return q, q.create(ctx)
}

func (q *Queue) create(ctx context.Context) error {
	return q.bus.Retry(ctx, func(ctx context.Context) error {
		consumer, err := q.bus.JS.CreateOrUpdateConsumer(ctx, q.stream, q.config)
		if err != nil {
			_ = q.bus.CreateMissing(ctx)
			return err
		}
		q.consumer = consumer
		return nil
	})
}

// Pull asks for up to n messages, and passes each to handle as it arrives.
// It returns when all came, some seconds passed, the connection changed or ctx ended.
func (q *Queue) Pull(ctx context.Context, n int, handle func(jetstream.Msg)) {
	pull, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	defer context.AfterFunc(q.bus.Session(), cancel)()
	batch, err := q.consumer.Fetch(n, jetstream.FetchContext(pull), jetstream.FetchHeartbeat(time.Second))
	if err == nil {
		for m := range batch.Messages() {
			handle(m)
		}
		err = batch.Error()
	}
	if err != nil && pull.Err() == nil && Sleep(ctx, 50*time.Millisecond) {
		if err := q.create(ctx); err != nil && ctx.Err() == nil {
			q.bus.logger.Warn().Err(err).Str("stream", q.stream).Msg("cannot make a queue again; still trying")
		}
	}
}

// Delete removes the consumer. One that stays behind expires by itself, or is used again.
func (q *Queue) Delete() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = q.bus.JS.DeleteConsumer(ctx, q.stream, q.config.Name)
}

// QueueInfo returns the state of an actor's queue, or nil if it has none.
func (b *Bus) QueueInfo(ctx context.Context, team, actor string) (info *jetstream.ConsumerInfo, err error) {
	err = b.Retry(ctx, func(ctx context.Context) error {
		consumer, err := b.JS.Consumer(ctx, LogStream, QueueName(team, actor))
		if err == nil {
			info = consumer.CachedInfo()
		} else if errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		}
		return err
	})
	return info, err
}
