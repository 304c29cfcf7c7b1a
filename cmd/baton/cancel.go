package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

func cancelCommand(bus *cli.Bus) *cobra.Command {
	open := []events.Stage{events.Queued, events.Running, events.Waiting}
	runs := manyRuns{do: (*baton.Client).Cancel, done: "cancelled", suits: open, usual: open}
	cmd := &cobra.Command{
		Use:   "cancel [RUN...]",
		Short: "End runs, and cut off their calls on every branch",
		Example: `  baton cancel r1 r2
  baton cancel --status waiting --team coding --dry-run`,
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, ids []string) error {
			if !runs.isOne(ids) {
				return runs.run(cmd, c, ids)
			}
			s, err := c.Cancel(cmd.Context(), ids[0])
			switch {
			case err != nil:
				return err
			case runs.asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), s)
			}
			term.Printf(cmd.OutOrStdout(), "%s is cancelled. To go on after all: baton retry %[1]s\n", s.ID)
			return nil
		}),
	}
	runs.bind(cmd, bus)
	return cmd
}
