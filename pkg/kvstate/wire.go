package kvstate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/jsapi"
)

// message is one stored write. The zero value stands for none.
type message struct {
	key      string
	revision uint64
	stored   time.Time // by the server's clock
	header   nats.Header
	data     []byte
}

// hasValue is false for no message, and for the marker of a deletion or expiry.
func (m message) hasValue() bool {
	return m.revision != 0 && m.header.Get("KV-Operation") == "" && m.header.Get(jetstream.MarkerReasonHeader) == ""
}

func (b Bucket) subject(key string) string {
	return "$KV." + b.name + "." + key
}

// stream reads from the leader, unlike the key-value client of nats.go.
func (b Bucket) stream() jsapi.Stream { return jsapi.Stream{JS: b.js, Name: "KV_" + b.name} }

// publish stores a message and returns its revision.
func (b Bucket) publish(ctx context.Context, key string, value []byte, header nats.Header) (uint64, error) {
	if err := checkKey(key); err != nil {
		return 0, err
	}
	subject := b.subject(key)
	if prefix := jsapi.Prefix(b.js); prefix != jetstream.DefaultAPIPrefix {
		subject = prefix + subject
	}
	ack, err := persist(ctx, func(ctx context.Context) (jetstream.PubAck, error) {
		ack, err := jsapi.Request[jetstream.PubAck](ctx, b.js.Conn(), &nats.Msg{Subject: subject, Header: header, Data: value})
		if errors.Is(err, nats.ErrNoResponders) {
			// Silence means an election, which passes, or no bucket, which does not.
			if _, cause := b.now(ctx); errors.Is(cause, jetstream.ErrBucketNotFound) {
				return ack, jetstream.ErrBucketNotFound
			}
		}
		return ack, err
	})
	return ack.Sequence, b.describe(err)
}

func (b Bucket) describe(err error) error {
	if err == nil {
		return nil
	}
	if jsapi.Code(err) == jetstream.JSErrCodeStreamNotFound {
		err = jetstream.ErrBucketNotFound
	}
	return fmt.Errorf("bucket %s: %w", b.name, err)
}

// last returns the latest message of key.
func (b Bucket) last(ctx context.Context, key string) (message, error) {
	if err := checkKey(key); err != nil {
		return message{}, err
	}
	return b.find(ctx, jsapi.Query{LastFor: b.subject(key)})
}

// find asks the leader for one message.
func (b Bucket) find(ctx context.Context, q jsapi.Query) (message, error) {
	m, err := persist(ctx, func(ctx context.Context) (*jsapi.Message, error) { return b.stream().Get(ctx, q) })
	if m == nil {
		return message{}, b.describe(err)
	}
	return message{key: strings.TrimPrefix(m.Subject, b.subject("")), revision: m.Seq, stored: m.Time, header: m.Header, data: m.Data}, nil
}

// now reads the clock of the bucket's leader, the one that stamps its messages.
func (b Bucket) now(ctx context.Context) (time.Time, error) {
	info, err := persist(ctx, func(ctx context.Context) (jsapi.Info, error) { return b.stream().Info(ctx, "") })
	return info.Now, b.describe(err)
}

func (b Bucket) purge(ctx context.Context, filter string) error {
	_, err := persist(ctx, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, b.stream().Purge(ctx, b.subject(filter))
	})
	return b.describe(err)
}
