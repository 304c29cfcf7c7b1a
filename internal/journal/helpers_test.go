package journal

import (
	"context"
	"testing"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/natstest"
	"example.com/baton/pkg/events"
)

// patient returns a context that a passing test never sees end.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func open(t *testing.T, url string) *Journal {
	t.Helper()
	b := must(bus.Open(patient(t), bus.Options{URL: url, Wait: true}))(t)
	t.Cleanup(b.Close)
	return New(b)
}

// onBoth runs a test on one server and on a cluster of three.
func onBoth(t *testing.T, test func(t *testing.T, url string)) {
	t.Parallel()
	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		test(t, natstest.Server(t))
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		urls, _ := natstest.Cluster(t)
		test(t, urls)
	})
}

// reply returns an event of the main branch of run "r".
func reply(to, content string) events.Event {
	return events.Event{Address: events.Address{Team: "t", To: to, Run: "r", Branch: events.MainBranch}, Data: events.ModelReplied{Content: content}}
}

func contentOf(e events.Event) string {
	replied, _ := e.Data.(events.ModelReplied)
	return replied.Content
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := patient(t); !holds(); {
		if !bus.Sleep(ctx, 2*time.Millisecond) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
