package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
)

func approveCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "approve RUN [CALL]",
		Short: "Let a gated call run",
		Long:  "Let a gated call run: the one named, or else the one that would run first.\nbaton status RUN shows the calls that wait.",
		Example: `  baton status --status waiting
  baton approve r1`,
		Args: cobra.RangeArgs(1, 2),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			call, err := c.Approve(cmd.Context(), args[0], namedCall(args))
			if err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], "Approved "+call.ID+": "+progress.Call(call), asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

func denyCommand(bus *cli.Bus) *cobra.Command {
	var (
		reason string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "deny RUN [CALL]",
		Short:   "Refuse a gated call, and tell the model why",
		Example: `  baton deny r1 --reason "Use the staging database"`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			call, err := c.Deny(cmd.Context(), args[0], namedCall(args), reason)
			if err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], "Denied "+call.ID+": "+progress.Call(call), asJSON)
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` for the model")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

func namedCall(args []string) string {
	if len(args) < 2 {
		return ""
	}
	return args[1]
}
