package kvstate

import (
	"context"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

func TestChangesThatGatherShareOneWrite(t *testing.T) {
	t.Parallel()
	const turns = 40
	link := natstest.NewProxy(t, natstest.Server(t))
	s, key := open(t, link.URL(), 1), keyPart(lease("", 0, 0).Workspace)
	gathered := func(n int) func() bool {
		return func() bool {
			s.backlog.mu.Lock()
			defer s.backlog.mu.Unlock()
			waiting, served := s.backlog.tables[key]
			return served && len(waiting) == n
		}
	}
	link.Hold()
	var group errgroup.Group
	group.Go(func() error { return s.Acquire(t.Context(), lease("first", 1, long, "taken")) })
	Eventually(t, "the first is under way", gathered(0))
	for i := range turns {
		group.Go(func() error { return s.Acquire(t.Context(), lease(fmt.Sprint("h", i), 1, long, fmt.Sprint("file", i))) })
	}
	// One that is refused, and one whose caller leaves, must not touch the others.
	refused, left := make(chan error, 1), make(chan error, 1)
	impatient, leave := context.WithCancel(t.Context())
	go func() { refused <- s.Acquire(t.Context(), lease("late", 1, long, "taken")) }()
	go func() { left <- s.Acquire(impatient, lease("gone", 1, long, "free")) }()
	Eventually(t, "the others wait", gathered(turns+2))
	leave()
	wantError(t, <-left, context.Canceled)
	link.Release()

	NoError(t, group.Wait())
	wantConflict(t, <-refused, "first")
	table, writes, err := s.readTable(t.Context(), key)
	if NoError(t, err); len(table.Holders) != turns+1 || writes != 2 {
		t.Errorf("%d holders after %d writes, want %d after 2", len(table.Holders), writes, turns+1)
	}
}
