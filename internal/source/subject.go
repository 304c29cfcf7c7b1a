package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/source/syntax"
)

// captured stores the subjects that no stream of the user's has, each message until all its sources have taken it.
// It acknowledges nothing: its answer would reach a requester before that of the service which was asked.
var captured = jetstream.StreamConfig{
	Name: "BATON_EVENTS", Description: "Messages for sources", Retention: jetstream.InterestPolicy, NoAck: true, MaxConsumers: -1,
}

const (
	// capturesKey, in a consumer's metadata, has the subject that [captured] stores for its sake.
	capturesKey = "baton.captures"
	// relocateEvery is how soon a source notices that streams have come or gone.
	relocateEvery = time.Minute
	// subjectHasAReader is how a work queue refuses a second consumer of a subject.
	subjectHasAReader jetstream.ErrorCode = 10100
)

func (s *served) openSubject(ctx context.Context) (serve func(), err error) {
	queues, whole, err := s.locate(ctx)
	if err != nil {
		return nil, err
	}
	if !whole {
		s.log.Warn().Str("subject", s.Subject).Msg("your streams store only a part of this subject, and only that part starts runs")
	}
	return func() {
		for {
			s.takeUntil(ctx, queues, time.Now().Add(relocateEvery))
			found, _, err := s.locate(ctx)
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				s.log.Warn().Err(err).Msg("could not find the subject's streams; will try again")
			default:
				queues = found
			}
		}
	}, nil
}

func (s *served) takeUntil(ctx context.Context, queues []*bus.Queue, end time.Time) {
	var wg sync.WaitGroup
	for _, q := range queues {
		wg.Go(func() {
			for ctx.Err() == nil && time.Now().Before(end) {
				s.take(ctx, q, s.orderOfMessage)
			}
		})
	}
	wg.Wait()
}

func (s *served) orderOfMessage(m jetstream.Msg) (Order, error) {
	meta, err := m.Metadata()
	if err != nil {
		return Order{}, err
	}
	// The time tells it from a message at the same place in a stream that was made again.
	key := fmt.Sprintf("%s %d %d", meta.Stream, meta.Sequence.Stream, meta.Timestamp.UnixNano())
	return Apply(s.team, s.Source, Event{Key: key, Subject: m.Subject(), Header: cloudevent.Header(m.Headers()), Body: m.Data()})
}

// locate returns a queue on each stream that stores some of the subject, and whether one stores all of it.
// If none of the user's does, the subject is captured.
func (s *served) locate(ctx context.Context) (queues []*bus.Queue, whole bool, err error) {
	b := s.server.Bus
	var names []string
	err = b.Retry(ctx, func(ctx context.Context) error {
		names = nil
		found := b.JS.StreamNames(ctx, jetstream.WithStreamListSubject(s.Subject))
		for name := range found.Name() {
			names = append(names, name)
		}
		return found.Err()
	})
	if err != nil {
		return nil, false, err
	}
	config := s.queueConfig(s.Subject)
	config.DeliverPolicy = jetstream.DeliverNewPolicy
	if !slices.ContainsFunc(names, func(name string) bool { return name != captured.Name }) {
		q, err := s.capture(ctx, config)
		return []*bus.Queue{q}, true, err
	}
	for _, name := range names {
		info, err := b.StreamInfo(ctx, name)
		if err != nil {
			return nil, false, err
		}
		config := config
		if info.Config.Retention == jetstream.WorkQueuePolicy { // it allows nothing else
			config.DeliverPolicy = jetstream.DeliverAllPolicy
		}
		if most := info.Config.ConsumerLimits.InactiveThreshold; most > 0 {
			config.InactiveThreshold = min(keep, most)
		}
		q, err := b.Queue(ctx, name, config)
		if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == subjectHasAReader {
			return nil, false, fmt.Errorf("the stream %s is a work queue, which gives a message to one consumer only, and another has %s already", name, s.Subject)
		} else if err != nil {
			return nil, false, fmt.Errorf("read the stream %s: %w", name, err)
		}
		queues = append(queues, q)
		whole = whole || name == bus.LogStream ||
			slices.ContainsFunc(info.Config.Subjects, func(stored string) bool { return syntax.Covers(stored, s.Subject) })
	}
	return queues, whole, nil
}

// capture makes the queue first, since the stream drops what no queue wants.
func (s *served) capture(ctx context.Context, config jetstream.ConsumerConfig) (*bus.Queue, error) {
	b := s.server.Bus
	if err := b.EnsureStream(ctx, captured); err != nil {
		return nil, err
	}
	config.Metadata = map[string]string{capturesKey: s.Subject}
	q, err := b.Queue(ctx, captured.Name, config)
	if err != nil {
		return nil, err
	}
	// Another coordinator may update the stream at the same time, so each looks again after its own update.
	for settled := false; !settled && err == nil; {
		err = b.Retry(ctx, func(ctx context.Context) (err error) {
			settled, err = fitSubjects(ctx, b.JS)
			return err
		})
	}
	return q, err
}

// fitSubjects gives [captured] the subjects that its consumers want, and reports whether it had them already.
func fitSubjects(ctx context.Context, js jetstream.JetStream) (settled bool, err error) {
	stream, err := js.Stream(ctx, captured.Name)
	if err != nil {
		return false, err
	}
	config := stream.CachedInfo().Config
	var wanted []string
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		if subject := consumer.Config.Metadata[capturesKey]; subject != "" {
			wanted = append(wanted, subject)
		}
	}
	if err := consumers.Err(); err != nil {
		return false, err
	}
	// A list without a consumer whose leader is being elected must not end the capture of its subject.
	if len(wanted) < stream.CachedInfo().State.Consumers {
		wanted = append(wanted, config.Subjects...)
	}
	if wanted = syntax.Cover(wanted); len(wanted) == 0 || slices.Equal(wanted, config.Subjects) {
		return true, nil
	}
	config.Subjects = wanted
	if _, err := js.UpdateStream(ctx, config); err != nil {
		return false, fmt.Errorf("store %v in %s: %w", wanted, captured.Name, err)
	}
	return false, nil
}
