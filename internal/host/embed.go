package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"
	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/damage"
)

// localUser is added to a configuration that has users, for the processes of the data directory.
const localUser = "baton-local"

// embedded is a NATS server inside this process.
type embedded struct {
	*server.Server
	token          string
	user, password string       // set instead when the server's configuration has its own users
	localListener  net.Listener // without TLS, when the server wants it
	needsConfig    bool         // the store must not be opened without the server's configuration
	alone          bool         // it is in no cluster
	encrypted      bool         // so its files cannot be checked
	limit          int64        // of what it stores
	reserve        *reserve
	files          files
	roomConn       *nats.Conn // answers about room
	watchers       sync.WaitGroup
	writeFailure   atomic.Pointer[string] // what it said when a write failed, after which it takes no more
	running        context.Context
	stopped        context.CancelFunc
}

func embed(o Options, config *server.Options, token string, kept *reserve) (*embedded, error) {
	e := &embedded{alone: config.Cluster.Port == 0, limit: config.JetStreamMaxStore, reserve: kept, files: filesOf(config)}
	e.encrypted = config.JetStreamKey != "" || config.JetStreamTpm.KeysFile != ""
	e.needsConfig = !e.alone || config.StoreDir != o.Dir || ownAccount(config) != nil
	if err := e.authorize(config, token); err != nil {
		return nil, err
	}
	err := e.files.prepare(o.Client.Log, o.Dir, e.alone)
	if err != nil {
		return nil, err
	}
	if e.Server, err = server.NewServer(config); err != nil {
		return nil, fmt.Errorf("set up the embedded NATS server: %w", err)
	}
	logger := serverLog{o.Client.Log, make(chan error, 1), &e.writeFailure}
	e.SetLoggerV2(logger, false, false, false)
	e.running, e.stopped = context.WithCancel(context.Background())
	e.Start()
	for {
		ready := e.ReadyForConnections(time.Millisecond)
		select {
		case err := <-logger.fatal:
			e.stop()
			return nil, fmt.Errorf("start the embedded NATS server: %w", err)
		default:
		}
		if ready {
			break
		}
	}
	if e.alone {
		if err := e.answerAboutRoom(); err != nil {
			e.stop()
			return nil, fmt.Errorf("join the embedded NATS server: %w", err)
		}
		var syncedAfter time.Duration
		if !config.SyncAlways {
			syncedAfter = 2 * config.SyncInterval
		}
		e.watchers.Go(func() { e.keepExtent(syncedAfter) })
	}
	if config.TLSConfig != nil {
		if e.localListener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			e.stop()
			return nil, fmt.Errorf("listen for this machine's commands: %w", err)
		}
		go e.admitLocals()
	}
	return e, nil
}

// admitLocals lets the directory's other commands in without TLS, since they know
// neither the certificate's names nor its authority. They still need the secret.
func (e *embedded) admitLocals() {
	for e.running.Err() == nil {
		outer, err := e.localListener.Accept()
		if err != nil {
			bus.Sleep(e.running, lockPoll)
			continue
		}
		inner, err := e.InProcessConn()
		if err != nil {
			_ = outer.Close()
			continue
		}
		relay := func(to, from net.Conn) {
			_, _ = io.Copy(to, from) // either way the connection is over
			_ = to.Close()
		}
		go relay(inner, outer)
		go relay(outer, inner)
	}
}

func serverOptions(o Options) (*server.Options, error) {
	config := &server.Options{}
	if o.ServerConfig != "" {
		if err := config.ProcessConfigFile(o.ServerConfig); err != nil {
			return nil, fmt.Errorf("read %s: %w", o.ServerConfig, err)
		}
	}
	if o.Listen != "" {
		host, port, err := net.SplitHostPort(o.Listen)
		if err == nil {
			config.Port, err = strconv.Atoi(port)
		}
		if err != nil {
			return nil, fmt.Errorf("listen on %q: want HOST:PORT", o.Listen)
		}
		config.Host = cmp.Or(host, "0.0.0.0")
	}
	if config.Host == "" {
		config.Host = "127.0.0.1"
	}
	switch {
	case config.Port != 0:
	case o.Role == Daemon && o.Listen == "":
		config.Port = server.DEFAULT_PORT
	default:
		config.Port = server.RANDOM_PORT
	}
	if config.StoreDir == "" {
		config.StoreDir = o.Dir
	}
	config.JetStream, config.NoSigs, config.DisableJetStreamBanner = true, true, true
	config.SyncAlways = !o.SyncInterval
	if !o.SyncInterval || config.SyncInterval == 0 {
		config.SyncInterval = bus.TidyEvery
	}
	if config.JetStreamMaxStore <= 0 {
		config.JetStreamMaxStore = bus.NoLimit // or the server would fix one for good, from the room that is free now
	}
	if config.ServerName == "" && config.Cluster.Port == 0 {
		config.ServerName = bus.HostNamePrefix + nuid.Next()
	}
	return config, nil
}

