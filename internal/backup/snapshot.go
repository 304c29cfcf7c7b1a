package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
)

const (
	chunkSize = 128 << 10
	// patience is how long the server may be silent during a transfer.
	patience = 2 * time.Minute
)

// request sends a message, and waits for the answer with patience.
func request[Answer any](ctx context.Context, b *bus.Bus, subject string, body []byte) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return jsapi.Request[Answer](ctx, b.Conn, &nats.Msg{Subject: subject, Data: body})
}

// download writes a stream's snapshot to w. Consumers are left out: their acknowledgements
// could be newer than the messages, and new ones deliver all that is open.
func download(ctx context.Context, b *bus.Bus, name string, w io.Writer) (Stream, error) {
	s := Stream{Name: name}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(b.Session(), func() { cancel(errors.New("the connection was lost")) })()
	chunks, err := b.Conn.SubscribeSync(b.Conn.NewInbox())
	if err != nil {
		return s, err
	}
	defer func() { _ = chunks.Unsubscribe() }()
	body := fmt.Appendf(nil, `{"deliver_subject":%q,"no_consumers":true,"chunk_size":%d,"jsck":true}`, chunks.Subject, chunkSize)
	described, err := request[Stream](ctx, b, b.Stream(name).Subject("STREAM.SNAPSHOT"), body)
	if err != nil {
		return s, err
	}
	s.Config, s.State = described.Config, described.State
	var state jetstream.StreamState
	if err := json.Unmarshal(s.State, &state); err != nil {
		return s, err
	}
	s.Messages = state.Msgs
	for {
		next, done := context.WithTimeout(ctx, patience)
		chunk, err := chunks.NextMsgWithContext(next)
		done()
		if err != nil {
			return s, errors.Join(err, context.Cause(ctx))
		}
		if len(chunk.Data) == 0 {
			if status := chunk.Header.Get("Status"); status != "" && status != "204" {
				return s, fmt.Errorf("the server broke off: %s %s", status, chunk.Header.Get("Description"))
			}
			return s, nil
		}
		if _, err := w.Write(chunk.Data); err != nil {
			return s, err
		}
		if chunk.Reply != "" {
			if err := chunk.Respond(nil); err != nil {
				return s, err
			}
		}
	}
}

// upload makes a stream, which must not exist, from its snapshot in an archive.
func upload(ctx context.Context, b *bus.Bus, archive fs.FS, s Stream) error {
	snapshot, err := archive.Open(s.entry())
	if err != nil {
		return err
	}
	defer snapshot.Close()
	body, err := json.Marshal(map[string]any{"config": s.Config, "state": s.State})
	if err != nil {
		return err
	}
	type acceptance struct {
		Subject string `json:"deliver_subject"`
	}
	accepted, err := request[acceptance](ctx, b, b.Stream(s.Name).Subject("STREAM.RESTORE"), body)
	if err != nil {
		return err
	}
	chunk := make([]byte, min(chunkSize, b.Conn.MaxPayload()))
	for {
		n, err := io.ReadFull(snapshot, chunk)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		// An empty chunk ends the transfer, and its answer is the outcome.
		if _, err := request[struct{}](ctx, b, accepted.Subject, chunk[:n]); err != nil || n == 0 {
			return err
		}
	}
}
