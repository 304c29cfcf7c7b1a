package kvstate

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

// long is a time that no test reaches, and brief one that has passed by the next request.
const (
	long  = time.Hour
	brief = time.Nanosecond
)

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// wantConflict returns the lease that is in the way.
func wantConflict(t testing.TB, err error, holder string) Lease {
	t.Helper()
	conflict, ok := errors.AsType[*ConflictError](err)
	if !ok || conflict.With.Holder != holder {
		t.Fatalf("got error %v, want a conflict with %s", err, holder)
	}
	return conflict.With
}

func connect(t testing.TB, url string, options ...nats.Option) *Store {
	t.Helper()
	nc, err := nats.Connect(url, append(options, nats.Timeout(time.Minute), nats.ReconnectWait(10*time.Millisecond))...)
	NoError(t, err)
	t.Cleanup(nc.Close)
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(time.Minute))
	NoError(t, err)
	return New(js)
}

// open connects, and creates the buckets.
func open(t testing.TB, url string, replicas int) *Store {
	t.Helper()
	s := connect(t, url)
	var creations errgroup.Group // side by side, as each holds an election
	for _, config := range Buckets(replicas) {
		creations.Go(func() error {
			_, err := s.js.CreateKeyValue(t.Context(), config)
			return err
		})
	}
	NoError(t, creations.Wait())
	return s
}

func newStore(t testing.TB) *Store {
	t.Helper()
	return open(t, natstest.Server(t), 1)
}

// onBoth runs a test on one server and on a cluster of three.
func onBoth(t *testing.T, test func(t *testing.T, s *Store, url string)) {
	t.Parallel()
	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		url := natstest.Server(t)
		test(t, open(t, url, 1), url)
	})
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		urls, _ := natstest.Cluster(t)
		test(t, open(t, urls, 3), urls)
	})
}

func lease(holder string, token uint64, ttl time.Duration, patterns ...string) Lease {
	return Lease{Workspace: "/home/me/my project", Holder: holder, Agent: "coder", Token: token, TTL: ttl, Patterns: patterns}
}
