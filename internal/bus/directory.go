package bus

import (
	"errors"

	"github.com/nats-io/nats.go"
)

// ErrUnserved is what dialling a [Directory] gives while it has no server.
var ErrUnserved = errors.New("nothing serves the data directory yet: start coordinatord")

// Directory is the way to a data directory's server, which may be another one after each disconnect.
type Directory interface {
	nats.CustomDialer
	Path() string
	// Login returns the server's credentials. Without a password, the user is a token.
	Login() (user, password string)
	// Address returns where the server listens, or "" while there is none.
	Address() string
	// Hosts reports whether this process runs the server now.
	Hosts() bool
	// SyncsEachWrite reports whether a server of this process syncs before it acknowledges.
	SyncsEachWrite() bool
	// ChecksFiles reports whether this process runs a server whose files are checked before each start. Encrypted ones cannot be.
	ChecksFiles() bool
	// Failure returns why this process could not start the server when it was its turn.
	Failure() error
	// Leave keeps a closing connection from starting a server.
	Leave()
	// Close stops this process's server, if it runs one.
	Close()
}

func directoryOptions(d Directory) []nats.Option {
	return []nats.Option{nats.SetCustomDialer(d), nats.SkipHostLookup(), nats.IgnoreDiscoveredServers(),
		// The host may change, and with it the kind of credentials.
		nats.TokenHandler(func() string {
			if user, password := d.Login(); password == "" {
				return user
			}
			return ""
		}),
		nats.UserInfoHandler(func() (string, string) {
			if user, password := d.Login(); password != "" {
				return user, password
			}
			return "", ""
		}),
	}
}
