package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

func cancelCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "cancel RUN",
		Short:   "End a run, and cut off its calls on every branch",
		Example: "  baton cancel r1",
		Args:    cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			s, err := c.Cancel(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), s)
			}
			term.Printf(cmd.OutOrStdout(), "%s is cancelled. To go on after all: baton retry %[1]s\n", s.ID)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}
