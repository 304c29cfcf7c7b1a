package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

// stored is the last handoff that the bus has for a workspace.
type stored struct {
	state   *baton.State // nil if there is none
	source  string
	updated time.Time
	remarks []string // what was passed over, and better ways to go on
}

// latestStored returns the newer of the last run in dir and the last handoff that an assistant saved there.
func latestStored(cmd *cobra.Command, bus *cli.Bus, dir string) (last stored, err error) {
	c, err := bus.Connect(cmd)
	if err != nil {
		return last, err
	}
	defer c.Close()
	runs, err := c.Runs(cmd.Context(), baton.Filter{Workspace: dir, Limit: 1})
	if err != nil {
		return last, err
	}
	saved, err := c.ListSaved(cmd.Context(), dir)
	if err != nil {
		return last, err
	}
	switch {
	case len(saved) > 0 && (len(runs) == 0 || saved[0].Updated.After(runs[0].Updated)):
		s, err := c.Saved(cmd.Context(), dir, saved[0].Name)
		if err != nil {
			return last, err
		}
		last, saved = stored{state: &s.State, source: fmt.Sprintf("saved handoff %q", s.Name), updated: s.Updated}, saved[1:]
	case len(runs) > 0:
		s, err := c.Status(cmd.Context(), runs[0].ID)
		if err != nil {
			return last, err
		}
		if s.Status == events.Failed { // or the next run would walk into the same end
			s.State.Errors = append(s.State.Errors, fmt.Sprintf("Run %s failed: %s", s.ID, s.Error))
		}
		last = stored{state: &s.State, source: "run " + s.ID, updated: s.Updated}
	default:
		last.remarks = savedAbove(cmd, c, dir)
		return last, nil
	}
	if len(runs) > 0 && (runs[0].Status != events.Completed || last.source == "run "+runs[0].ID) {
		last.remarks = append(last.remarks, aboutRun(cmd, runs[0]))
	}
	again := cli.Hint(cmd, "recover") + cli.Given(cmd, "workspace")
	for _, s := range saved[:min(len(saved), 3)] {
		last.remarks = append(last.remarks, fmt.Sprintf("To start from an older saved handoff: %s | %s --from -",
			cli.Hint(cmd, "show", s.Name, "--json", "--workspace", dir), again))
	}
	file := filepath.Join(dir, workspace.HandoffFile)
	if info, err := os.Stat(file); err == nil && info.ModTime().After(last.updated) {
		last.remarks = append(last.remarks, fmt.Sprintf("%s is newer. To start from that: %s --from %s", workspace.HandoffFile, again, shellWord(file)))
	}
	return last, nil
}

// savedAbove points to what assistants saved at the Git root, which is their workspace wherever they start.
func savedAbove(cmd *cobra.Command, c *baton.Client, dir string) []string {
	root, ok := workspace.GitRoot(dir)
	if !ok {
		return nil
	}
	if saved, _ := c.ListSaved(cmd.Context(), root); len(saved) == 0 { // only for a hint
		return nil
	}
	return []string{"A handoff is saved for the whole repository: " + cli.Hint(cmd, "recover", "--workspace", root)}
}

// aboutRun points to the way that repeats no work, where there is one.
func aboutRun(cmd *cobra.Command, s baton.Status) string {
	switch {
	case s.Status == events.Completed:
		return fmt.Sprintf("Run %s completed, so there may be nothing left to do", s.ID)
	case s.Status.Ended():
		return fmt.Sprintf("Run %s can also go on from its last event: %s", s.ID, cli.Hint(cmd, "retry", s.ID))
	}
	return fmt.Sprintf("Run %s is still open, and a new run would not end it. To carry it on instead: %s", s.ID, cli.Hint(cmd, "run", "--id", s.ID))
}
