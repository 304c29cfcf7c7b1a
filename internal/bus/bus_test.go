package bus

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/natstest"
	"example.com/baton/pkg/events"
)

// patient returns a context that a passing test never sees end.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t *testing.T, dir string, role Role) *Bus {
	t.Helper()
	b, err := Open(patient(t), Options{Dir: dir, Role: role, Listen: "127.0.0.1:0", SyncInterval: true})
	check(t, err)
	t.Cleanup(b.Close)
	return b
}

func (b *Bus) server() *embedded {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	return b.store.server
}

// mustStore stores a message that must become the log's nth, as it does only if all before it are there.
func mustStore(t *testing.T, b *Bus, n uint64) {
	t.Helper()
	m := &nats.Msg{Subject: "baton.log.t._.r.main", Header: nats.Header{jetstream.MsgIDHeader: {fmt.Sprint(n)}}}
	check(t, b.Retry(patient(t), func(ctx context.Context) error {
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
	if _, err := Open(patient(t), Options{Dir: dir, Role: Daemon, Listen: "127.0.0.1:0"}); !errors.Is(err, ErrServed) {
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
	jammed.Errorf("JetStream stream '%s' critical write error: %v", LogStream, "no space left on device")
	select {
	case <-jammed.running.Done():
	case <-patient(t).Done():
		t.Fatal("the server was left as it was")
	}
	if now := daemon.server(); now == nil || now == jammed {
		t.Fatal("no new server was started")
	}
	mustStore(t, guest, 2)
	mustStore(t, daemon, 3)
}

// oldServer greets one client as a NATS server of that version would.
func oldServer(t *testing.T, version string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, `INFO {"server_name":"attic","version":%q,"proto":1,"headers":true,"jetstream":true,"max_payload":1048576}`+"\r\n", version)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestOldServerIsRefusedByNameAndVersion(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.14.0", "2.9.10", "2.11.9"} {
		_, err := Open(patient(t), Options{URL: oldServer(t, version), Wait: true})
		if want := `"attic" is version ` + version + ", and Baton needs 2.12"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, version := range []string{"2.12.0", "2.100.1-beta", "3.0.0"} {
		check(t, checkServer("new", version))
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	ctx, options := patient(t), Options{URL: natstest.Server(t)}
	b, err := Open(ctx, options)
	check(t, err)
	defer b.Close()
	config := b.logConfig()
	config.Metadata[FormatKey] = strconv.Itoa(events.Format + 1)
	_, err = b.JS.UpdateStream(ctx, config)
	check(t, err)
	if _, err := Open(ctx, options); !errors.Is(err, events.ErrNewerFormat) {
		t.Errorf("got %v, want %v", err, events.ErrNewerFormat)
	}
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
