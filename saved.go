package baton

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/handoff"
)

// ErrNotSaved means that the workspace has no saved handoff of that name.
var ErrNotSaved = saved.ErrNotFound

const maxSavedName = 256

// Saved is a handoff that is kept under a name, outside any run. Names belong to a workspace.
type Saved struct {
	Workspace string `json:"workspace"`
	Name      string `json:"name"`
	// Title is the start of the task.
	Title   string    `json:"title"`
	By      string    `json:"by"`
	Updated time.Time `json:"updated"`
	// State is left out of lists.
	State State `json:"state,omitzero"`
}

// Save is one addition to a saved handoff.
type Save struct {
	// Workspace is the folder that the work is in. The default is the current one.
	Workspace string
	// Name is any text of up to 256 bytes. The default is the workspace's Git branch, else "default".
	Name string
	// By says who saves.
	By string
	// Task is taken the first time that it is given, and never changes.
	Task string
	// Fresh drops what is saved under the name, task included.
	Fresh  bool
	Update Update
}

// Save merges an update into a saved handoff, records the workspace's evidence, and
// returns the result. Saves that meet are applied one after the other, so none is lost.
// If the state would pass [handoff.MaxSize], it returns [ErrTooLarge] and changes nothing.
func (c *Client) Save(ctx context.Context, s Save) (Saved, error) {
	dir, name, err := c.savedPlace(s.Workspace, s.Name)
	if err != nil {
		return Saved{}, err
	}
	if s, err = c.redacted(s); err != nil {
		return Saved{}, err
	}
	e, err := c.savedStore().Change(ctx, dir, name, s.Fresh, func(state State) (State, error) {
		state, err := s.applyTo(state, name, time.Now())
		state.Evidence = workspace.Observe(dir, state)
		return state, err
	})
	return Saved(e), err
}

func (s Save) applyTo(state State, name string, now time.Time) (State, error) {
	by := cmp.Or(strings.TrimSpace(s.By), "assistant")
	state, err := state.Merge(s.Update, by, 0)
	// A note may come before anybody has said what the task is.
	if standIn := "Carry on the work on " + name; state.Task == "" || state.Task == standIn {
		state.Task = cmp.Or(strings.TrimSpace(s.Task), standIn)
	}
	state.From, state.To = by, cmp.Or(strings.TrimSpace(s.Update.To), state.To, "next-assistant")
	state.Date = now.UTC().Format(time.RFC3339)
	return state, err
}

// redacted returns s without the bus's secrets. This comes before the merge, which drops repeats.
func (c *Client) redacted(s Save) (clean Save, err error) {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(s); err != nil {
		return s, err
	}
	err = json.Unmarshal([]byte(c.control.Journal.Redact(text.String())), &clean)
	return clean, err
}

// Saved returns the handoff that a workspace has under a name, or [ErrNotSaved].
// Both have the defaults of [Save].
func (c *Client) Saved(ctx context.Context, workspace, name string) (Saved, error) {
	dir, name, err := c.savedPlace(workspace, name)
	if err != nil {
		return Saved{}, err
	}
	e, err := c.savedStore().Get(ctx, dir, name)
	return Saved(e), err
}

// ListSaved returns the saved handoffs of a workspace, or of all for "", the latest first.
func (c *Client) ListSaved(ctx context.Context, workspace string) (list []Saved, err error) {
	if workspace != "" {
		if workspace, err = realFolder(workspace); err != nil {
			return nil, err
		}
	}
	entries, err := c.savedStore().List(ctx, workspace)
	for _, e := range entries {
		list = append(list, Saved(e))
	}
	slices.SortFunc(list, func(a, b Saved) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Name, b.Name)) })
	return list, err
}

func (c *Client) savedStore() saved.Store { return saved.New(c.control.Bus, c.control.Journal) }

// savedPlace fills in the defaults of a workspace and a name.
func (c *Client) savedPlace(folder, name string) (string, string, error) {
	dir, err := realFolder(folder)
	if err != nil {
		return "", "", fmt.Errorf("workspace: %w", err)
	}
	name = strings.TrimSpace(c.control.Journal.Redact(name))
	if len(name) > maxSavedName {
		return "", "", fmt.Errorf("a name has at most %d bytes, and the one that starts %.40q has %d", maxSavedName, name, len(name))
	}
	return dir, cmp.Or(name, workspace.Observe(dir, handoff.State{}).Branch, "default"), nil
}
