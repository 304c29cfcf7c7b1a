package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// unadmitted reports whether a task is stored, but is no run yet.
func unadmitted(s baton.Status) bool {
	return s.Status == events.Queued && s.Agent == "" && s.WaitingFor != ""
}

// sayIfUnserved tells the person what to start, if nothing that is up will carry a run on.
// It is advice, so it stays silent when the bus does not tell.
func sayIfUnserved(cmd *cobra.Command, c *baton.Client, s baton.Status) {
	if unadmitted(s) {
		term.Printf(cmd.ErrOrStderr(), "%s is stored, and waits for a coordinator, which rejects it unless it knows the team %s.\n"+
			"Start one with the team's file: coordinatord --config FILE\n", s.ID, s.Team)
		return
	}
	if run.IsStranded(s) {
		term.Printf(cmd.ErrOrStderr(), "%s waits for %s.\n", s.ID, s.WaitingFor)
		return
	}
	if s.Status.Ended() || s.State.Task == "" {
		return
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	up, err := c.Agents(ctx)
	inBranches := slices.ContainsFunc(s.Branches, func(b events.BranchStatus) bool { return !b.Status.Ended() })
	serves := func(p kvstate.Presence) bool { return p.Team == s.Team && (inBranches || p.Agent == s.Agent) }
	if err != nil || slices.ContainsFunc(up, serves) {
		return
	}
	who := s.Agent + " of team " + s.Team
	if inBranches {
		who = "team " + s.Team
	}
	term.Printf(cmd.ErrOrStderr(), "No worker has announced itself for %s. Start agentd, or with the team's file at hand: %s\n", who, cli.Hint(cmd, "run", "--id", s.ID))
}

// reportAct prints what a command has done to a run, or with asJSON the run's status after it.
func reportAct(cmd *cobra.Command, c *baton.Client, id, done string, asJSON bool) error {
	s, err := c.Status(cmd.Context(), id)
	if err != nil {
		return err
	}
	defer sayIfUnserved(cmd, c, s)
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), s)
	}
	term.Printf(cmd.OutOrStdout(), "%s\n", term.Line(done))
	return nil
}
