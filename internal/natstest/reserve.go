package natstest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Systems give ports to listeners on port 0, and to outgoing connections, from 32768 up.
const firstReserved, lastReserved = 20000, 29999

// Reserve returns a loopback HOST:PORT that stays the test's own while nothing listens on it.
// It is for a server that is named before it starts, or that stops and comes back.
func Reserve(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		address := fmt.Sprintf("%s:%d", loopback, firstReserved+rand.N(lastReserved-firstReserved+1))
		if err = claim(t, address); err == nil {
			return address
		}
	}
	t.Fatalf("natstest: no port to reserve: %v", err)
	return ""
}

// claim holds the UDP port of the same number, which keeps out the tests of every process.
func claim(t testing.TB, address string) error {
	held, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	t.Cleanup(func() { _ = held.Close() })
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return probe.Close()
}
