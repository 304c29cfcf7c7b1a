package kvstate

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// freedSubject, followed by a workspace's key, carries a hint to look again.
	freedSubject = "baton.freed."
	// freedPoll bounds the delay when a hint is lost.
	freedPoll = 2 * time.Second
)

// Freed signals whenever a lease in the workspace is given up, shrinks or
// lapses, or a place in its queue is given up, from the moment that it returns. Renewals and new waiters do not
// signal, and signals that are not received in time merge into one. The channel
// is closed when ctx ends.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Freed(ctx context.Context, workspace string) (<-chan struct{}, error) {
	key := keyPart(workspace)
	hints, freed := make(chan struct{}, 1), make(chan struct{}, 1)
	subscription, err := s.js.Conn().Subscribe(freedSubject+key, func(*nats.Msg) { signal(hints) })
	if err != nil {
		return nil, fmt.Errorf("watch leases: %w", err)
	}
	known, _, err := s.readTable(ctx, key)
	if err != nil {
		_ = subscription.Unsubscribe()
		return nil, err
	}
	go func() {
		defer close(freed)
		defer func() { _ = subscription.Unsubscribe() }()
		pause := known.untilNextLapse(freedPoll)
		for {
			select {
			case <-ctx.Done():
				return
			case <-hints:
			case <-time.After(pause):
			}
			latest, _, err := s.readTable(ctx, key)
			if err != nil {
				pause = freedPoll
				continue
			}
			if latest.freedSince(known) {
				signal(freed)
			}
			known, pause = latest, latest.untilNextLapse(freedPoll)
		}
	}()
	return freed, nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (t *table) untilNextLapse(atMost time.Duration) time.Duration {
	for _, r := range t.Holders {
		if t.live(r) {
			atMost = min(atMost, r.Until.Sub(t.now))
		}
	}
	return atMost
}

func (t *table) freedSince(old *table) bool {
	for _, r := range t.Holders {
		before, ok := find(old.Holders, r.Holder)
		knownLapsed := ok && !old.live(before) && before.Until.Equal(r.Until)
		if !t.live(r) && !knownLapsed {
			return true
		}
	}
	for _, r := range old.Holders {
		if _, ok := find(t.Holders, r.Holder); !ok {
			return true // also when the bucket was made again, and the count with it
		}
	}
	return t.Freed != old.Freed
}
