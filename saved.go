package baton

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"example.com/baton/internal/saved"
	"example.com/baton/internal/workspace"
)

// ErrNotSaved means that the workspace has no saved handoff of that name.
var ErrNotSaved = saved.ErrNotFound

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
	// Fresh drops what is saved under the name, task included. Work that came from transcripts is kept under another name.
	Fresh  bool
	Update Update
}

// Save merges an update into a saved handoff, records the workspace's evidence, and
// returns the result. Saves that meet are applied one after the other, so none is lost.
// If the state would pass 8 MiB, it returns [ErrTooLarge] and changes nothing.
func (c *Client) Save(ctx context.Context, s Save) (Saved, error) {
	dir, name, err := c.savedPlace(s.Workspace, s.Name)
	if err != nil {
		return Saved{}, err
	}
	if s, err = c.redacted(s); err != nil {
		return Saved{}, err
	}
	by := cmp.Or(strings.TrimSpace(s.By), "assistant")
	uncommitted := workspace.StampUncommitted(ctx, dir)
	e, err := c.SavedStore().Change(ctx, dir, name, s.Fresh, func(e saved.Entry) (_ saved.Entry, err error) {
		if s.Fresh && len(e.Sessions) > 0 { // those sessions may go on, and nobody chose to drop their work
			old, err := c.SavedStore().Get(ctx, dir, name)
			if err == nil {
				err = c.SavedStore().SetAside(ctx, old)
			}
			if err != nil {
				return e, err
			}
			e.Sessions = nil
		}
		e.State, err = e.State.Merge(s.Update, by, 0)
		e.State.To, e.Open = cmp.Or(strings.TrimSpace(s.Update.To), e.State.To), false
		return e.Signed(by, s.Task, uncommitted), err
	})
	return savedOf(e), err
}

func savedOf(e saved.Entry) Saved {
	return Saved{e.Workspace, e.Name, e.Title, e.By, e.Updated, e.State}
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
	e, err := c.SavedStore().Get(ctx, dir, name)
	return savedOf(e), err
}

// ListSaved returns the saved handoffs of a workspace, or of all for "", the latest first.
func (c *Client) ListSaved(ctx context.Context, workspace string) (list []Saved, err error) {
	if workspace != "" {
		if workspace, err = realFolder(workspace); err != nil {
			return nil, err
		}
	}
	entries, err := c.SavedStore().List(ctx, workspace)
	for _, e := range entries {
		list = append(list, savedOf(e))
	}
	return list, err
}

// SavedStore returns the store behind [Client.Save].
//
// Deprecated: Only Baton's runtime needs this.
func (c *Client) SavedStore() saved.Store { return saved.New(c.control.Bus, c.control.Journal) }

// savedPlace fills in the defaults of a workspace and a name.
func (c *Client) savedPlace(folder, name string) (string, string, error) {
	dir, err := realFolder(folder)
	if err != nil {
		return "", "", fmt.Errorf("workspace: %w", err)
	}
	name, err = c.SavedStore().Name(dir, name)
	return dir, name, err
}
