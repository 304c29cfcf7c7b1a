package kvstate

import (
	"fmt"
	"slices"
	"time"
)

const (
	waiterTTLs = 3         // how long a waiter stays listed
	keepLapsed = time.Hour // how long a lapsed lease can be restored
	keepEnded  = 64        // how many ended leases are known by name
)

// table is the one record of a workspace. Its methods decide without I/O.
type table struct {
	Holders []row `json:"holders,omitempty"` // live or lapsed; no two overlap
	Waiters []row `json:"waiters,omitempty"`
	// Ended and Floor tell a lease that ended from one that vanished with the
	// bucket. Floor is the highest token that Ended has forgotten.
	Ended []ending `json:"ended,omitempty"`
	Floor uint64   `json:"floor,omitempty"`
	Freed uint64   `json:"freed,omitempty"` // counts the times that paths or places were given up

	now     time.Time     // by the server's clock, like every time in the table
	skew    time.Duration // how far the caller's clock is ahead of that
	changed bool
}

// row is a listed lease. Its writer cannot know when the server will store it,
// so it writes a Span and no Until, and readers count from the message's time.
type row struct {
	Lease
	Span  time.Duration `json:"span"`
	Until time.Time     `json:"until,omitzero"`

	// Queued marks a waiter that has a place in the queue, and Admitted one that is about to acquire.
	// A release without the queue drops both when it writes, and the waiter then takes its place again.
	Queued   bool `json:"queued,omitempty"`
	Admitted bool `json:"admitted,omitempty"`
}

type ending struct {
	Holder string `json:"holder"`
	Token  uint64 `json:"token"`
}

func (t *table) setClock(stored, now time.Time, skew time.Duration) {
	t.now, t.skew = now, skew
	for _, rows := range [][]row{t.Holders, t.Waiters} {
		for i, r := range rows {
			if r.Until.IsZero() {
				rows[i].Until = stored.Add(r.Span)
			}
		}
	}
}

func (t *table) acquire(l Lease) error {
	if token := t.highestToken(l.Holder); token > l.Token {
		return fmt.Errorf("%w: token %d of %s was replaced by %d", ErrLeaseLost, l.Token, l.Holder, token)
	}
	if len(l.Patterns) == 0 {
		t.release(l)
		return nil
	}
	if conflict := t.conflict(l); conflict != nil {
		return conflict
	}
	for _, r := range slices.Clone(t.Holders) {
		if r.Holder != l.Holder && clash(l, r.Lease) != "" {
			t.end(r.Holder, r.Token) // it has lapsed, or it would be a conflict
		}
	}
	old, _ := find(t.Holders, l.Holder)
	givenUp := func(p string) bool { return !slices.Contains(l.Patterns, p) }
	if slices.ContainsFunc(old.Patterns, givenUp) {
		t.Freed++
	}
	t.Ended = slices.DeleteFunc(t.Ended, func(e ending) bool { return e.Holder == l.Holder })
	t.Waiters = without(t.Waiters, l.Holder)
	t.Holders = append(without(t.Holders, l.Holder), row{Lease: l, Span: l.TTL})
	t.changed = true
	return nil
}

func (t *table) renew(l Lease) error {
	if r, ok := find(t.Holders, l.Holder); ok && r.Token == l.Token {
		t.Holders = append(without(t.Holders, l.Holder), row{Lease: r.Lease, Span: r.Span})
		t.changed = true
		return nil
	}
	if len(l.Patterns) == 0 {
		return nil
	}
	if conflict := t.conflict(l); conflict != nil {
		return fmt.Errorf("%w: %s", ErrLeaseLost, conflict.Error())
	}
	if slices.Contains(t.Ended, ending{l.Holder, l.Token}) || t.Floor > 0 && l.Token <= t.Floor {
		return fmt.Errorf("%w: token %d of %s was released, or its paths were taken", ErrLeaseLost, l.Token, l.Holder)
	}
	return t.acquire(l)
}

func (t *table) release(l Lease) {
	t.stopWaiting(l)
	if r, ok := find(t.Holders, l.Holder); ok && r.Token <= l.Token {
		t.end(l.Holder, l.Token)
	}
}

func (t *table) checkWrite(l Lease, path string) error {
	own, ok := find(t.Holders, l.Holder)
	current := ok && own.Token == l.Token && t.live(own)
	if !current && len(l.Patterns) > 0 {
		if err := t.renew(l); err != nil {
			return err
		}
	}
	for _, r := range t.Holders {
		if r.Holder != l.Holder && t.live(r) && covered(r.Patterns, path) {
			return &ConflictError{Pattern: path, With: t.export(r)}
		}
	}
	return nil
}

func (t *table) wait(l Lease) *ConflictError {
	conflict := t.conflict(l)
	if conflict == nil {
		return nil
	}
	span := waiterTTLs * l.TTL
	r, ok := find(t.Waiters, l.Holder)
	fresh := ok && r.Until.Sub(t.now) > span-l.TTL && slices.Equal(r.Patterns, l.Patterns)
	if !fresh {
		t.Waiters = append(without(t.Waiters, l.Holder), row{Lease: l, Span: span})
		t.changed = true
	}
	return conflict
}

// tidy keeps the record small.
func (t *table) tidy() {
	t.Waiters = slices.DeleteFunc(t.Waiters, func(r row) bool { return !t.live(r) })
	for _, r := range slices.Clone(t.Holders) {
		if !t.live(r) && t.now.Sub(r.Until) > keepLapsed {
			t.end(r.Holder, r.Token)
		}
	}
	for len(t.Ended) > keepEnded {
		t.Floor = max(t.Floor, t.Ended[0].Token)
		t.Ended = t.Ended[1:]
	}
}

func (t *table) end(holder string, token uint64) {
	t.Holders = without(t.Holders, holder)
	t.Ended = append(t.Ended, ending{holder, token})
	t.Freed++
	t.changed = true
}

func (t *table) conflict(l Lease) *ConflictError {
	return t.conflictAmong(t.Holders, l, func(row) bool { return true })
}

// conflictAmong returns the first live row of another holder that counts and overlaps l.
func (t *table) conflictAmong(rows []row, l Lease, counts func(row) bool) *ConflictError {
	for _, r := range rows {
		if r.Holder == l.Holder || !t.live(r) || !counts(r) {
			continue
		}
		if pattern := clash(l, r.Lease); pattern != "" {
			return &ConflictError{Pattern: pattern, With: t.export(r)}
		}
	}
	return nil
}

func (t *table) highestToken(holder string) uint64 {
	if r, ok := find(t.Holders, holder); ok {
		return r.Token
	}
	for _, e := range t.Ended {
		if e.Holder == holder {
			return e.Token
		}
	}
	return 0
}

func (t *table) live(r row) bool {
	return r.Until.IsZero() || t.now.Before(r.Until)
}

func (t *table) unexpired(rows []row) []Lease {
	var leases []Lease
	for _, r := range rows {
		if t.live(r) {
			leases = append(leases, t.export(r))
		}
	}
	return leases
}

func (t *table) export(r row) Lease {
	r.Expires = r.Until.Add(t.skew)
	return r.Lease
}

// clash returns the first pattern of l that overlaps other, or "".
func clash(l, other Lease) string {
	for _, p := range l.Patterns {
		if overlapsAny(other.Patterns, p) {
			return p
		}
	}
	return ""
}

func find(rows []row, holder string) (row, bool) {
	for _, r := range rows {
		if r.Holder == holder {
			return r, true
		}
	}
	return row{}, false
}

func without(rows []row, holder string) []row {
	return slices.DeleteFunc(rows, func(r row) bool { return r.Holder == holder })
}
