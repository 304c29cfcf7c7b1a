package bus

import (
	"errors"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
)

// downtime tells a bus that is down for everybody from one that only this process cannot reach.
type downtime struct {
	lone    atomic.Bool               // the lost connection went straight to the bus's only server
	refused atomic.Pointer[time.Time] // when that server was last found not to listen
}

func (d *downtime) clientOptions(local bool) []nats.Option {
	return []nats.Option{
		// This callback is the one place where the client shows what the server said of itself.
		nats.ReconnectToServer(func(pool []nats.Server, last nats.ServerInfo) (*nats.Server, time.Duration) {
			// Another port is a proxy's, and that may be down while the server is not.
			straight := local || len(pool) == 1 && pool[0].URL.Port() == strconv.Itoa(last.Port)
			d.lone.Store(straight && last.JetStream && last.Cluster == "")
			return nil, 0 // the client chooses as usual
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			if d.lone.Load() && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, ErrUnserved)) {
				d.refused.Store(new(time.Now()))
			}
		}),
	}
}

// Down reports whether the bus's only server was found stopped just now. Nobody else can be using it, then.
func (b *Bus) Down() bool {
	const lately = time.Second // several attempts to reconnect
	refused := b.downtime.refused.Load()
	return refused != nil && time.Since(*refused) < lately
}
