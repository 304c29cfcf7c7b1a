package bus

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func join(t *testing.T) *Bus {
	t.Helper()
	b, err := Open(Patient(t), Options{URL: natstest.Server(t)})
	NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

// oldServer greets one client as a NATS server of that version would.
func oldServer(t *testing.T, version string) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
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
		_, err := Open(Patient(t), Options{URL: oldServer(t, version), Wait: true})
		if want := `"attic" is version ` + version + ", and Baton needs 2.12"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, version := range []string{"2.12.0", "2.100.1-beta", "3.0.0"} {
		NoError(t, checkServer("new", version))
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	t.Parallel()
	ctx, options := Patient(t), Options{URL: natstest.Server(t)}
	b, err := Open(ctx, options)
	NoError(t, err)
	defer b.Close()
	config := b.logConfig()
	config.Metadata[FormatKey] = strconv.Itoa(events.Format + 1)
	_, err = b.JS.UpdateStream(ctx, config)
	NoError(t, err)
	if _, err := Open(ctx, options); !errors.Is(err, events.ErrNewerFormat) {
		t.Errorf("got %v, want %v", err, events.ErrNewerFormat)
	}
}
