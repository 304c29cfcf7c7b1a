package kvstate

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	. "example.com/baton/internal/testkit"
)

func TestReadsSeeTheLatestWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ string) {
		b, ctx := s.Bucket(TeamsBucket), t.Context()
		var revision uint64
		for i := range 200 {
			want := strconv.Itoa(i)
			written, err := b.Swap(ctx, "counter", []byte(want), revision)
			NoError(t, err)
			got, read, err := b.Get(ctx, "counter")
			if err != nil || string(got) != want || read != written {
				t.Fatalf("wrote %s at %d, read %s at %d: %v", want, written, got, read, err)
			}
			revision = written
		}
		for _, stale := range []uint64{0, revision - 1} {
			_, err := b.Swap(ctx, "counter", nil, stale)
			wantError(t, err, ErrConflict)
		}
	})
}

func TestAllReadsInBatches(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ string) {
		const count = batchLength + 100
		b, ctx := s.Bucket(TeamsBucket), t.Context()
		for i := range count {
			_, err := s.js.PublishAsync(b.subject(fmt.Sprint("run.", i)), []byte(strconv.Itoa(i)))
			NoError(t, err)
		}
		<-s.js.PublishAsyncComplete()
		kv, err := s.js.KeyValue(ctx, TeamsBucket)
		NoError(t, err)
		NoError(t, kv.Delete(ctx, "run.7"))
		NoError(t, b.Put(ctx, "other.1", nil))
		NoError(t, b.Put(ctx, "run.0", []byte("newest")))

		all, err := b.All(ctx, "run.*")
		NoError(t, err)
		if _, deleted := all["run.7"]; deleted || len(all) != count-1 || string(all["run.0"]) != "newest" || string(all["run.2050"]) != "2050" {
			t.Fatalf("got %d keys, run.0=%s, run.2050=%s", len(all), all["run.0"], all["run.2050"])
		}
		Eventually(t, "a scan needs few requests", func() bool {
			before := s.js.Conn().Stats().OutMsgs
			_, err := b.All(ctx, "")
			return err == nil && s.js.Conn().Stats().OutMsgs-before < 2*singleReads
		})
	})
}

func TestRemoveLeavesNothing(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	b := s.Bucket(TeamsBucket)
	for _, key := range []string{"a.1", "a.2", "b"} {
		NoError(t, b.Put(ctx, key, []byte("x")))
	}
	NoError(t, b.Remove(ctx, "a.*"))
	NoError(t, b.Remove(ctx, "never"))
	_, _, err := b.Get(ctx, "a.1")
	wantError(t, err, ErrNotFound)
	stream, err := s.js.Stream(ctx, "KV_"+TeamsBucket)
	NoError(t, err)
	if left := stream.CachedInfo().State.Msgs; left != 1 {
		t.Errorf("%d messages are left, want 1", left)
	}
}

func TestKeyDeletedByAnotherClientCanBeCreated(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	b := s.Bucket(TeamsBucket)
	NoError(t, b.Put(ctx, "k", []byte("old")))
	kv, err := s.js.KeyValue(ctx, TeamsBucket)
	NoError(t, err)
	NoError(t, kv.Delete(ctx, "k"))
	_, _, err = b.Get(ctx, "k")
	wantError(t, err, ErrNotFound)
	_, err = b.Swap(ctx, "k", []byte("new"), 0)
	NoError(t, err)
}

func TestBadKeysAndMissingBuckets(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	for _, key := range []string{"", "a b", "a..b", "a.*", ">", strings.Repeat("k", 5000)} {
		wantError(t, s.Bucket(TeamsBucket).Put(ctx, key, nil), jetstream.ErrInvalidKey)
	}
	wantError(t, s.Bucket(TeamsBucket).Remove(ctx, ""), jetstream.ErrInvalidKey)
	wantError(t, s.Bucket("ABSENT").Put(ctx, "k", nil), jetstream.ErrBucketNotFound)
	_, err := s.Bucket("ABSENT").All(ctx, "")
	wantError(t, err, jetstream.ErrBucketNotFound)
}

// lossyLink is a connection that loses the next acknowledgement of a write.
type lossyLink struct {
	net.Conn
	armed atomic.Bool
}

func (l *lossyLink) Dial(network, address string) (_ net.Conn, err error) {
	l.Conn, err = net.Dial(network, address)
	return l, err
}

func (l *lossyLink) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if bytes.Contains(p[:n], []byte(`{"stream":"KV_`)) && l.armed.Swap(false) {
		return l.Conn.Read(p)
	}
	return n, err
}

func TestSwapRecognisesItsOwnWriteAfterATimeout(t *testing.T) {
	t.Parallel()
	link := &lossyLink{}
	b := connect(t, newStore(t).js.Conn().ConnectedUrl(), nats.SetCustomDialer(link)).Bucket(TeamsBucket)
	link.armed.Store(true)
	revision, err := b.Swap(t.Context(), "k", []byte("once"), 0)
	if err != nil || revision != 1 || link.armed.Load() {
		t.Fatalf("revision %d, error %v, acknowledgement delivered: %v", revision, err, link.armed.Load())
	}
}

func TestCallersDeadlineEndsRetries(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	wantError(t, newStore(t).Acquire(ctx, lease("a", 1, long, "src")), context.DeadlineExceeded)
}
