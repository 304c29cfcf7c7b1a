// Package bus is a process's connection to NATS: it joins a server, creates the
// streams and buckets, and rides out restarts. Package host runs a server for it.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/kvstate"
)

// Options says which bus to use: that of Directory, else the one at URL or in Context.
type Options struct {
	Directory Directory // closed with the bus

	URL, Context                   string
	Credentials, CA, Cert, CertKey string

	Replicas int  // of streams that this process has to create; 0 follows the log, or the cluster
	Wait     bool // for a bus that is not up yet
	Name     string
	Log      zerolog.Logger
}

// Bus is a connection with Baton's streams in place.
type Bus struct {
	Conn *nats.Conn
	JS   jetstream.JetStream
	KV   *kvstate.Store

	logger   zerolog.Logger
	replicas int
	dir      Directory // nil on a bus that was given by URL
	rights   rights
	downtime downtime

	allowance allowance

	mu         sync.Mutex
	session    context.Context
	endSession context.CancelFunc
}

// Open connects, and creates whatever streams are missing.
func Open(ctx context.Context, o Options) (*Bus, error) {
	b := &Bus{dir: o.Directory, logger: o.Log, replicas: o.Replicas}
	b.newSession()
	if err := b.open(ctx, o); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bus) open(ctx context.Context, o Options) (err error) {
	if err := b.connect(ctx, o); err != nil {
		return err
	}
	if err := checkServer(b.Conn.ConnectedServerName(), b.Conn.ConnectedServerVersion()); err != nil {
		return err
	}
	if b.JS, err = jetstream.New(b.Conn, jetstream.WithDefaultTimeout(RequestTimeout)); err != nil {
		return err
	}
	b.KV = kvstate.New(b.JS)
	if !o.Wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
	}
	return b.awaitStreams(ctx, o.Wait)
}

// awaitStreams sets the streams up. A user who may not create them can wait for one who may.
func (b *Bus) awaitStreams(ctx context.Context, wait bool) (err error) {
	told := false
	_ = startPace.Until(ctx, func() (bool, error) { // err says more than that ctx has ended
		err = b.Retry(ctx, b.setUp)
		if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), "STREAM.CREATE") {
			return true, nil
		}
		err = fmt.Errorf("the bus lacks Baton's streams, which a coordinatord makes when it starts; %w", err)
		if wait && !told {
			told = true
			b.logger.Info().Err(err).Msg("waiting for the streams")
		}
		return !wait, nil
	})
	return err
}

// Close sends what is buffered, disconnects, and stops the embedded server, if any.
func (b *Bus) Close() {
	if b.dir != nil {
		b.dir.Leave()
	}
	if b.Conn != nil {
		if b.Conn.IsConnected() {
			_ = b.Conn.FlushTimeout(time.Second) // unsent acks only cause a redelivery
		}
		b.Conn.Close()
	}
	b.mu.Lock()
	b.endSession()
	b.mu.Unlock()
	if b.dir != nil {
		b.dir.Close()
	}
}

// Session returns a context that ends when the connection is next lost or regained.
// Requests and notices of that time may never arrive.
func (b *Bus) Session() context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.session
}

func (b *Bus) newSession() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.endSession != nil {
		b.endSession()
	}
	b.session, b.endSession = context.WithCancel(context.Background())
}

// Token returns the token that the bus asks for, or "" if it uses none.
func (b *Bus) Token() string {
	if b.dir != nil {
		user, password := b.dir.Login()
		return cmp.Or(password, user)
	}
	if b.Conn.Opts.Token != "" {
		return b.Conn.Opts.Token
	}
	token, _ := urlSecrets(b.Conn.Opts.Servers)
	return token
}

// Secrets returns the credentials of the connection, which no event may hold.
func (b *Bus) Secrets() []string {
	_, password := urlSecrets(b.Conn.Opts.Servers)
	return []string{b.Token(), password, b.Conn.Opts.Password}
}

// Address returns where the server listens, without credentials.
func (b *Bus) Address() string {
	if b.dir != nil {
		return b.dir.Address()
	}
	return withoutSecrets(b.Conn.ConnectedUrl())
}

// Stream returns the leader of a stream, for requests that nats.go lacks.
func (b *Bus) Stream(name string) jsapi.Stream { return jsapi.Stream{JS: b.JS, Name: name} }

// Publish sends a message to a stream, once, or gives [ErrFull]. A refusal for lack of permission is final.
func (b *Bus) Publish(ctx context.Context, m *nats.Msg) (*jetstream.PubAck, error) {
	if err := b.takeRoom(ctx, m.Size()); err != nil {
		return nil, err
	}
	ack, err := b.JS.PublishMsg(ctx, m)
	if err == nil {
		return ack, nil
	}
	if refused := jsapi.Denial(b.Conn, m.Subject); refused != nil {
		return nil, Final(refused)
	}
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		// Silence means an election, which passes, or no stream, which does not.
		if _, cause := b.JS.StreamNameBySubject(ctx, m.Subject); errors.Is(cause, jetstream.ErrStreamNotFound) {
			return nil, fmt.Errorf("store %s: %w", m.Subject, cause)
		}
	}
	return nil, err
}
