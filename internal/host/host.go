// Package host runs the NATS server of a data directory inside this process. It checks
// the files first, keeps room on the disk, and restarts a server whose write has failed.
//
// A data directory has one server at a time, run by whoever holds its file
// lock. Every other process finds that server through the directory's bus.url.
// The choice between the two is made in the connection's dialer, so it is made
// again after each disconnect, and one connection outlives any number of hosts.
package host

import (
	"context"
	"errors"

	"example.com/baton/internal/bus"
)

// ErrServed is returned to a daemon whose data directory has one already.
var ErrServed = errors.New("another coordinatord serves this data directory")

// Role says what a process does about a data directory that nobody serves.
type Role int

const (
	// Passing serves the directory for the moment, and yields to a daemon.
	Passing Role = iota
	// Daemon serves it for good, and fails with ErrServed if another daemon does.
	Daemon
	// Guest never serves it.
	Guest
)

// Options says which data directory to use, and how to serve it.
type Options struct {
	Dir          string
	Role         Role
	Listen       string // default: a free port on loopback
	SyncInterval bool   // acknowledge before syncing
	ServerConfig string // a nats-server configuration file

	Client bus.Options // the server shares its logger

	measure func(dir string) (disk, error) // lets a test shrink the disk
}

// Open connects to the bus of a data directory, and serves it whenever the role calls for that.
func Open(ctx context.Context, o Options) (*bus.Bus, error) {
	d, err := openDirectory(ctx, o)
	if err != nil {
		return nil, err
	}
	return d.connect(ctx)
}

func (d *directory) connect(ctx context.Context) (*bus.Bus, error) {
	client := d.options.Client
	client.Directory = d
	return bus.Open(ctx, client)
}
