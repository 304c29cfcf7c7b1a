package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	. "example.com/baton/internal/testkit"
)

func mentions(err error, text string) bool { return err != nil && strings.Contains(err.Error(), text) }

// member is one user of a data directory.
type member struct {
	*bus.Bus
	dir *directory
}

func joinWith(t *testing.T, o Options) member {
	t.Helper()
	o.Listen, o.SyncInterval = "127.0.0.1:0", true
	d, err := openDirectory(Patient(t), o)
	NoError(t, err)
	b, err := d.connect(Patient(t))
	NoError(t, err)
	t.Cleanup(b.Close)
	return member{b, d}
}

func join(t *testing.T, dir string, role Role) member {
	t.Helper()
	return joinWith(t, Options{Dir: dir, Role: role})
}

func (m member) server() *embedded {
	m.dir.mu.Lock()
	defer m.dir.mu.Unlock()
	return m.dir.server
}

// mustStore stores a message that must become the log's nth, as it does only if all before it are there.
func mustStore(t *testing.T, b member, n uint64) {
	t.Helper()
	m := &nats.Msg{Subject: "baton.log.t._.r.main", Header: nats.Header{jetstream.MsgIDHeader: {fmt.Sprint(n)}}}
	NoError(t, b.Retry(Patient(t), func(ctx context.Context) error {
		ack, err := b.Publish(ctx, m)
		if err == nil && ack.Sequence != n {
			t.Errorf("the message is number %d of the log, want %d", ack.Sequence, n)
		}
		return err
	}))
}

func TestHostsHandOverOneDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := join(t, dir, Passing)
	second, guest := join(t, dir, Passing), join(t, dir, Guest)
	mustStore(t, guest, 1)
	if first.server() == nil || second.server() != nil {
		t.Fatal("the first to come must be the only host")
	}

	first.Close()
	mustStore(t, guest, 2)
	if second.server() == nil {
		t.Fatal("the second did not take over")
	}

	daemon := join(t, dir, Daemon)
	mustStore(t, guest, 3)
	mustStore(t, second, 4)
	if second.server() != nil {
		t.Fatal("a passing host did not yield to the daemon")
	}
	if _, err := Open(Patient(t), Options{Dir: dir, Role: Daemon, Listen: "127.0.0.1:0"}); !errors.Is(err, ErrServed) {
		t.Fatalf("a second daemon: got %v, want %v", err, ErrServed)
	}

	daemon.Close()
	mustStore(t, guest, 5)
	if second.server() == nil || guest.server() != nil {
		t.Fatal("the passing client must serve again, and the guest never")
	}
}

func TestJammedServerIsRestarted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	daemon := join(t, dir, Daemon)
	guest := join(t, dir, Guest)
	mustStore(t, guest, 1)
	jammed := daemon.server()
	jammed.Errorf("JetStream stream '%s' critical write error: %v", bus.LogStream, "no space left on device")
	select {
	case <-jammed.running.Done():
	case <-Patient(t).Done():
		t.Fatal("the server was left as it was")
	}
	if now := daemon.server(); now == nil || now == jammed {
		t.Fatal("no new server was started")
	}
	mustStore(t, guest, 2)
	mustStore(t, daemon, 3)
}

// A probe may still be under way when the bus has closed, and its owner removes the directory.
func TestProbingALockWritesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if held(filepath.Join(dir, "daemon.lock")) {
		t.Error("a lock that nobody has made is held")
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("the directory has %v (%v), want nothing", files, err)
	}
}
