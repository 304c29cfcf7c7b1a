// Package journal reads and writes the log.
//
// Every append to a branch expects the branch's last sequence, under one and
// the same filter, so of two writers exactly one wins. The stored expectation
// also links each event to the one before it. Reads follow those links
// backwards, because a forward read with a filter visits every block between
// its matches, and stalls all appends while it does.
package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"
	"golang.org/x/time/rate"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

var (
	// ErrConflict means that somebody else appended to the branch first.
	ErrConflict = errors.New("the branch has moved on")
	// ErrTooLarge means that a handoff's state is over the limit.
	ErrTooLarge = fmt.Errorf("a task or state may have %d MiB at most", handoff.MaxSize>>20)
)

const (
	// inlineLimit is the largest event that is stored in the log itself.
	inlineLimit = 512 << 10
	// envelopeRoom is what a handoff may take on top of its state.
	envelopeRoom = 16 << 10
)

// Journal is the log of one bus.
type Journal struct {
	bus     *bus.Bus
	secrets *secrets
	objects *objects
	batcher *batcher
	eager   *rate.Limiter // the pieces of replies that are sent at once
	heard   Heard
	heads   map[string]uint64
	// Stored gets each event that this process appends. It may be replaced before first use.
	Stored func(events.Event)
}

// New returns the log of a bus. The bus's own credentials are kept out of it.
func New(b *bus.Bus) *Journal {
	j := &Journal{bus: b, secrets: &secrets{}, objects: &objects{bus: b}, batcher: &batcher{bus: b}, eager: newEagerness(), Stored: func(events.Event) {}}
	j.Conceal(b.Secrets()...)
	return j
}

// Append adds e to its branch, whose last event must be at sequence after; 0
// means that it has none. It returns the event as it was stored, or
// [ErrConflict], or [ErrNotFound] if the log no longer has the event at after.
// It keeps trying for as long as the bus is away.
func (j *Journal) Append(ctx context.Context, e events.Event, after uint64) (events.Event, error) {
	e.ID, e.Time, e.Seq, e.DataRef = nuid.Next(), time.Now().UTC(), 0, ""
	body, err := j.encode(ctx, &e)
	if err != nil {
		return e, err
	}
	message := &nats.Msg{Subject: e.Subject(), Data: body, Header: nats.Header{
		"Content-Type":                          {cloudevent.ContentType},
		jetstream.ExpectedLastSubjSeqHeader:     {strconv.FormatUint(after, 10)},
		jetstream.ExpectedLastSubjSeqSubjHeader: {events.BranchFilter(e.Run, e.Branch)},
	}}
	if e.Priority != "" {
		message.Header.Set(priorityHeader, string(e.Priority))
	}
	mayHaveLanded := false
	err = j.bus.Retry(ctx, func(ctx context.Context) (err error) {
		// One refusal fails a whole batch, and appends to the state branch often race.
		if mayHaveLanded || len(body) > batchLimit || e.Branch == events.StateBranch {
			e.Seq, err = publish(ctx, j.bus, message)
		} else {
			e.Seq, err = j.batcher.publish(ctx, message)
		}
		if err == nil {
			return nil
		}
		if api, ok := errors.AsType[*jetstream.APIError](err); ok && api.ErrorCode == jsapi.WrongLastSequence {
			return bus.Final(refusalOf(e, after, api))
		}
		mayHaveLanded = true
		return err
	})
	if errors.Is(err, ErrConflict) && mayHaveLanded {
		e, err = j.ownWrite(ctx, e, after)
	}
	if err == nil {
		j.Stored(e)
	}
	return e, err
}

// refusalOf tells a branch that has moved on from one that ends before the event expected.
// No read brings a fold in step with the latter, so its writer must not try again.
func refusalOf(e events.Event, after uint64, refusal *jetstream.APIError) error {
	var last uint64
	if _, err := fmt.Sscanf(refusal.Description, "wrong last sequence: %d", &last); err == nil && last < after {
		return fmt.Errorf("%w: branch %s of %s no longer has event %d, which was pruned or lost", ErrNotFound, e.Branch, e.Run, after)
	}
	return ErrConflict
}

// ownWrite finds out whether the write that refused a repeated append was its own first attempt.
func (j *Journal) ownWrite(ctx context.Context, e events.Event, after uint64) (events.Event, error) {
	since, err := j.Since(ctx, e.Run, e.Branch, after)
	if err != nil {
		return e, err
	}
	if len(since) == 0 || since[0].ID != e.ID {
		return e, ErrConflict
	}
	return since[0], nil
}

// encode returns the message for e, and makes e what a reader of that message will get.
func (j *Journal) encode(ctx context.Context, e *events.Event) ([]byte, error) {
	body, err := e.MarshalJSON()
	if err != nil {
		return nil, err
	}
	secrets := j.Secrets()
	if len(body) <= inlineLimit && !secrets.In(string(body)) {
		return body, nil
	}
	data, err := events.EncodeData(e.Data)
	if err != nil {
		return nil, err
	}
	if clean := secrets.JSON(data); !bytes.Equal(clean, data) {
		data = clean
		if e.Data, err = events.DecodeData(e.Type(), data); err != nil {
			return nil, fmt.Errorf("remove a secret from an event: %w", err)
		}
	}
	if len(data) <= inlineLimit {
		return e.MarshalJSON()
	}
	if _, ok := e.Data.(events.Handoff); ok && len(data) > handoff.MaxSize+envelopeRoom {
		return nil, ErrTooLarge
	}
	wire := *e
	if wire.DataRef, err = j.putBytes(ctx, e.Run, data); err != nil {
		return nil, err
	}
	return wire.MarshalJSON()
}

// Store keeps a text too long for an event, less any secrets, and returns its name.
func (j *Journal) Store(ctx context.Context, run, text string) (string, error) {
	return j.putBytes(ctx, run, []byte(j.Redact(text)))
}

func (j *Journal) putBytes(ctx context.Context, run string, data []byte) (string, error) {
	name := run + "/" + hashOf(data)
	return name, j.objects.put(ctx, name, bytes.NewReader(data))
}
