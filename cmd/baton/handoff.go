package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
)

func handoffCommand(bus *cli.Bus) *cobra.Command {
	var (
		request baton.HandoffRequest
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "handoff RUN",
		Short: "Make the agent at work hand off after its present step",
		Example: `  baton handoff r1
  baton handoff r1 --to reviewer`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			if err := c.RequestHandoff(cmd.Context(), args[0], request); err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], args[0]+" hands off after its present step.", asJSON)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&request.To, "to", "", "the `AGENT` that goes on (default the same one, with a fresh context)")
	f.StringVar(&request.Branch, "branch", "", "the `ID` of a parallel branch (default main)")
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}
