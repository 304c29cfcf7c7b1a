package kvstate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	. "example.com/baton/internal/testkit"
)

func wantLocks(t *testing.T, s *Store, want string) {
	t.Helper()
	holders, waiters, err := s.Locks(t.Context(), "")
	NoError(t, err)
	var got []string
	for _, l := range holders {
		got = append(got, fmt.Sprintf("%s holds %v", l.Holder, l.Patterns))
	}
	for _, l := range waiters {
		got = append(got, fmt.Sprintf("%s awaits %v", l.Holder, l.Patterns))
	}
	if got := strings.Join(got, "; "); got != want {
		t.Fatalf("locks are %q, want %q", got, want)
	}
}

func TestTwentyClaimantsGiveOneOwner(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, url string) {
		stores := make([]*Store, 20)
		for i := range stores {
			stores[i] = connect(t, url)
		}
		patterns := []string{"src", "src/**", "src/*.go", "src/a.go", "**/a.go"}
		for round := range 10 {
			claims, errs := make([]Lease, len(stores)), make([]error, len(stores))
			var racers sync.WaitGroup
			for i, store := range stores {
				claims[i] = lease(fmt.Sprint("run", i), uint64(round), long, patterns[i%len(patterns)])
				racers.Go(func() { errs[i] = store.Acquire(t.Context(), claims[i]) })
			}
			racers.Wait()
			winner := slices.Index(errs, nil)
			if winner < 0 {
				t.Fatalf("nobody won: %v", errs)
			}
			for _, err := range slices.Delete(errs, winner, winner+1) {
				wantConflict(t, err, claims[winner].Holder)
			}
			NoError(t, s.Release(t.Context(), claims[winner]))
		}
	})
}

func TestAcquireIsAllOrNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src/", "./src")))
	NoError(t, s.Acquire(ctx, lease("b", 2, long, "notes")))
	err := s.Acquire(ctx, lease("b", 2, long, "docs", "src/a.go"))
	blocker := wantConflict(t, err, "a")
	if got := err.Error(); got != "src/a.go is held by coder (a)" {
		t.Errorf("message: %s", got)
	}
	if left := time.Until(blocker.Expires); left < long/2 || left > long+long/2 {
		t.Errorf("a lease of %v expires in %v", long, left)
	}
	wantLocks(t, s, "a holds [src]; b holds [notes]")

	elsewhere := lease("c", 3, long, "src")
	elsewhere.Workspace = "other"
	NoError(t, s.Acquire(ctx, elsewhere))
	if holders, _, err := s.Locks(ctx, "other"); err != nil || len(holders) != 1 {
		t.Errorf("locks of one workspace: %v, %v", holders, err)
	}
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src/b.go")))
	NoError(t, s.Acquire(ctx, lease("b", 2, long)))
	wantLocks(t, s, "a holds [src/b.go]; c holds [src]")
}

func TestHigherTokenFencesLower(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	old, next := lease("a", 1, long, "src"), lease("a", 2, long, "src")
	NoError(t, s.Acquire(ctx, old))
	NoError(t, s.Acquire(ctx, next))
	NoError(t, s.Release(ctx, old))
	wantLocks(t, s, "a holds [src]")
	NoError(t, s.CheckWrite(ctx, next, "src/a.go"))
	for range 2 { // while the successor holds it, and after it has left
		wantError(t, s.Acquire(ctx, old), ErrLeaseLost)
		wantError(t, s.Renew(ctx, old), ErrLeaseLost)
		wantError(t, s.CheckWrite(ctx, old, "src/a.go"), ErrLeaseLost)
		NoError(t, s.Release(ctx, next))
	}
}

func TestLateRenewalRevivesNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	wide := lease("a", 1, long, "src", "docs")
	NoError(t, s.Acquire(ctx, wide))
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src")))
	NoError(t, s.Renew(ctx, wide))
	wantLocks(t, s, "a holds [src]")
	NoError(t, s.Release(ctx, wide))
	wantError(t, s.Renew(ctx, wide), ErrLeaseLost)
	NoError(t, s.Acquire(ctx, wide)) // claiming again on purpose is fine
	NoError(t, s.Renew(ctx, wide))
}

