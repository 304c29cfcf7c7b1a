package kvstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	maxLeaseTTL      = 7 * 24 * time.Hour
	maxLeasePatterns = 256
)

// Lease is a claim on paths in a workspace.
type Lease struct {
	Workspace string   `json:"workspace"` // any text
	Holder    string   `json:"holder"`    // a run's branch, or an assistant; one lease each in a workspace
	Agent     string   `json:"agent"`     // for people to read
	Patterns  []string `json:"patterns"`  // at most 256; see [CleanPattern]
	// Token orders the workers that act for one holder. It must come from a
	// source that outlives the bucket, such as the log's sequence.
	Token uint64        `json:"token"`
	TTL   time.Duration `json:"ttl"` // at most a week
	// Expires is set on the leases that a Store returns, by the caller's clock.
	Expires time.Time `json:"expires,omitzero"`
}

// ErrLeaseLost means that a lease has ended: stop writing.
//
// Deprecated: Only Baton's runtime needs this.
var ErrLeaseLost = errors.New("lease lost")

// ConflictError means that a live lease of another holder is in the way.
type ConflictError struct {
	Pattern string // the pattern or path that was asked for
	With    Lease
}

func (e *ConflictError) Error() string {
	holder := e.With.Holder
	if e.With.Agent != "" {
		holder = fmt.Sprintf("%s (%s)", e.With.Agent, holder)
	}
	return fmt.Sprintf("%s is held by %s", e.Pattern, holder)
}

// Acquire sets the holder's patterns to exactly l.Patterns, or changes nothing
// and returns a [*ConflictError]. It never waits. A higher token of the same
// holder replaces a lower one, and a lower one gets [ErrLeaseLost].
//
// Deprecated: Only Baton's runtime needs this. Use baton.Client.NewClaims.
func (s *Store) Acquire(ctx context.Context, l Lease) error {
	l, err := l.checked()
	if err != nil {
		return err
	}
	return s.change(ctx, l.Workspace, func(t *table) error { return t.acquire(l) })
}

// Renew keeps l live for another TTL, with the patterns last acquired. A lease
// that merely lapsed, or vanished with its bucket, is restored if nobody holds
// its paths. One that has ended gives [ErrLeaseLost].
//
// Deprecated: Only Baton's runtime needs this. Use baton.Client.NewClaims.
func (s *Store) Renew(ctx context.Context, l Lease) error {
	l, err := l.checked()
	if err != nil {
		return err
	}
	return s.change(ctx, l.Workspace, func(t *table) error { return t.renew(l) })
}

// Release ends l, and the holder's wait if it has one. It leaves the lease of
// a higher token alone, and that is no error.
//
// Deprecated: Only Baton's runtime needs this. Use baton.Client.NewClaims.
func (s *Store) Release(ctx context.Context, l Lease) error {
	return s.change(ctx, l.Workspace, func(t *table) error {
		t.release(l)
		return nil
	})
}

// CheckWrite is the fence before a write to path. It returns [ErrLeaseLost] if
// l has patterns and has ended, and a [*ConflictError] if another holder's live
// lease covers path. If l has only lapsed, it is renewed first.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) CheckWrite(ctx context.Context, l Lease, path string) error {
	l, err := l.checked()
	if err != nil {
		return err
	}
	return s.change(ctx, l.Workspace, func(t *table) error { return t.checkWrite(l, path) })
}

// Wait returns nil if no other holder is in the way of l. Otherwise it lists l
// as a waiter for three TTLs and returns the conflict; repeat it to stay listed.
// It does not block (see [Store.Freed]), and waiters have no order.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Wait(ctx context.Context, l Lease) (*ConflictError, error) {
	l, err := l.checked()
	if err != nil {
		return nil, err
	}
	var conflict *ConflictError
	err = s.change(ctx, l.Workspace, func(t *table) error {
		conflict = t.wait(l)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return conflict, nil
}

// Locks returns the live leases and the waiters of a workspace, or of all for
// "", sorted by workspace and holder.
func (s *Store) Locks(ctx context.Context, workspace string) (holders, waiters []Lease, err error) {
	keys := []string{keyPart(workspace)}
	if workspace == "" {
		if keys, err = s.busyWorkspaces(ctx); err != nil {
			return nil, nil, err
		}
	}
	for _, key := range keys {
		t, _, err := s.readTable(ctx, key)
		if err != nil {
			return nil, nil, err
		}
		holders = append(holders, t.unexpired(t.Holders)...)
		waiters = append(waiters, t.unexpired(t.Waiters)...)
	}
	order := func(a, b Lease) int {
		return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.Holder, b.Holder))
	}
	slices.SortFunc(holders, order)
	slices.SortFunc(waiters, order)
	return holders, waiters, nil
}

// busyWorkspaces returns the keys of the tables that list anybody.
func (s *Store) busyWorkspaces(ctx context.Context) ([]string, error) {
	tables, err := loadAll[table](ctx, s.Bucket(LeasesBucket), ">")
	var keys []string
	for _, t := range tables {
		if listed := slices.Concat(t.Holders, t.Waiters); len(listed) > 0 {
			keys = append(keys, keyPart(listed[0].Workspace))
		}
	}
	return keys, err
}

// checked returns l with clean patterns, or what is wrong with it.
func (l Lease) checked() (Lease, error) {
	switch {
	case len(l.Patterns) == 0:
		return l, nil
	case l.Holder == "":
		return l, errors.New("a lease needs a holder")
	case l.TTL <= 0 || l.TTL > maxLeaseTTL:
		return l, fmt.Errorf("a lease needs a TTL above 0 and up to %v, not %v", maxLeaseTTL, l.TTL)
	case len(l.Patterns) > maxLeasePatterns:
		return l, fmt.Errorf("a lease has at most %d patterns, not %d: name their folder instead", maxLeasePatterns, len(l.Patterns))
	}
	var patterns []string
	for _, p := range l.Patterns {
		p, err := CleanPattern(p)
		if err != nil {
			return l, err
		}
		if !slices.Contains(patterns, p) {
			patterns = append(patterns, p)
		}
	}
	l.Patterns, l.Expires = patterns, time.Time{}
	return l, nil
}

func (s *Store) readTable(ctx context.Context, key string) (*table, uint64, error) {
	bucket := s.Bucket(LeasesBucket)
	// The clock is read first, so that a delay here can only make a lease look
	// younger than it is.
	now, err := bucket.now(ctx)
	if err != nil {
		return nil, 0, err
	}
	skew := time.Since(now)
	t, from, err := load[table](ctx, bucket, key)
	if err != nil {
		return nil, 0, err
	}
	t.setClock(from.stored, now, skew)
	return &t, from.revision, nil
}
