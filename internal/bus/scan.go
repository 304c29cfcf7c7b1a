package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/retry"
)

// Range is a part of a stream.
type Range struct {
	After       uint64
	Until       uint64 // 0: the end at the time of the call
	Filter      string // of subjects; default: all
	Endless     bool
	HeadersOnly bool
}

// StreamInfo returns a stream's present state, or [jetstream.ErrStreamNotFound].
func (b *Bus) StreamInfo(ctx context.Context, name string) (info *jetstream.StreamInfo, err error) {
	err = b.Retry(ctx, func(ctx context.Context) error {
		stream, err := b.JS.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return Final(err)
		} else if err == nil {
			info = stream.CachedInfo()
		}
		return err
	})
	return info, err
}

// Get reads one message of a stream, or nil if there is none. It keeps trying for as long as the bus is away.
func (b *Bus) Get(ctx context.Context, stream string, q jsapi.Query) (m *jsapi.Message, err error) {
	err = b.Retry(ctx, func(ctx context.Context) error {
		m, err = b.Stream(stream).Get(ctx, q)
		return err
	})
	return m, err
}

// Scan passes see every message in a range of a stream, in order and once, across reconnects.
func (b *Bus) Scan(ctx context.Context, stream string, r Range, see func(jetstream.Msg, *jetstream.MsgMetadata) error) error {
	if !r.Endless && r.Until == 0 {
		info, err := b.StreamInfo(ctx, stream)
		if err != nil {
			return err
		}
		r.Until = info.State.LastSeq
	}
	if may, err := b.mayConsume(ctx, stream); err != nil {
		return err
	} else if !may && r.Endless {
		return jsapi.Denied(fmt.Errorf("%w: it takes a consumer to follow %s", nats.ErrPermissionViolation, stream))
	} else if !may {
		return b.scanByRequests(ctx, stream, r, see)
	}
	if !r.Endless && r.After >= r.Until {
		return nil
	}
	var patience patience
	return retry.Pace{First: 20 * time.Millisecond, Longest: 20 * time.Millisecond}.Until(ctx, func() (bool, error) {
		err := b.scanOnce(ctx, stream, &r, see)
		if final, ok := errors.AsType[finalError](err); ok {
			return true, final.error
		}
		if !errors.Is(err, errNoConsumer) {
			patience.renew() // a consumer that breaks off is replaced
		} else if patience.spent(err) {
			return true, err
		}
		if err != nil && b.Conn.IsClosed() {
			return true, errors.Join(context.Cause(ctx), err)
		}
		return err == nil, err
	})
}

var errNoConsumer = errors.New("cannot make a consumer to read")

// scanOnce reads through one short-lived consumer, and moves r on as it goes.
func (b *Bus) scanOnce(ctx context.Context, stream string, r *Range, see func(jetstream.Msg, *jetstream.MsgMetadata) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.Session(), cancel)()
	q := &Queue{bus: b, stream: stream, config: jetstream.ConsumerConfig{
		Name: "scan-" + nuid.Next(), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: r.After + 1, FilterSubject: r.Filter,
		AckPolicy: jetstream.AckNonePolicy, HeadersOnly: r.HeadersOnly, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	}}
	brief, done := context.WithTimeout(ctx, RequestTimeout)
	consumer, err := b.JS.CreateConsumer(brief, stream, q.config)
	done()
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return Final(err)
	} else if err != nil {
		return fmt.Errorf("%w %s: %w", errNoConsumer, stream, err)
	}
	defer q.Delete()
	if !r.Endless && consumer.CachedInfo().NumPending == 0 {
		r.After = r.Until
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullHeartbeat(time.Second), jetstream.PullExpiry(RequestTimeout))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()
	var options []jetstream.NextOpt
	if !r.Endless { // what was pending may be deleted meanwhile
		options = append(options, jetstream.NextMaxWait(time.Second))
	}
	for n := uint64(1); r.Endless || r.After < r.Until; n++ {
		m, err := messages.Next(options...)
		if err != nil {
			return err
		}
		meta, err := m.Metadata()
		if err != nil || meta.Sequence.Consumer != n {
			return errors.New("a message was lost on its way")
		}
		if r.Endless || meta.Sequence.Stream <= r.Until {
			if err := see(m, meta); err != nil {
				return Final(err)
			}
		}
		r.After = meta.Sequence.Stream
		if !r.Endless && meta.NumPending == 0 {
			r.After = r.Until
		}
	}
	return nil
}

// scanByRequests reads one message a request, for a user who may make no consumer.
func (b *Bus) scanByRequests(ctx context.Context, name string, r Range, see func(jetstream.Msg, *jetstream.MsgMetadata) error) error {
	for r.After < r.Until {
		m, err := b.Get(ctx, name, jsapi.Query{Seq: r.After + 1, NextFor: cmp.Or(r.Filter, ">")})
		if err != nil || m == nil || m.Seq > r.Until {
			return err
		}
		r.After = m.Seq
		meta := &jetstream.MsgMetadata{Stream: name, Sequence: jetstream.SequencePair{Stream: m.Seq}, Timestamp: m.Time}
		if err := see(requested{raw: m}, meta); err != nil {
			return err
		}
	}
	return nil
}

// requested is a message that no consumer delivered. It can only be read.
type requested struct {
	jetstream.Msg
	raw *jsapi.Message
}

func (m requested) Subject() string      { return m.raw.Subject }
func (m requested) Headers() nats.Header { return m.raw.Header }
func (m requested) Data() []byte         { return m.raw.Data }
