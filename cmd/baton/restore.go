package main

import (
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/backup"
)

func restoreCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup",
		Long: `Fill an empty store from a backup. Its open runs go on once their daemons run.
A store that has runs, a damaged file and a newer format are refused before anything changes.`,
		Example: "  baton restore monday.baton --data /srv/baton",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if bus.Absent() { // a bad file must not leave a new data directory behind
				return backup.Check(args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var b baton.Backup
			var replayed baton.Replayed
			err := bus.Filling(cmd, func(c *baton.Client) (err error) {
				b, replayed, err = c.Restore(cmd.Context(), args[0])
				return err
			})
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), struct {
					baton.Backup
					baton.Replayed
				}{b, replayed})
			}
			term.Printf(cmd.OutOrStdout(), "Restored %s, as of %s.\nRuns: %d, of which %d open.\n",
				backupContents(b), b.Created.Local().Format(time.DateTime), replayed.Runs, replayed.Open)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "describe the backup and its runs as JSON")
	return cmd
}
