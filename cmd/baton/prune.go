package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
)

func pruneCommand(bus *cli.Bus) *cobra.Command {
	var o baton.Prune
	var age string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove runs that ended long ago, with their files and shared state",
		Long: `Remove the runs that ended at least AGE ago, with their payloads, files and shared state.
An open run is never removed. A pruned run's id stays taken for at least seven days.`,
		Example: "  baton prune --older-than 720h\n  baton prune --older-than 30d --dry-run",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			o.OlderThan, err = parsePruneAge(age)
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			pruned, err := c.Prune(cmd.Context(), o)
			if err != nil {
				return fmt.Errorf("%w (after %s)", err, progress.Count(len(pruned.Runs), "run"))
			}
			out, verb := cmd.OutOrStdout(), "Pruned"
			if asJSON {
				return cli.PrintJSON(out, pruned)
			}
			if o.DryRun {
				verb = "Would prune"
			}
			for _, id := range pruned.Runs {
				term.Printf(out, "%s\n", id)
			}
			term.Printf(out, "%s %s, %s and %s.\n", verb,
				progress.Count(len(pruned.Runs), "run"), progress.Count(pruned.Objects, "stored object"), progress.Count(pruned.Tombstones, "old tombstone"))
			return nil
		}),
	}
	cmd.Flags().StringVar(&age, "older-than", "", "how long ago a run must have ended: an `AGE` such as 720h or 30d")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "only say what would be removed")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print what was removed as JSON")
	return cmd
}

func parsePruneAge(text string) (time.Duration, error) {
	if text == "" {
		return 0, errors.New("say which runs to remove, as in: baton prune --older-than 720h")
	}
	return cli.ParseAge("--older-than", text)
}
