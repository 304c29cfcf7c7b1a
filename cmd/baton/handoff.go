package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/internal/run"
)

func handoffCommand(bus *cli.Bus) *cobra.Command {
	var (
		request baton.HandoffRequest
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "handoff RUN",
		Short: "Make the agent at work hand off after its present step",
		Long: `Make the agent at work hand off after its present step.
If the team no longer has that agent, --to moves the run at once, and needs no worker.`,
		Example: `  baton handoff r1
  baton handoff r1 --to reviewer`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			before, err := c.Status(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := c.RequestHandoff(cmd.Context(), args[0], request); err != nil {
				return err
			}
			done := args[0] + " hands off after its present step."
			if run.IsStranded(before) && request.To != "" {
				done = args[0] + " goes on with " + request.To + "."
			}
			return reportAct(cmd, c, args[0], done, asJSON)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&request.To, "to", "", "the `AGENT` that goes on (default the same one, with a fresh context)")
	f.StringVar(&request.Branch, "branch", "", "the `ID` of a parallel branch (default main)")
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}
