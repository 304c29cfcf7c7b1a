package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
)

func stateCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "state RUN",
		Short:   "Print the state that a run's branches share",
		Example: "  baton state r1 --json | jq .done",
		Args:    cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			entries, err := c.SharedState(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			var values handoff.Object
			var rows [][]string
			for _, e := range entries {
				values = values.With(e.Key, e.Value)
				rows = append(rows, []string{e.Key, strconv.FormatUint(e.Revision, 10), string(e.Value)})
			}
			switch {
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), values)
			case len(rows) == 0:
				term.Printf(cmd.ErrOrStderr(), "Run %s has no shared state.\n", args[0])
			default:
				term.Table(cmd.OutOrStdout(), []string{"KEY", "REVISION", "VALUE"}, rows)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object of keys and values")
	return cmd
}
