// Package natstest starts real JetStream servers for tests. They run in the
// test's process, listen on free loopback ports, store their data in a
// temporary folder, and stop when the test ends.
package natstest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	loopback    = "127.0.0.1"
	clusterSize = 3
	patience    = time.Minute // generous, for machines under load
)

// Server starts one server and returns its URL.
func Server(t testing.TB) (url string) {
	t.Helper()
	return start(t, options(t, "single")).ClientURL()
}

// Cluster starts three servers and returns their comma-separated URLs once
// they can place a stream with three replicas. A test may shut any of them down.
func Cluster(t testing.TB) (urls string, servers []*server.Server) {
	t.Helper()
	// JetStream wants a route in the options, before any port is known. The
	// first server gets one that cannot be dialled, and the others come to it.
	seed := fmt.Sprintf("%s:%d", loopback, server.RANDOM_PORT)
	var clientURLs []string
	for i := range clusterSize {
		o := options(t, fmt.Sprint("node-", i+1))
		o.Cluster = server.ClusterOpts{Name: "test", Host: loopback, Port: server.RANDOM_PORT, PoolSize: -1}
		o.Routes = []*url.URL{{Scheme: "nats", Host: seed}}
		s := start(t, o)
		if i == 0 {
			seed = s.ClusterAddr().String()
		}
		servers = append(servers, s)
		clientURLs = append(clientURLs, s.ClientURL())
	}
	for deadline := time.Now().Add(patience); !formed(servers); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("natstest: no cluster formed within %v", patience)
		}
	}
	return strings.Join(clientURLs, ","), servers
}

func formed(servers []*server.Server) bool {
	for _, s := range servers {
		if s.NumRemotes() < clusterSize-1 || !s.JetStreamIsCurrent() {
			return false
		}
	}
	return slices.ContainsFunc(servers, func(s *server.Server) bool {
		return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == clusterSize
	})
}

func options(t testing.TB, name string) *server.Options {
	return &server.Options{
		ServerName: name,
		Host:       loopback,
		Port:       server.RANDOM_PORT,
		JetStream:  true,
		StoreDir:   t.TempDir(),
		NoLog:      true,
		NoSigs:     true,
	}
}

func start(t testing.TB, o *server.Options) *server.Server {
	t.Helper()
	s, err := server.NewServer(o)
	if err != nil {
		t.Fatalf("natstest: %v", err)
	}
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	s.Start()
	if !s.ReadyForConnections(patience) {
		t.Fatalf("natstest: %s was not ready within %v", o.ServerName, patience)
	}
	return s
}
