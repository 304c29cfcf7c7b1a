// Package source starts runs for what happens outside Baton: messages on a subject, deliveries of a
// webhook, and ticks of a schedule.
//
// Each is an [Event], of which [Apply] makes an [Order] with no I/O. The order's run id follows from the
// event alone, and the log takes an id once. So any number of coordinators may serve a source, and
// any event may come twice.
package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/run"
	"example.com/baton/internal/source/syntax"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// Event is a message, a delivery or a tick.
type Event struct {
	// Key is the same each time that this very event comes.
	Key     string
	Subject string
	Header  cloudevent.Header
	Body    []byte
}

// Order is the run that an event calls for. With a Fault, that run has failed.
type Order struct {
	ID          string          `json:"id"`
	Task        string          `json:"task"`
	Constraints []string        `json:"constraints,omitempty"`
	Context     handoff.Object  `json:"context,omitzero"`
	Priority    events.Priority `json:"priority,omitempty"`
	Fault       string          `json:"error,omitempty"`
	Traceparent string          `json:"traceparent,omitempty"`
}

// longestOrder is in bytes of JSON, and lets any order be one message.
const longestOrder = 768 << 10

// ErrPassedOver means that an event does not meet its source's conditions.
var ErrPassedOver = errors.New("passed over")

// Apply returns an event's order. Its only error is [ErrPassedOver].
func Apply(teamName string, s team.Source, e Event) (Order, error) {
	in, err := read(e)
	key := e.Key
	if in.attribute("specversion") != "" {
		key = cmp.Or(cloudevent.Identity(in.attribute("source"), in.attribute("id")), key)
	}
	var order Order
	if err == nil {
		if unmet := in.unmet(s.When, ""); unmet != "" {
			return Order{}, fmt.Errorf("%w: %s", ErrPassedOver, unmet)
		}
		order, err = fill(s, in.Input)
	}
	if err != nil {
		// It does not take the id of the template, which a whole event may yet bring.
		order = Order{Task: in.unused(s.Task), Fault: fmt.Sprintf("source %s: %v", s.Name, err)}
	}
	order.ID = runID(teamName, s.Name, cmp.Or(order.ID, key))
	order.Priority = events.Priority(s.Priority)
	order.Traceparent = fmt.Sprintf("%.100s", cmp.Or(in.attribute("traceparent"), e.Header.Get("traceparent")))
	return order, nil
}

// task returns the order as a coordinator admits it. No part of it is read as JSON or as a document again.
func (o Order) task() (run.Task, error) {
	state := run.WithContext(handoff.State{Task: o.Task, Constraints: o.Constraints}, o.Context)
	task := run.Task{ID: o.ID, State: run.WithPriority(state, o.Priority), Traceparent: o.Traceparent}
	if o.Fault != "" {
		return task, errors.New(o.Fault)
	}
	return task, nil
}

// input is an event that has been read.
type input struct {
	syntax.Input
	text string
}

func read(e Event) (input, error) {
	text, err := cloudevent.Text(e.Header, e.Body)
	in := input{syntax.Input{Subject: e.Subject, Header: e.Header.Get}, text}
	if err == nil {
		in.Payload, err = syntax.ParsePayload(cloudevent.Decoded(text))
	}
	return in, err
}

// unused returns the task of a run that failed its templates. It keeps the payload, which may be nowhere else.
func (in input) unused(template string) string {
	const mostCharacters = 64_000 // fit an order, however they are escaped
	if in.text == "" {
		return template
	}
	return template + "\n\nPayload: " + events.Shorten(in.text, mostCharacters)
}

// attribute returns a field of the payload that has a single value, or "".
func (in input) attribute(name string) string {
	if texts := in.Payload.Texts(name); len(texts) == 1 {
		return texts[0]
	}
	return ""
}

// fill renders a source's templates. The order's ID is still what its template gave.
func fill(s team.Source, in syntax.Input) (o Order, err error) {
	filled := func(key, template string) (string, error) {
		text, err := in.Render(template)
		if err != nil {
			return "", fmt.Errorf("%s: %w", key, err)
		}
		return strings.TrimSpace(text), nil
	}
	if o.Task, err = filled("task", s.Task); err != nil {
		return o, err
	}
	if o.ID, err = filled("id", s.ID); err != nil {
		return o, err
	}
	for _, template := range s.Constraints {
		constraint, err := filled("constraints", template)
		if err != nil {
			return o, err
		}
		if constraint != "" {
			o.Constraints = append(o.Constraints, constraint)
		}
	}
	for key, value := range s.Context.All() {
		if value, err = syntax.MapTexts(value, in.Render); err != nil {
			return o, fmt.Errorf("context.%s: %w", key, err)
		}
		o.Context = o.Context.With(key, value)
	}
	switch encoded, _ := json.Marshal(o); { // an order always encodes
	case o.Task == "":
		return o, run.ErrEmptyTask
	case o.ID == "" && s.ID != "":
		return o, fmt.Errorf("id: %s is empty", s.ID)
	case len(encoded) > longestOrder:
		return o, fmt.Errorf("its templates give more than %d KiB of JSON together", longestOrder>>10)
	}
	return o, nil
}
