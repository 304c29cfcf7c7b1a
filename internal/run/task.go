package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/baton/internal/cloudevent"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Task is a message from a task subject.
type Task struct {
	ID          string
	State       handoff.State
	Traceparent string
	// Event is the source and id of a CloudEvent whose data does not name its run. Tasks that share it are one.
	Event string
}

// taskID returns the id of a task that brings none, from its sequence in the task stream.
func taskID(seq uint64) string { return fmt.Sprint("t", seq) }

// TaskSequence returns the place in the task stream that an id may have been made from.
func TaskSequence(id string) (seq uint64, ok bool) {
	seq, err := strconv.ParseUint(strings.TrimPrefix(id, "t"), 10, 64)
	return seq, err == nil && seq > 0 && taskID(seq) == id
}

// ParseTask reads plain text, JSON with a task, or a CloudEvent in either mode with one of those as its data.
// With an error it still returns an id and as much text as it found, to record the rejection.
func ParseTask(header cloudevent.Header, body []byte, seq uint64) (Task, error) {
	t := Task{ID: taskID(seq), Traceparent: header.Get("traceparent")}
	text, err := cloudevent.Text(header, body)
	if err != nil {
		return t, err
	}
	if !strings.HasPrefix(text, "{") {
		t.State.Task = text
		return t, nil
	}
	err = t.readJSON([]byte(text), true)
	if err != nil && t.State.Task == "" {
		t.State.Task = text
	}
	if t.ID != taskID(seq) {
		t.Event = ""
	}
	return t, err
}

func (t *Task) readJSON(data []byte, mayBeEvent bool) error {
	var state handoff.State
	fault := state.UnmarshalJSON(data)
	keys := state.Extra
	if fault != nil {
		// The id of a task with a field of the wrong type is still good for its rejection.
		if err := json.Unmarshal(data, &keys); err != nil {
			return fmt.Errorf("broken JSON: %w", err)
		}
	}
	if _, ok := keys.Get("specversion"); ok && mayBeEvent {
		return t.readEvent(data)
	}
	if raw, ok := keys.Get("id"); ok && string(raw) != "null" && string(raw) != `""` {
		id := string(raw)
		_ = json.Unmarshal(raw, &id) // a number stays as it is written
		t.State.Task = state.Task
		if string(raw) == "true" || string(raw) == "false" {
			return errors.New("bad run id: it must be a string or a whole number")
		}
		if err := events.CheckID(id); err != nil {
			return err
		}
		t.ID = id
	}
	state.Extra = handoff.Object{}
	for key, value := range keys.All() {
		if key != "id" && fault == nil {
			state.Extra = state.Extra.With(key, value)
		}
	}
	t.State = state
	return fault
}

func (t *Task) readEvent(data []byte) error {
	var event struct {
		ID          json.RawMessage `json:"id"`
		Source      json.RawMessage `json:"source"`
		Data        json.RawMessage `json:"data"`
		Encoded     []byte          `json:"data_base64"`
		Traceparent string          `json:"traceparent"`
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("broken CloudEvent: %w", err)
	}
	t.Traceparent = cmp.Or(event.Traceparent, t.Traceparent)
	t.Event = cloudevent.Identity(attribute(event.Source), attribute(event.ID))
	text := string(event.Encoded)
	if len(event.Data) > 0 && json.Unmarshal(event.Data, &text) != nil {
		return t.readJSON(event.Data, false)
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		return t.readJSON([]byte(text), false)
	}
	t.State.Task = text
	return nil
}

// attribute returns a string's text. A number, which the specification does not allow but senders use, stays as it is written.
func attribute(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
