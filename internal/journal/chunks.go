package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
)

const (
	objectStream = "OBJ_" + bus.ObjectsBucket
	// chunkSize still fits a message of 1 MiB when the server returns it in base64.
	chunkSize = 512 << 10
)

func chunkSubject(info *jetstream.ObjectInfo) string {
	return "$O." + bus.ObjectsBucket + ".C." + info.NUID
}

// writeChunks stores each chunk once and in order, and fills in what info says of the content.
func (o *objects) writeChunks(ctx context.Context, info *jetstream.ObjectInfo, content io.Reader) error {
	subject, digest := chunkSubject(info), sha256.New()
	var chunk bytes.Buffer
	for last := uint64(0); ; info.Chunks++ {
		chunk.Reset()
		n, err := chunk.ReadFrom(io.LimitReader(content, chunkSize))
		if err != nil || n == 0 {
			info.Digest = jetstream.GetObjectDigestValue(digest)
			return err
		}
		info.Size += uint64(n)
		digest.Write(chunk.Bytes())
		last, err = o.publish(ctx, subject, chunk.Bytes(), last, "")
		if errors.Is(err, ErrConflict) { // with its own first attempt, since nobody else has this subject
			var m *Message
			if m, err = o.find(ctx, jsapi.Query{LastFor: subject}); m != nil {
				last = m.Seq
			} else if err == nil {
				err = errors.New("the object was deleted while it was being stored")
			}
		}
		if err != nil {
			return err
		}
	}
}

// dropChunks removes chunks that no object refers to. If it cannot, they only take up room.
func (o *objects) dropChunks(ctx context.Context, info *jetstream.ObjectInfo) {
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), bus.RequestTimeout)
	defer cancel()
	_ = o.bus.Stream(objectStream).Purge(brief, chunkSubject(info))
}

// publish stores a message if the last one of its subject is at sequence after, and else gives [ErrConflict].
func (o *objects) publish(ctx context.Context, subject string, data []byte, after uint64, rollup string) (seq uint64, err error) {
	m := &nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(after, 10)}}}
	if rollup != "" {
		m.Header.Set(jetstream.MsgRollup, rollup)
	}
	err = o.bus.Retry(ctx, func(ctx context.Context) error {
		ack, err := o.bus.Publish(ctx, m)
		if jsapi.Code(err) == jsapi.WrongLastSequence {
			return bus.Final(ErrConflict)
		} else if err == nil {
			seq = ack.Sequence
		}
		return err
	})
	return seq, err
}

func (o *objects) find(ctx context.Context, q jsapi.Query) (*Message, error) {
	return o.bus.Get(ctx, objectStream, q)
}

// chunks reads an object one request a chunk, so a lost connection or leader costs one chunk at most.
type chunks struct {
	ctx     context.Context
	objects *objects
	info    *jetstream.ObjectInfo
	digest  hash.Hash

	read   uint32
	last   uint64
	unread []byte
}

func (c *chunks) Read(p []byte) (int, error) {
	for ; len(c.unread) == 0; c.read++ {
		if c.read == c.info.Chunks {
			if jetstream.GetObjectDigestValue(c.digest) != c.info.Digest {
				return 0, jetstream.ErrDigestMismatch
			}
			return 0, io.EOF
		}
		m, err := c.objects.find(c.ctx, jsapi.Query{Seq: c.last + 1, NextFor: chunkSubject(c.info)})
		if err != nil {
			return 0, err
		} else if m == nil {
			return 0, jetstream.ErrDigestMismatch
		}
		c.last, c.unread = m.Seq, m.Data
		c.digest.Write(m.Data)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
