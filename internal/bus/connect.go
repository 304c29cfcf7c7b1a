package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/natscontext"

	"example.com/baton/internal/retry"
)

// startPace is how often a process looks for a bus that is just starting.
var startPace = retry.Pace{First: 50 * time.Millisecond, Longest: 50 * time.Millisecond}

// connect makes the connection, which then reconnects for ever.
func (b *Bus) connect(ctx context.Context, o Options) (err error) {
	const longestHandover = 30 * time.Second // in which a directory's host is starting or leaving
	pace, where := startPace, cmp.Or(withoutSecrets(o.URL), "context "+o.Context)
	if b.dir != nil {
		where = b.dir.Path()
	} else {
		pace.Longest = 400 * time.Millisecond
	}
	began, told := time.Now(), false
	_ = pace.Until(ctx, func() (bool, error) { // err says more than that ctx has ended
		if b.Conn, err = b.dial(o); err == nil {
			return true, nil
		}
		if b.dir != nil && b.dir.Failure() != nil {
			err = b.dir.Failure()
			return true, nil
		}
		err = fmt.Errorf("connect to the bus (%s): %w%s", where, err, advice(err))
		again := b.dir != nil && time.Since(began) < longestHandover || o.Wait && unreachable(err)
		if again && !told && time.Since(began) > time.Second {
			told = true
			o.Log.Info().Err(err).Msg("waiting for the bus")
		}
		return !again, nil
	})
	return err
}

// advice says what to check when a server turns a connection down.
func advice(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "authorization violation"):
		return ": the server does not accept these credentials; give a token or USER:PASSWORD in the URL, or a credentials file"
	case strings.Contains(text, "unknown authority"):
		return ": name the authority that signed the server's certificate (--tlsca)"
	case strings.Contains(text, "certificate required"), strings.Contains(text, "bad certificate"):
		return ": the server asks for a client certificate that it trusts (--tlscert, --tlskey)"
	}
	return ""
}

// unreachable tells a server that is not up yet from a refusal or a fault in the options.
func unreachable(err error) bool {
	var timeout interface{ Timeout() bool }
	var badURL *url.Error
	var badFile *os.PathError
	var alert *net.OpError // how crypto/tls reports that the server refused the handshake
	if errors.As(err, &badURL) || errors.As(err, &badFile) || errors.As(err, &alert) && alert.Op == "remote error" {
		return false
	}
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, ErrUnserved) || errors.As(err, &timeout) ||
		strings.Contains(err.Error(), "EOF")
}

func (b *Bus) dial(o Options) (*nats.Conn, error) {
	options := []nats.Option{
		nats.Name(o.Name),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second),
		nats.MaxPingsOutstanding(3),
		// A buffered request could go out long after its sender gave up on it.
		nats.ReconnectBufSize(-1),
		nats.CustomReconnectDelay(func(attempts int) time.Duration {
			return time.Duration(min(attempts, 10))*20*time.Millisecond + rand.N(20*time.Millisecond)
		}),
		nats.DisconnectErrHandler(func(c *nats.Conn, err error) {
			if !c.IsClosed() {
				b.newSession()
				o.Log.Info().Err(err).Msg("lost the bus; reconnecting")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			b.newSession()
			o.Log.Info().Msg("back on the bus")
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			o.Log.Debug().Err(err).Msg("bus")
			b.rights.hear(err)
		}),
	}
	options = append(options, b.downtime.clientOptions(b.dir != nil)...)
	if b.dir != nil {
		return nats.Connect(nats.DefaultURL, append(options, directoryOptions(b.dir)...)...)
	}
	if o.Credentials != "" {
		options = append(options, nats.UserCredentials(o.Credentials))
	}
	if o.CA != "" {
		options = append(options, nats.RootCAs(o.CA))
	}
	if o.Cert != "" {
		options = append(options, nats.ClientCert(o.Cert, o.CertKey))
	}
	if o.URL == "" {
		conn, _, err := natscontext.Connect(o.Context, options...)
		return conn, err
	}
	if token := os.Getenv("BATON_TOKEN"); token != "" && !strings.Contains(o.URL, "@") && o.Credentials == "" {
		options = append(options, nats.Token(token))
	}
	conn, err := nats.Connect(o.URL, options...)
	var badURL *url.Error
	if errors.As(err, &badURL) {
		badURL.URL = withoutSecrets(badURL.URL)
	}
	return conn, err
}

// checkServer refuses a server that would ignore the fence, or lacks other things that Baton uses.
func checkServer(name, version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 12 {
		return fmt.Errorf("NATS server %q is version %s, and Baton needs 2.12 or later: an older one cannot be trusted to keep a replaced worker out", name, version)
	}
	return nil
}

func urlSecrets(urls []string) (token, password string) {
	for _, raw := range urls {
		if !strings.Contains(raw, "://") {
			raw = "nats://" + raw
		}
		if u, err := url.Parse(raw); err == nil && u.User != nil {
			if password, ok := u.User.Password(); ok {
				return "", password
			}
			return u.User.Username(), ""
		}
	}
	return "", ""
}

// withoutSecrets drops the credentials from a list of URLs, even from one that does not parse.
func withoutSecrets(urls string) string {
	list := strings.Split(urls, ",")
	for i, u := range list {
		if at := strings.LastIndex(u, "@"); at >= 0 {
			list[i] = cmp.Or(schemePattern.FindString(u), "nats://") + u[at+1:]
		}
	}
	return strings.Join(list, ",")
}

var schemePattern = regexp.MustCompile(`^(tls|wss?)://`)