// authorize makes sure that the server asks for credentials, and that this process has some.
func (e *embedded) authorize(config *server.Options, token string) error {
	switch {
	case len(config.TrustedOperators) > 0 || len(config.TrustedKeys) > 0:
		return errors.New("the embedded server cannot run in operator mode: run nats-server itself, and join it with --nats")
	case config.TLSMap:
		return errors.New("the embedded server cannot map certificates to users: use verify with passwords, or run nats-server itself")
	case config.Username != "" || len(config.Users) > 0 || len(config.Nkeys) > 0:
		// The file's passwords may be hashed, and its users may lack rights.
		if config.Username != "" {
			config.Users = append(config.Users, &server.User{Username: config.Username, Password: config.Password})
			config.Username, config.Password = "", ""
		}
		e.user, e.password = localUser, token
		config.Users = append(config.Users, &server.User{Username: e.user, Password: e.password, Account: ownAccount(config)})
	case strings.HasPrefix(config.Authorization, "$2"):
		return errors.New("the embedded server cannot use a hashed token: leave it out and set BATON_TOKEN, or list users")
	case config.Authorization != "":
		e.token = config.Authorization
	default:
		e.token, config.Authorization = token, token
	}
	return nil
}

// ownAccount returns the account that holds Baton's streams, or nil for the server's default one.
func ownAccount(config *server.Options) *server.Account {
	for _, account := range config.Accounts {
		if account.Name == "BATON" {
			return account
		}
	}
	return nil
}

// url is how other processes of this machine reach the server.
func (e *embedded) url() string {
	addr := *e.Addr().(*net.TCPAddr)
	if e.localListener != nil {
		addr = *e.localListener.Addr().(*net.TCPAddr)
	}
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	u := url.URL{Scheme: "nats", Host: addr.String(), User: url.User(e.token)}
	if e.user != "" {
		u.User = url.UserPassword(e.user, e.password)
	}
	return u.String()
}

func (e *embedded) stop() {
	e.stopped()
	if e.localListener != nil {
		_ = e.localListener.Close()
	}
	if e.roomConn != nil {
		e.roomConn.Close()
	}
	e.watchers.Wait()
	running, _ := e.extent()
	e.Shutdown()
	e.WaitForShutdown()
	// A summary that could not be written, as on a full disk, is an old one.
	if final, ok := damage.FinalExtent(e.files.stream(bus.LogStream)); ok && e.alone && final.Last == running.Last && final.Messages == running.Messages {
		e.writeExtent(final)
	}
}

// serverLog passes on the server's warnings, and catches what would have made it exit.
type serverLog struct {
	log          zerolog.Logger
	fatal        chan error
	writeFailure *atomic.Pointer[string]
}

func (l serverLog) Warnf(format string, v ...any) { l.log.Warn().Msgf("nats: "+format, v...) }
func (serverLog) Noticef(string, ...any)          {}
func (serverLog) Debugf(string, ...any)           {}
func (serverLog) Tracef(string, ...any)           {}

func (l serverLog) Errorf(format string, v ...any) {
	// The server tells of a store that has given up in no other way.
	if text := strings.ToLower(format); strings.Contains(text, "critical write error") || strings.Contains(text, "will be disabled") {
		l.writeFailure.CompareAndSwap(nil, new(fmt.Sprintf(format, v...)))
	}
	l.log.Warn().Msgf("nats: "+format, v...)
}

func (l serverLog) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}
