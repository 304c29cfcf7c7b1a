// Package jsapi speaks JetStream's API directly, where nats.go will not do: that client
// reads a bucket from any replica, which may lag, and has no calls for snapshots.
// Each request is sent once. Whether to try again is the caller's choice.
package jsapi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// WrongLastSequence is the server's answer to a write whose expectation is not met.
const WrongLastSequence = jetstream.JSErrCodeStreamWrongLastSequence

// Code returns the code of the server's error in err, or 0 if there is none.
func Code(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

// Request sends a message, and returns the server's answer or its error. An empty answer is the zero value.
func Request[Answer any](ctx context.Context, conn *nats.Conn, m *nats.Msg) (Answer, error) {
	var reply struct {
		Error  *jetstream.APIError `json:"error"`
		Answer Answer              `json:",embed"` //nolint:staticcheck // SA5008 does not know this JSON package's embed option
	}
	response, err := conn.RequestMsgWithContext(ctx, m)
	if err != nil {
		if denied := Denial(conn, m.Subject); denied != nil {
			err = denied
		}
		return reply.Answer, err
	}
	if len(response.Data) == 0 {
		return reply.Answer, nil
	}
	if err := json.Unmarshal(response.Data, &reply); err != nil {
		return reply.Answer, fmt.Errorf("the server said %.200q: %w", response.Data, err)
	}
	if reply.Error != nil {
		return reply.Answer, reply.Error
	}
	return reply.Answer, nil
}

// Denial returns the connection's latest error, if that denies it this subject.
// A request that is not permitted gets no other answer, now or later.
func Denial(conn *nats.Conn, subject string) error {
	if err := conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+subject+`"`) {
		return Denied(err)
	}
	return nil
}

// Denied words a violation of the user's permissions.
func Denied(cause error) error { return fmt.Errorf("this NATS user may not do that: %w", cause) }

// Prefix returns what the API's subjects start with, which differs for another domain or account.
func Prefix(js jetstream.JetStream) string {
	switch o := js.Options(); {
	case o.Domain != "":
		return "$JS." + o.Domain + ".API."
	case o.APIPrefix != "":
		return strings.TrimSuffix(o.APIPrefix, ".") + "."
	}
	return jetstream.DefaultAPIPrefix
}

// Stream is a stream's leader.
type Stream struct {
	JS   jetstream.JetStream
	Name string
}

// Subject returns the subject of an operation on the stream, such as STREAM.INFO.
func (s Stream) Subject(operation string) string { return Prefix(s.JS) + operation + "." + s.Name }

// Call asks for an operation on a stream.
func Call[Answer any](ctx context.Context, s Stream, operation string, request any) (answer Answer, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	return Request[Answer](ctx, s.JS.Conn(), &nats.Msg{Subject: s.Subject(operation), Data: body})
}

// Query picks the message at Seq, the first of a subject from Seq on, or the last of a subject.
type Query struct {
	Seq     uint64 `json:"seq,omitzero"`
	NextFor string `json:"next_by_subj,omitempty"`
	LastFor string `json:"last_by_subj,omitempty"`
}

// BatchQuery asks DIRECT.GET for the messages from a query's on.
type BatchQuery struct {
	Query
	Batch    int `json:"batch"`
	MaxBytes int `json:"max_bytes"`
}

// Message is a stored message.
type Message struct {
	Subject string
	Seq     uint64
	Time    time.Time // by the server's clock
	Header  nats.Header
	Data    []byte
}

// Get returns one message, or nil if there is none.
func (s Stream) Get(ctx context.Context, q Query) (*Message, error) {
	answer, err := Call[struct {
		Message struct {
			Subject string    `json:"subject"`
			Seq     uint64    `json:"seq"`
			Time    time.Time `json:"time"`
			Header  []byte    `json:"hdrs"`
			Data    []byte    `json:"data"`
		} `json:"message"`
	}](ctx, s, "STREAM.MSG.GET", q)
	if Code(err) == jetstream.JSErrCodeMessageNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	stored := answer.Message
	m := &Message{Subject: stored.Subject, Seq: stored.Seq, Time: stored.Time, Data: stored.Data}
	if len(stored.Header) > 0 {
		m.Header, _ = nats.DecodeHeadersMsg(stored.Header) // broken headers count as none
	}
	return m, nil
}

// Info is a stream's state, and the time by the clock that stamps its messages.
type Info struct {
	State jetstream.StreamState `json:"state"`
	Now   time.Time             `json:"ts"`
}

// Info returns the stream's state, with its subjects under filter if that is set.
func (s Stream) Info(ctx context.Context, filter string) (Info, error) {
	return Call[Info](ctx, s, "STREAM.INFO", map[string]string{"subjects_filter": filter})
}

// Purge removes the messages under a filter.
func (s Stream) Purge(ctx context.Context, filter string) error {
	_, err := Call[struct{}](ctx, s, "STREAM.PURGE", jetstream.StreamPurgeRequest{Subject: filter})
	return err
}
