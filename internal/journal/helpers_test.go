package journal

import (
	"testing"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func open(t *testing.T, url string) *Journal {
	t.Helper()
	b := Must(bus.Open(Patient(t), bus.Options{URL: url, Wait: true}))(t)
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
