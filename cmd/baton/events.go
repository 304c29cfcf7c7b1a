package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

func eventsCommand(bus *cli.Bus) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "events RUN",
		Short:   "Print a run's log, one CloudEvent a line",
		Example: `  baton events r1 | jq 'select(.type == "baton.tool.finished").data'`,
		Args:    cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			s, err := c.Status(cmd.Context(), args[0])
			if err != nil || unadmitted(s) {
				return err
			}
			var failedWrite error
			err = c.EachEvent(cmd.Context(), s.ID, func(e baton.Event) bool {
				failedWrite = printEvent(cmd.OutOrStdout(), e)
				return failedWrite == nil
			})
			return cmp.Or(err, failedWrite)
		}),
	}
	cmd.Flags().Bool("json", true, "the output is always JSON")
	return cmd
}

func printEvent(w io.Writer, e baton.Event) error {
	line, err := e.MarshalJSON()
	if err == nil {
		_, err = term.Cleaner(w).Write(append(line, '\n'))
	}
	return err
}
