package baton

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/host"
	"example.com/baton/internal/source"
	"example.com/baton/internal/workspace"
)

// Hosting says what a client does about a data directory that nobody serves.
type Hosting int

const (
	// HostIfNeeded serves the directory for as long as nobody else does, and yields to a daemon.
	HostIfNeeded = Hosting(host.Passing)
	// HostAlways serves it as its daemon. [Connect] gives [ErrServed] if it has one.
	HostAlways = Hosting(host.Daemon)
	// HostNever only joins whoever serves it.
	HostNever = Hosting(host.Guest)
)

// Options says which bus to use. The zero value uses [DefaultDataDir].
type Options struct {
	// URL names NATS servers to join, separated by commas. It may hold a token or a user and password.
	URL string
	// NATSContext names a context saved by the nats CLI, to join in place of URL.
	NATSContext string
	// Credentials, TLSCA, TLSCert and TLSKey are files for joining servers.
	Credentials, TLSCA, TLSCert, TLSKey string
	// Wait keeps Connect trying while the bus is not up yet.
	Wait bool
	// Replicas is how many copies each new stream gets. The default is 3 in a cluster, else 1.
	Replicas int

	// DataDir is used when neither URL nor NATSContext is set. No tool may see into it.
	DataDir string
	Hosting Hosting
	// Listen is the embedded server's HOST:PORT. The default is loopback: port 4222 for a daemon, else a free one.
	Listen string
	// SyncInterval lets the embedded server acknowledge before it syncs, which it then does every second.
	SyncInterval bool
	// ServerConfig is a nats-server configuration file for the embedded server.
	ServerConfig string

	// Logger gets the logs. By default, warnings go to standard error.
	Logger *zerolog.Logger
	// OnAppend gets each event that this client appends. It is called concurrently, and must not block.
	OnAppend func(Event)
}

const dataDirName = ".baton"

// DefaultDataDir returns .baton at the root of the Git repository, else in the current folder.
func DefaultDataDir() string {
	root, ok := workspace.GitRoot(".")
	if !ok {
		root = "."
	}
	return filepath.Join(root, dataDirName)
}

// Client is a connection to a bus. It reconnects for ever, and is safe for concurrent use.
// While the bus is away its methods wait, until their context ends.
type Client struct {
	control *control.Control
	log     zerolog.Logger
	dataDir string
	hooks   source.Hooks
	// writesLog is whether the bus lets this client append, once that is known.
	writesLog atomic.Pointer[bool]
}

// Connect joins a bus, or serves one, and creates whatever streams it lacks.
func Connect(ctx context.Context, o Options) (*Client, error) {
	c := &Client{log: zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, PartsExclude: []string{zerolog.TimestampFieldName}}).Level(zerolog.WarnLevel)}
	if o.Logger != nil {
		c.log = *o.Logger
	}
	var err error
	if c.dataDir, err = filepath.Abs(cmp.Or(o.DataDir, DefaultDataDir())); err != nil {
		return nil, err
	}
	b, err := c.openBus(ctx, o)
	if err != nil {
		return nil, err
	}
	c.control = control.New(b)
	if o.OnAppend != nil {
		c.control.Journal.Stored = o.OnAppend
	}
	return c, nil
}

func (c *Client) openBus(ctx context.Context, o Options) (*bus.Bus, error) {
	client := bus.Options{
		URL: o.URL, Context: o.NATSContext, Credentials: o.Credentials, CA: o.TLSCA, Cert: o.TLSCert, CertKey: o.TLSKey,
		Replicas: o.Replicas, Wait: o.Wait, Name: filepath.Base(os.Args[0]), Log: c.log,
	}
	if o.URL != "" || o.NATSContext != "" {
		return bus.Open(ctx, client)
	}
	return host.Open(ctx, host.Options{
		Dir: c.dataDir, Role: host.Role(o.Hosting), Listen: o.Listen, SyncInterval: o.SyncInterval, ServerConfig: o.ServerConfig, Client: client,
	})
}

// dataDirs returns where a store, and so a token, may lie: this client's, and another process's in that folder.
func (c *Client) dataDirs(folder string) []string {
	return []string{c.dataDir, filepath.Join(folder, dataDirName)}
}

// Close disconnects, and stops the embedded server if this client runs it.
// Let [Client.Serve] and [Client.Coordinate] return first.
func (c *Client) Close() { c.control.Bus.Close() }

// Address returns the URL of the server in use, without credentials.
func (c *Client) Address() string { return c.control.Bus.Address() }

// Token returns the token that the bus asks for, or "" if it uses none.
func (c *Client) Token() string { return c.control.Bus.Token() }

// Ping returns nil if the log can be read now.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
	defer cancel()
	return c.control.Journal.Ping(ctx)
}

// Room returns [ErrFull], with the cause, while an embedded server has no room for new work.
func (c *Client) Room(ctx context.Context) error { return c.control.Bus.Room(ctx) }
