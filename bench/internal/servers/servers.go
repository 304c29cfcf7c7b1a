// Package servers runs plain NATS servers inside a driver's process, on loopback TCP.
package servers

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const patience = time.Minute

// Cluster is one server, or several that replicate.
type Cluster []*server.Server

// Start returns n servers once they can hold a stream. With sync, they fsync before they acknowledge.
func Start(dir string, n int, sync bool) (Cluster, error) {
	var c Cluster
	// JetStream wants a route before any port is known. The first server
	// gets one that cannot be dialled, and the others come to it.
	seed := fmt.Sprint("127.0.0.1:", server.RANDOM_PORT)
	for i := range n {
		name := fmt.Sprint("server", i)
		o := &server.Options{ServerName: name, Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, NoLog: true,
			JetStream: true, StoreDir: filepath.Join(dir, name), SyncAlways: sync}
		if n > 1 {
			o.Cluster = server.ClusterOpts{Name: "bench", Host: "127.0.0.1", Port: server.RANDOM_PORT}
			o.Routes = []*url.URL{{Scheme: "nats", Host: seed}}
		}
		s, err := server.NewServer(o)
		if err != nil {
			c.Stop()
			return nil, err
		}
		c = append(c, s)
		if s.Start(); !s.ReadyForConnections(patience) {
			c.Stop()
			return nil, fmt.Errorf("NATS %s did not start", name)
		}
		if n > 1 && i == 0 {
			seed = s.ClusterAddr().String()
		}
	}
	for deadline := time.Now().Add(patience); n > 1 && !c.formed(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Stop()
			return nil, errors.New("the NATS servers formed no cluster")
		}
	}
	return c, nil
}

func (c Cluster) formed() bool {
	behind := func(s *server.Server) bool { return s.NumRemotes() < len(c)-1 || !s.JetStreamIsCurrent() }
	leads := func(s *server.Server) bool { return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) == len(c) }
	return !slices.ContainsFunc(c, behind) && slices.ContainsFunc(c, leads)
}

// URL names all servers. A client picks one of them at random.
func (c Cluster) URL() string {
	var urls []string
	for _, s := range c {
		urls = append(urls, s.ClientURL())
	}
	return strings.Join(urls, ",")
}

// Stop shuts the servers down.
func (c Cluster) Stop() {
	for _, s := range c {
		s.Shutdown()
		s.WaitForShutdown()
	}
}
