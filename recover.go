package baton

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

// LastHandoff is the stored handoff from which work in a workspace should go on, and what else it could go on from.
type LastHandoff struct {
	// State is nil if nothing is stored. That of a failed run has the failure among its errors.
	State *State
	// Source names the run or the saved handoff, in words.
	Source  string
	Updated time.Time

	// Run is the workspace's latest run, unless that completed and a handoff was saved since.
	Run *Status
	// Older lists the other saved handoffs, the newest first, without their states.
	Older []Saved
	// NewerFile is the path of the workspace's HANDOFF.md, if that was changed after Updated.
	NewerFile string
	// SavedAbove is the root of the Git repository, if handoffs are saved there and nothing is stored for the workspace.
	SavedAbove string
}

// LastHandoff returns the newer of the last run in a workspace and the last handoff that was saved there.
// The default for dir is the current folder.
func (c *Client) LastHandoff(ctx context.Context, dir string) (LastHandoff, error) {
	if dir == "" {
		dir = "." // a filter without a workspace would match every run
	}
	runs, err := c.Runs(ctx, Filter{Workspace: dir, Limit: 1})
	if err != nil {
		return LastHandoff{}, err
	}
	saved, err := c.ListSaved(ctx, dir)
	if err != nil {
		return LastHandoff{}, err
	}
	var last LastHandoff
	switch {
	case len(saved) > 0 && (len(runs) == 0 || saved[0].Updated.After(runs[0].Updated)):
		s, err := c.Saved(ctx, dir, saved[0].Name)
		if err != nil {
			return LastHandoff{}, err
		}
		last = LastHandoff{State: &s.State, Source: fmt.Sprintf("saved handoff %q", s.Name), Updated: s.Updated, Older: saved[1:]}
		if len(runs) > 0 && runs[0].Status != events.Completed {
			last.Run = &runs[0]
		}
	case len(runs) > 0:
		s, err := c.Status(ctx, runs[0].ID)
		if err != nil {
			return LastHandoff{}, err
		}
		if s.Status == events.Failed { // or the next run would walk into the same end
			s.State.Errors = append(s.State.Errors, fmt.Sprintf("Run %s failed: %s", s.ID, s.Error))
		}
		last = LastHandoff{State: &s.State, Source: "run " + s.ID, Updated: s.Updated, Run: &runs[0], Older: saved}
	default:
		return LastHandoff{SavedAbove: c.savedAbove(ctx, dir)}, nil
	}
	file := filepath.Join(dir, workspace.HandoffFile)
	if info, err := os.Stat(file); err == nil && info.ModTime().After(last.Updated) {
		last.NewerFile = file
	}
	return last, nil
}

// savedAbove returns the Git root if handoffs are saved there. It is the workspace of assistants, wherever they start.
func (c *Client) savedAbove(ctx context.Context, dir string) string {
	root, ok := workspace.GitRoot(dir)
	if !ok {
		return ""
	}
	if saved, _ := c.ListSaved(ctx, root); len(saved) == 0 { // only for a hint
		return ""
	}
	return root
}
