package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// What only coordinators need is made when it is first used, so that no other process waits for it.

// EnsureStream makes a stream with as many replicas as the log, unless it exists.
func (b *Bus) EnsureStream(ctx context.Context, config jetstream.StreamConfig) error {
	config.Replicas = b.replicas
	return b.ensure(ctx, config.Name, func(ctx context.Context) error {
		_, err := b.JS.CreateStream(ctx, config)
		return err
	})
}

// EnsureBucket is [Bus.EnsureStream] for a key-value bucket.
func (b *Bus) EnsureBucket(ctx context.Context, config jetstream.KeyValueConfig) error {
	config.Replicas = b.replicas
	return b.ensure(ctx, "KV_"+config.Bucket, func(ctx context.Context) error {
		_, err := b.JS.CreateKeyValue(ctx, config)
		return err
	})
}

func (b *Bus) ensure(ctx context.Context, stream string, create func(context.Context) error) error {
	return b.Retry(ctx, func(ctx context.Context) error {
		_, err := b.JS.Stream(ctx, stream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return create(ctx)
		}
		return err
	})
}
