package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/jsapi"
)

const (
	// refusalGrace is how long attempts go on after a refusal, which may be about another one.
	refusalGrace   = 400 * time.Millisecond
	refusalsInARow = 3
)

// rights is what is known of the NATS user's permissions. The server does not answer a
// request that it refuses: it sends an error on the connection, which names only the subject.
type rights struct {
	mu     sync.Mutex
	next   context.Context
	refuse context.CancelCauseFunc

	probing  sync.Mutex // the connection keeps only its latest error
	consumes sync.Map   // stream -> bool

	live liveRights
}

// nextRefusal returns a context that ends with the next refusal as its cause.
func (r *rights) nextRefusal() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next == nil || r.next.Err() != nil {
		r.next, r.refuse = context.WithCancelCause(context.Background())
	}
	return r.next
}

// hear takes note of an error from the server.
func (r *rights) hear(err error) {
	if r.live.hear(err) {
		return // no request waits for that
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if errors.Is(err, nats.ErrPermissionViolation) && r.refuse != nil {
		r.refuse(err)
	}
}

// MayPublish reports whether the server lets this connection publish to a stream's subject.
func (b *Bus) MayPublish(ctx context.Context, subject string) (bool, error) {
	b.rights.probing.Lock()
	defer b.rights.probing.Unlock()
	// No stream has this name, so the probe is never stored.
	probe := &nats.Msg{Subject: subject, Header: nats.Header{jetstream.ExpectedStreamHeader: {"-"}}}
	err := b.Retry(ctx, func(ctx context.Context) error {
		if err := b.Conn.PublishMsg(probe); err != nil {
			return err
		}
		return b.Conn.FlushWithContext(ctx)
	})
	return jsapi.Denial(b.Conn, subject) == nil, err
}

// mayConsume reports whether this connection may use consumers of a stream. A
// user who only reads should not: a consumer delivers to any subject it is told.
func (b *Bus) mayConsume(ctx context.Context, stream string) (bool, error) {
	if b.dir != nil {
		return true, nil
	}
	if known, ok := b.rights.consumes.Load(stream); ok {
		return known.(bool), nil
	}
	may, err := b.MayPublish(ctx, "$JS.API.CONSUMER.MSG.NEXT."+stream+".probe") // no consumer has this name
	if err == nil {
		b.rights.consumes.Store(stream, may)
	}
	return may, err
}
