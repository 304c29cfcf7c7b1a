package kvstate

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// backlog has the decisions that wait for each workspace's table. All that have
// gathered share one read and one write. Made one by one, they would overtake each
// other so often on a slow bus that renewals came late and live leases lapsed.
type backlog struct {
	mu     sync.Mutex
	tables map[string][]decision // a key is there for as long as a goroutine serves it
}

type decision struct {
	ctx     context.Context
	decide  func(*table) error
	outcome chan error
}

// change applies a decision to a workspace's table, and stores what it changed.
func (s *Store) change(ctx context.Context, workspace string, decide func(*table) error) error {
	key, d := keyPart(workspace), decision{ctx, decide, make(chan error, 1)}
	if first := s.backlog.add(key, d); first {
		go s.serveTable(key)
	}
	select {
	case err := <-d.outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *backlog) add(key string, d decision) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tables == nil {
		b.tables = map[string][]decision{}
	}
	waiting, served := b.tables[key]
	b.tables[key] = append(waiting, d)
	return !served
}

// take adds the new decisions to those left over, less any whose callers have gone.
// If none remain, it removes the key, and its goroutine must end.
func (b *backlog) take(key string, left []decision) []decision {
	b.mu.Lock()
	defer b.mu.Unlock()
	batch := slices.DeleteFunc(append(left, b.tables[key]...), func(d decision) bool { return d.ctx.Err() != nil })
	b.tables[key] = nil
	if len(batch) == 0 {
		delete(b.tables, key)
	}
	return batch
}

func (s *Store) serveTable(key string) {
	pause := time.Millisecond
	for batch := s.backlog.take(key, nil); len(batch) > 0; batch = s.backlog.take(key, batch) {
		outcomes, err := s.decideAll(key, batch)
		if errors.Is(err, ErrConflict) { // another process was first
			time.Sleep(rand.N(pause))
			pause = min(2*pause, longestPause)
			continue
		}
		for i, d := range batch {
			if err != nil {
				d.outcome <- err
			} else {
				d.outcome <- outcomes[i]
			}
		}
		batch, pause = nil, time.Millisecond
	}
}

func (s *Store) decideAll(key string, batch []decision) (outcomes []error, err error) {
	ctx, cancel := whileAnyWaits(batch)
	defer cancel()
	t, revision, err := s.readTable(ctx, key)
	if err != nil {
		return nil, err
	}
	freed := t.Freed
	for _, d := range batch {
		outcome := d.ctx.Err()
		if outcome == nil {
			outcome = d.decide(t)
		}
		outcomes = append(outcomes, outcome)
	}
	if !t.changed {
		return outcomes, nil
	}
	t.tidy()
	if err := save(ctx, s.Bucket(LeasesBucket), key, t, revision); err != nil {
		return nil, err
	}
	if t.Freed != freed {
		_ = s.js.Conn().Publish(freedSubject+key, nil) // only a hint: watchers also poll
	}
	return outcomes, nil
}

// whileAnyWaits returns a context that ends when those of all the decisions have.
func whileAnyWaits(batch []decision) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	batch = slices.Clone(batch)
	go func() {
		defer cancel()
		for _, d := range batch {
			select {
			case <-d.ctx.Done():
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}
