package journal

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/jsapi"
	"example.com/baton/pkg/events"
)

// Message is a stored message of the log, not yet decoded.
type Message = jsapi.Message

// fenceOf returns the sequence that the message was fenced on, if it was fenced properly.
func fenceOf(m *Message, filter string) (uint64, bool) {
	seq, err := strconv.ParseUint(m.Header.Get(jetstream.ExpectedLastSubjSeqHeader), 10, 64)
	return seq, err == nil && seq < m.Seq && m.Header.Get(jetstream.ExpectedLastSubjSeqSubjHeader) == filter
}

// priorityHeader repeats an event's priority, for a worker that reads only the headers of its backlog.
const priorityHeader = "Baton-Priority"

// PriorityOf returns the priority of a message of the log.
func PriorityOf(header nats.Header) events.Priority {
	p, _ := events.ParsePriority(header.Get(priorityHeader)) // an unknown one is normal
	return p
}

// get reads one message of the log, or nil if there is none.
func (j *Journal) get(ctx context.Context, q jsapi.Query) (*Message, error) {
	return j.bus.Get(ctx, bus.LogStream, q)
}

// Ping returns nil if the log's leader answers now.
func (j *Journal) Ping(ctx context.Context) error {
	_, err := j.bus.Stream(bus.LogStream).Get(ctx, jsapi.Query{LastFor: events.Address{Team: "_", To: "_", Run: "_", Branch: "_"}.Subject()})
	return err
}

// decode returns a message's event. One that cannot be read comes back with [events.Malformed] data.
func (j *Journal) decode(ctx context.Context, m *Message) (events.Event, error) {
	address, _ := events.ParseSubject(m.Subject)
	var e events.Event
	fault := e.UnmarshalJSON(m.Data)
	if fault == nil && e.DataRef != "" {
		if !strings.HasPrefix(e.DataRef, address.Run+"/") {
			fault = fmt.Errorf("its payload %.100q belongs to another run", e.DataRef)
		} else if data, err := j.payload(ctx, e.DataRef, m.Time); err == nil {
			e.Data, fault = events.DecodeData(e.Type(), data)
		} else if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrDigestMismatch) {
			fault = err
		} else {
			return e, err
		}
	}
	if errors.Is(fault, events.ErrNewerFormat) {
		return e, fmt.Errorf("run %s: %w", address.Run, fault)
	}
	if fault != nil {
		e = events.Event{ID: fmt.Sprint("malformed-", m.Seq), Data: events.Malformed{Cause: events.Shorten(fault.Error(), 300)}}
	}
	e.Address, e.Seq, e.DataRef = address, m.Seq, ""
	if e.Time.IsZero() {
		e.Time = m.Time
	}
	return e, nil
}

// payload fetches an event's data from the object store.
func (j *Journal) payload(ctx context.Context, name string, stored time.Time) (data []byte, err error) {
	err = j.RetryIfStale(ctx, stored, func() (err error) {
		data, err = j.Fetch(ctx, name)
		return err
	})
	return data, err
}

// Delivered returns the message that a consumer of the log delivered, and how often it has.
func Delivered(m jetstream.Msg) (*Message, uint64, error) {
	meta, err := m.Metadata()
	if err != nil {
		return nil, 0, err
	}
	return &Message{Subject: m.Subject(), Seq: meta.Sequence.Stream, Time: meta.Timestamp, Header: m.Headers(), Data: m.Data()}, meta.NumDelivered, nil
}

// Decode returns the event of a message that was [Delivered].
func (j *Journal) Decode(ctx context.Context, m *Message) (events.Event, error) {
	return j.decode(ctx, m)
}

// noticed returns the message that the server repeated after storing it.
func noticed(m *nats.Msg) *Message {
	// The server's own headers come last.
	last := func(name string) string {
		if values := m.Header.Values(name); len(values) > 0 {
			return values[len(values)-1]
		}
		return ""
	}
	seq, _ := strconv.ParseUint(last(jetstream.SequenceHeader), 10, 64)
	at, _ := time.Parse(time.RFC3339Nano, last(jetstream.TimeStampHeaer))
	return &Message{Subject: last(jetstream.SubjectHeader), Seq: seq, Time: at, Header: m.Header, Data: m.Data}
}
