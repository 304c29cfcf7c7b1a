package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
)

func backupCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write every run, task and payload to one file, while work goes on",
		Long: `Write one file with all that the bus needs to go on: the log, waiting tasks, payloads,
travelling files, teams and what agents remember. Shared workspaces are not part of it.
FILE is replaced only once the new backup is whole, and only its owner can read it.`,
		Example: "  baton backup monday.baton",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			if bus.Absent() { // an empty backup could replace a good one
				return errors.New("there is no data directory to back up: name one with --data, or a bus with --nats")
			}
			return nil
		},
		RunE: bus.With(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			b, err := c.Backup(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), b)
			}
			term.Printf(cmd.OutOrStdout(), "Wrote %s to %s.\n", backupContents(b), args[0])
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "describe the backup as JSON")
	return cmd
}

func backupContents(b baton.Backup) string {
	return progress.Count(int(b.Events), "event") + " and " + progress.Count(int(b.Tasks), "waiting task")
}
