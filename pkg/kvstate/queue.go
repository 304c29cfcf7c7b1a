package kvstate

import (
	"context"
	"slices"
)

// Queue gives l a place in its workspace's queue for a TTL, or with no patterns gives the place up.
// Places are in the order of their tokens, so one that has lapsed is had again by asking again.
//
// A nil conflict admits l: no other lease that overlaps it is admitted until it is acquired, released
// or has lapsed. Otherwise the conflict names who has the paths, or with behind, who is waiting for them first.
// [Store.Acquire] itself pays no heed to the queue.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Queue(ctx context.Context, l Lease) (conflict *ConflictError, behind bool, err error) {
	l, err = l.checked()
	if err != nil {
		return nil, false, err
	}
	var found obstacle
	err = s.change(ctx, l.Workspace, func(t *table) error {
		found = t.queue(l)
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return found.conflict, found.behind, nil
}

// KeepPlaces renews the places of those holders that must go on waiting. It returns the others,
// which should call [Store.Queue] again: nothing is in their way, or they have no place.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) KeepPlaces(ctx context.Context, workspace string, holders []string) ([]string, error) {
	var called []string
	err := s.change(ctx, workspace, func(t *table) error {
		called = t.keepPlaces(holders)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return called, nil
}

// obstacle is what keeps a place from being admitted. Its zero value is nothing.
type obstacle struct {
	conflict *ConflictError
	behind   bool // the conflict is with a place that still waits itself
}

func (t *table) queue(l Lease) obstacle {
	if len(l.Patterns) == 0 {
		t.stopWaiting(l)
		return obstacle{}
	}
	old, listed := t.placeOf(l.Holder)
	same := listed && old.Token == l.Token && slices.Equal(old.Patterns, l.Patterns)
	place := row{Lease: l, Span: l.TTL, Queued: true, Admitted: same && old.Admitted}
	found := t.obstacleTo(place)
	place.Admitted = found.conflict == nil
	if !same || place.Admitted != old.Admitted || t.needsRenewal(old) {
		t.Waiters = append(without(t.Waiters, l.Holder), place)
		t.changed = true
	}
	return found
}

func (t *table) keepPlaces(holders []string) (called []string) {
	waiting, renew := map[string]bool{}, false
	for _, holder := range holders {
		place, listed := t.placeOf(holder)
		if !listed || t.obstacleTo(place).conflict == nil {
			called = append(called, holder)
			continue
		}
		waiting[holder] = true
		// A place that was admitted and still waits was overtaken by a lease from outside the queue.
		renew = renew || place.Admitted || t.needsRenewal(place)
	}
	if !renew {
		return called
	}
	for i, r := range t.Waiters { // all at once, so that they share the next write too
		if waiting[r.Holder] {
			t.Waiters[i] = row{Lease: r.Lease, Span: r.Span, Queued: true}
		}
	}
	t.changed = true
	return called
}

// obstacleTo looks for an earlier place that overlaps this one, then for a holder, and then for an admitted place.
func (t *table) obstacleTo(place row) obstacle {
	if place.Admitted {
		return obstacle{conflict: t.conflict(place.Lease)}
	}
	earlier := func(r row) bool { return r.Queued && !r.Admitted && r.Token < place.Token }
	if conflict := t.conflictAmong(t.Waiters, place.Lease, earlier); conflict != nil {
		return obstacle{conflict: conflict, behind: true}
	}
	if conflict := t.conflict(place.Lease); conflict != nil {
		return obstacle{conflict: conflict}
	}
	return obstacle{conflict: t.conflictAmong(t.Waiters, place.Lease, func(r row) bool { return r.Admitted })}
}

func (t *table) placeOf(holder string) (row, bool) {
	r, ok := find(t.Waiters, holder)
	return r, ok && r.Queued && t.live(r)
}

// needsRenewal reports whether a third of a row's span has passed.
func (t *table) needsRenewal(r row) bool {
	return !r.Until.IsZero() && r.Until.Sub(t.now) < r.Span-r.Span/3
}

// stopWaiting takes the holder off the list of waiters. It leaves the place of a later turn alone.
func (t *table) stopWaiting(l Lease) {
	r, ok := find(t.Waiters, l.Holder)
	if !ok || r.Queued && r.Token > l.Token {
		return
	}
	t.Waiters = without(t.Waiters, l.Holder)
	t.changed = true
	if r.Queued {
		t.Freed++ // those behind it may go on
	}
}
