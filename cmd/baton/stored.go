package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

func lastHandoff(cmd *cobra.Command, bus *cli.Bus, dir string) (baton.LastHandoff, error) {
	c, err := bus.Connect(cmd)
	if err != nil {
		return baton.LastHandoff{}, err
	}
	defer c.Close()
	return c.LastHandoff(cmd.Context(), dir)
}

// otherWays gives the commands that go on from something other than the last handoff.
func otherWays(cmd *cobra.Command, last baton.LastHandoff, dir string) (remarks []string) {
	if last.SavedAbove != "" {
		remarks = append(remarks, "A handoff is saved for the whole repository: "+cli.Hint(cmd, "recover", "--workspace", last.SavedAbove))
	}
	if last.Run != nil {
		remarks = append(remarks, aboutRun(cmd, *last.Run))
	}
	again := cli.Hint(cmd, "recover") + cli.Given(cmd, "workspace")
	for _, s := range last.Older[:min(len(last.Older), 3)] {
		remarks = append(remarks, fmt.Sprintf("To start from an older saved handoff: %s | %s --from -",
			cli.Hint(cmd, "show", s.Name, "--json", "--workspace", dir), again))
	}
	if last.NewerFile != "" {
		remarks = append(remarks, fmt.Sprintf("%s is newer. To start from that: %s --from %s", workspace.HandoffFile, again, shellWord(last.NewerFile)))
	}
	return remarks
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
