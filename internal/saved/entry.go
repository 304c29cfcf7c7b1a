package saved

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/handoff"
)

const (
	longestName = 256
	standIn     = "Carry on the work on "
)

// Name returns the name that a caller means: the one given, else the Git branch of the workspace, else "default".
func (s Store) Name(dir, given string) (string, error) {
	name := strings.TrimSpace(s.Redact(given))
	if len(name) > longestName {
		return "", fmt.Errorf("a name has at most %d bytes, and the one that starts %.40q has %d", longestName, name, len(name))
	}
	return cmp.Or(name, workspace.Observe(dir, handoff.State{}).Branch, "default"), nil
}

// Redact takes the bus's secrets out of a text.
func (s Store) Redact(text string) string { return s.journal.Redact(text) }

// SetAside copies an entry to a name that follows from its task and its first session, so that the same work always gets the same one.
func (s Store) SetAside(ctx context.Context, e Entry) error {
	if e.State.Task == "" {
		return nil
	}
	origin := e.State.Date
	if len(e.Sessions) > 0 {
		origin = e.Sessions[0].ID
	}
	sum := sha256.Sum256([]byte(origin + "\n" + e.State.Task))
	_, err := s.Change(ctx, e.Workspace, fmt.Sprintf("%.60s@%x", e.Name, sum[:4]), true, func(Entry) (Entry, error) { return e, nil })
	return err
}

// HasTask reports whether anybody has said what the task is. A note may come before that.
func (e Entry) HasTask() bool { return e.State.Task != "" && e.State.Task != standIn+e.Name }

// Signed returns e as saved now, with the evidence of its workspace. It takes the task if it has none.
func (e Entry) Signed(by, task string, uncommitted workspace.Uncommitted) Entry {
	if !e.HasTask() {
		e.State.Task = cmp.Or(strings.TrimSpace(task), standIn+e.Name)
	}
	e.Updated, e.Uncommitted = time.Now().UTC(), uncommitted
	e.State.From, e.State.To, e.State.Date = by, cmp.Or(e.State.To, "next-assistant"), e.Updated.Format(time.RFC3339)
	e.State.Evidence = workspace.Observe(e.Workspace, e.State)
	return e
}
