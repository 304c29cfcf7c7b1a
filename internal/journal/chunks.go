package journal

import (
	"context"
	"hash"
	"io"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
)

// chunks reads an object one request a chunk, for a user who may make no consumer.
type chunks struct {
	ctx    context.Context
	bus    *bus.Bus
	info   *jetstream.ObjectInfo
	digest hash.Hash

	last   uint64
	unread []byte
}

func (c *chunks) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		var m *Message
		next := query{Seq: c.last + 1, NextFor: "$O." + bus.ObjectsBucket + ".C." + c.info.NUID}
		err := c.bus.Retry(c.ctx, func(ctx context.Context) (err error) {
			m, err = request(ctx, c.bus, "OBJ_"+bus.ObjectsBucket, next)
			return err
		})
		switch {
		case err != nil:
			return 0, err
		case m == nil && jetstream.GetObjectDigestValue(c.digest) != c.info.Digest:
			return 0, jetstream.ErrDigestMismatch
		case m == nil:
			return 0, io.EOF
		}
		c.last, c.unread = m.Seq, m.Data
		c.digest.Write(m.Data)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
