package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/pkg/events"
)

func retryCommand(bus *cli.Bus) *cobra.Command {
	runs := manyRuns{
		do: (*baton.Client).Retry, done: "open again",
		suits: []events.Stage{events.Failed, events.Cancelled, events.Completed}, usual: []events.Stage{events.Failed},
	}
	cmd := &cobra.Command{
		Use:   "retry [RUN...]",
		Short: "Redo what failed in runs, and carry them on with fresh limits",
		Example: `  baton retry r1 && baton watch r1
  baton retry --status failed --team coding --since 2h`,
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, ids []string) error {
			if !runs.isOne(ids) {
				return runs.run(cmd, c, ids)
			}
			if _, err := c.Retry(cmd.Context(), ids[0]); err != nil {
				return err
			}
			return reportAct(cmd, c, ids[0], ids[0]+" is open again.", runs.asJSON)
		}),
	}
	runs.bind(cmd, bus)
	return cmd
}
