// Package hook answers the events that coding assistants send to a command.
//
// Claude Code, Codex and Gemini CLI send them in one form. Baton's plugin for opencode copies it.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/baton/internal/assistant"
	"example.com/baton/internal/pickup"
	"example.com/baton/internal/saved"
	"example.com/baton/internal/transcript"
)

// Event is what an assistant sends.
type Event struct {
	Assistant assistant.Assistant `json:"-"`

	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	// Messages stand for the transcript, of which opencode has no file.
	Messages []json.RawMessage `json:"messages"`

	Source    string          `json:"source"` // of a start
	Tool      string          `json:"tool_name"`
	Input     json.RawMessage `json:"tool_input"`
	LastReply string          `json:"last_assistant_message"`
	Response  string          `json:"prompt_response"` // the same, from Gemini CLI
}

// Parse reads an event.
func Parse(a assistant.Assistant, input []byte) (Event, error) {
	e := Event{Assistant: a}
	if err := json.Unmarshal(bytes.TrimPrefix(input, []byte("\ufeff")), &e); err != nil {
		return e, fmt.Errorf("read the hook's JSON from standard input: %w", err)
	}
	return e, nil
}

// Starts reports whether a session starts, or goes on after a compaction.
func (e Event) Starts() bool { return e.Name == "SessionStart" && !e.aside() }

// Saves reports whether there may be new work to save.
func (e Event) Saves() bool {
	ends := []string{"Stop", "StopFailure", "AfterAgent", "SessionEnd", "PreCompact", "PreCompress"}
	return slices.Contains(ends, e.Name) && (e.Transcript != "" || len(e.Messages) > 0)
}

// aside reports whether the event is of a thread that Codex runs for itself, such as the one that makes a title.
func (e Event) aside() bool { return e.Assistant.Name == assistant.Codex && e.Transcript == "" }

// Read returns the session so far.
func (e Event) Read() (s transcript.Session, err error) {
	if e.Transcript != "" {
		s, err = transcript.ReadFile(e.Assistant, e.Transcript)
	} else {
		var lines bytes.Buffer
		for _, message := range e.Messages {
			_ = json.Compact(&lines, message) // it was parsed once
			lines.WriteByte('\n')
		}
		s, err = transcript.Read(e.Assistant, &lines)
	}
	s.Dir, s.ID = cmp.Or(s.Dir, e.Dir), cmp.Or(s.ID, e.Session)
	// The event can be ahead of the file.
	if e.Name == "StopFailure" {
		s.EndWith(transcript.Failure, e.LastReply)
	} else {
		s.EndWith(transcript.Reply, cmp.Or(e.LastReply, e.Response))
	}
	return s, err
}

// Start returns what to print for a session that starts. It is empty if nothing is saved.
func (e Event) Start(ctx context.Context, desk pickup.Desk) ([]byte, error) {
	entry, err := desk.Saved(ctx)
	if errors.Is(err, saved.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var text string
	if e.Source == "compact" {
		text = desk.Reminder(ctx, entry)
	} else {
		text = desk.Opening(ctx, entry, e.Source == "clear")
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err = enc.Encode(map[string]map[string]string{"hookSpecificOutput": {"hookEventName": e.Name, "additionalContext": text}})
	return out.Bytes(), err
}
