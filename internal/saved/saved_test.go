package saved

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func newStore(t *testing.T) Store {
	t.Parallel()
	b, err := host.Open(t.Context(), host.Options{Dir: t.TempDir(), SyncInterval: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return New(b, journal.New(b))
}

func add(t *testing.T, s Store, fresh bool, risk string) error {
	_, err := s.Change(t.Context(), "w", "n", fresh, func(e Entry) (_ Entry, err error) {
		e.State, err = e.State.Merge(handoff.Update{Risks: []string{risk}}, "test", 0)
		return e, err
	})
	return err
}

func TestLargeStatesMergeAndLeaveNoObjectsBehind(t *testing.T) {
	s := newStore(t)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			if err := add(t, s, false, fmt.Sprint(i, strings.Repeat("x", inlineLimit))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if e, err := s.Get(t.Context(), "w", "n"); err != nil || len(e.State.Risks) != 4 {
		t.Fatalf("%d of 4 risks, error %v", len(e.State.Risks), err)
	}
	store, err := s.journal.Objects(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	objects, _ := store.List(t.Context())
	if len(objects) != 4 {
		t.Fatalf("%d objects, want the current one and the 3 that it replaced", len(objects))
	}
	if id, _, _ := strings.Cut(objects[0].Name, "/"); events.CheckID(id) == nil {
		t.Errorf("%s could be a run's object, which prune removes", objects[0].Name)
	}

	s.linger = 0
	if err := add(t, s, true, "small"); err != nil {
		t.Fatal(err)
	}
	if objects, _ := store.List(t.Context()); len(objects) != 0 {
		t.Errorf("%d objects are left", len(objects))
	}
}

func TestNewerFormatIsNeitherReadNorReplaced(t *testing.T) {
	s := newStore(t)
	if err := s.bucket.Put(t.Context(), keyOf("w", "n"), fmt.Appendf(nil, `{"format":%d,"state":[]}`, events.Format+1)); err != nil {
		t.Fatal(err)
	}
	_, err := s.Get(t.Context(), "w", "n")
	for _, err := range []error{err, add(t, s, true, "risk")} {
		if !errors.Is(err, events.ErrNewerFormat) {
			t.Errorf("got %v, want ErrNewerFormat", err)
		}
	}
}
