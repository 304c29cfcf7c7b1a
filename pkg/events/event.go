// Package events is the vocabulary of a run's log: the CloudEvents, their
// payloads and the subjects they travel on.
//
// A run is a set of branches, and a branch is a chain of events. [Handoff] and
// [Fanout] carry everything needed to go on, so a reader never has to look
// further back than the latest of them. The events between two of them are one
// agent's turn. docs/protocol.md says who may write which event, and when.
package events

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-json-experiment/json"
)

// Event is one entry of a run's log. Its JSON form is a structured CloudEvent.
type Event struct {
	Address
	ID          string
	Time        time.Time
	Agent       string // whose work the event is about
	Traceparent string
	// Priority is the run's, on an event that gives an agent work.
	Priority Priority
	// TeamVersion is that of the team as the writer had it, on the event with which a worker takes a turn.
	TeamVersion string
	Data        Data
	// DataRef names the object that holds the payload, when it is too large
	// for the bus. Data is then absent from the wire, or only a digest.
	DataRef string
	// Seq is the event's place in the stream, known once it is stored.
	Seq uint64
}

// Type returns the CloudEvents type, such as "baton.handoff".
func (e Event) Type() string { return e.Data.Type() }

// envelope is an event as it is written. The SDK, which reads it, would copy the payload twice more.
type envelope struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject"`
	ContentType string    `json:"datacontenttype"`
	Time        time.Time `json:"time,omitzero"`
	Data        Data      `json:"data"`

	Agent       string   `json:"agent"`
	Format      int      `json:"batonformat"`
	Branch      string   `json:"branch"`
	DataRef     string   `json:"dataref,omitzero"`
	Priority    Priority `json:"priority,omitzero"`
	Run         string   `json:"run"`
	Sequence    uint64   `json:"sequence,omitzero,string"`
	TeamVersion string   `json:"teamversion,omitzero"`
	Traceparent string   `json:"traceparent,omitzero"`
}

// MarshalJSON writes e as a CloudEvent on one line.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Data == nil {
		return nil, errors.New("the event has no data")
	}
	data, err := json.Marshal(&envelope{
		SpecVersion: event.CloudEventsVersionV1, ID: e.ID, Source: "/baton/" + url.PathEscape(e.Team), Type: e.Type(), Subject: e.Subject(),
		ContentType: event.ApplicationJSON, Time: e.Time.UTC(), Data: e.inline(),
		Agent: e.Agent, Format: formatOf(e.Data), Branch: e.Branch, DataRef: e.DataRef, Priority: e.Priority, Run: e.Run,
		Sequence: e.Seq, TeamVersion: e.TeamVersion, Traceparent: e.Traceparent,
	}, lenient)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", e.Type(), err)
	}
	return data, nil
}

// inline returns what the event itself holds of its payload.
func (e Event) inline() Data {
	if e.DataRef == "" {
		return e.Data
	}
	if ended, ok := e.Data.(RunEnded); ok { // subscribers of Done still learn how the run ended
		return RunEnded(Status(ended).Brief())
	}
	return Unknown{Name: e.Type(), Raw: []byte("{}")}
}

// UnmarshalJSON reads a CloudEvent. An event of a later format gives
// [ErrNewerFormat], and one of a type that this release lacks gives [Unknown] data.
func (e *Event) UnmarshalJSON(b []byte) error {
	var ce event.Event
	if err := ce.UnmarshalJSON(b); err != nil {
		return fmt.Errorf("not a CloudEvent: %w", err)
	}
	if ce.Context == nil || ce.ID() == "" || ce.Type() == "" {
		return errors.New("not a CloudEvent: it needs a specversion, an id and a type")
	}
	extensions := ce.Extensions()
	text := func(name string) string {
		switch v := extensions[name].(type) {
		case nil:
			return ""
		case string:
			return v
		default:
			return fmt.Sprint(v)
		}
	}
	if format, _ := strconv.Atoi(text("batonformat")); format > NewestFormat {
		return fmt.Errorf("an event of format %d was %w", format, ErrNewerFormat)
	}
	*e = Event{ID: ce.ID(), Time: ce.Time(), Agent: text("agent"), Traceparent: text("traceparent"), DataRef: text("dataref")}
	e.Address, _ = ParseSubject(ce.Subject())
	e.Run, e.Branch, e.Priority = text("run"), text("branch"), Priority(text("priority"))
	e.TeamVersion = text("teamversion")
	e.Seq, _ = strconv.ParseUint(text("sequence"), 10, 64)
	if e.DataRef != "" && !isEnding(ce.Type()) {
		e.Data = Unknown{Name: ce.Type()}
		return nil
	}
	var err error
	e.Data, err = DecodeData(ce.Type(), ce.Data())
	return err
}