func TestLapsedLeaseIsRestoredUnlessTaken(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	paused, taker := lease("a", 1, brief, "src"), lease("b", 2, long, "src/a.go")
	NoError(t, s.Acquire(ctx, paused))
	wantLocks(t, s, "")
	NoError(t, s.Renew(ctx, paused))
	NoError(t, s.CheckWrite(ctx, paused, "src/a.go"))
	NoError(t, s.Acquire(ctx, taker))
	for range 2 { // while the taker holds it, and after it has left
		wantError(t, s.Renew(ctx, paused), ErrLeaseLost)
		wantError(t, s.CheckWrite(ctx, paused, "src/b.go"), ErrLeaseLost)
		NoError(t, s.Release(ctx, taker))
	}
}

func TestCheckWriteWithoutALease(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	NoError(t, s.CheckWrite(ctx, lease("b", 2, 0), "src/a.go"))
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src")))
	wantConflict(t, s.CheckWrite(ctx, lease("b", 2, 0), "src/a.go"), "a")
	NoError(t, s.CheckWrite(ctx, lease("b", 2, 0), "docs/a.md"))
}

func TestLeasesOutliveTheirBucket(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	a, b, c := lease("a", 1, long, "src"), lease("b", 2, long, "docs"), lease("c", 3, long, "docs/x")
	NoError(t, s.Acquire(ctx, a))
	NoError(t, s.Acquire(ctx, b))
	NoError(t, s.js.DeleteKeyValue(ctx, LeasesBucket))
	wantError(t, s.Renew(ctx, a), jetstream.ErrBucketNotFound)
	open(t, s.js.Conn().ConnectedUrl(), 1)
	NoError(t, s.Acquire(ctx, c))
	NoError(t, s.Renew(ctx, a))
	wantError(t, s.Renew(ctx, b), ErrLeaseLost)
	wantLocks(t, s, "a holds [src]; c holds [docs/x]")
}

func TestWait(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	a, b, c := lease("a", 1, long, "src"), lease("b", 2, long, "src/b"), lease("c", 3, long, "src/c")
	wait := func(l Lease, blocked bool) uint64 {
		t.Helper()
		conflict, err := s.Wait(ctx, l)
		if err != nil || (conflict != nil) != blocked {
			t.Fatalf("Wait(%s) = %v, %v", l.Holder, conflict, err)
		}
		_, revision, _ := s.Bucket(LeasesBucket).Get(ctx, keyPart(l.Workspace))
		return revision
	}
	wait(b, false)
	NoError(t, s.Acquire(ctx, a))
	if first, second := wait(b, true), wait(b, true); first != second {
		t.Error("a repeated wait wrote the record")
	}
	wait(c, true)
	wait(lease("gone", 4, brief, "src"), true)
	wantLocks(t, s, "a holds [src]; b awaits [src/b]; c awaits [src/c]")
	NoError(t, s.Release(ctx, c))
	NoError(t, s.Release(ctx, a))
	wait(b, false)
	NoError(t, s.Acquire(ctx, b))
	wantLocks(t, s, "b holds [src/b]")
}

func TestFreed(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src", "docs")))
	freed, err := s.Freed(ctx, lease("", 0, 0).Workspace)
	NoError(t, err)
	await := func(what string) {
		t.Helper()
		if _, ok := <-freed; !ok {
			t.Fatalf("no signal after %s", what)
		}
	}
	NoError(t, s.Acquire(ctx, lease("dies", 2, 200*time.Millisecond, "lib")))
	NoError(t, s.Acquire(ctx, lease("a", 1, long, "src")))
	await("a lease shrank")
	for s.Acquire(ctx, lease("heir", 3, long, "lib")) != nil {
		await("a holder died")
	}
	NoError(t, s.Release(ctx, lease("a", 1, long)))
	await("a release")
	cancel()
	for range freed { // ends once the channel is closed
	}
}

func TestBadLeasesAreRefused(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	for want, l := range map[string]Lease{
		"needs a holder":   lease("", 1, long, "src"),
		"needs a TTL":      lease("a", 1, 0, "src"),
		"inside the":       lease("a", 1, long, "src", "../x"),
		"at most 256 patt": lease("a", 1, long, slices.Repeat([]string{"a"}, 257)...),
	} {
		if err := s.Acquire(t.Context(), l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantLocks(t, s, "")
}
