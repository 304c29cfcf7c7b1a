package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"example.com/baton/internal/textfile"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Task is a message from a task subject.
type Task struct {
	ID          string
	State       handoff.State
	Traceparent string
}

// taskID returns the id of a task that brings none, from its sequence in the task stream.
func taskID(seq uint64) string { return fmt.Sprint("t", seq) }

// ParseTask reads plain text, JSON with a task, or a CloudEvent with either as its data.
// With an error it still returns an id and as much text as it found, to record the rejection.
func ParseTask(body []byte, seq uint64) (Task, error) {
	t := Task{ID: taskID(seq)}
	text, err := textfile.Decode(body)
	if err != nil {
		return t, err
	}
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") {
		t.State.Task = text
		return t, nil
	}
	err = t.readJSON([]byte(text), true)
	if err != nil && t.State.Task == "" {
		t.State.Task = text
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
		Data        json.RawMessage `json:"data"`
		Encoded     []byte          `json:"data_base64"`
		Traceparent string          `json:"traceparent"`
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("broken CloudEvent: %w", err)
	}
	t.Traceparent = event.Traceparent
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
