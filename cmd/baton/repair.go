package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/host"
	"example.com/baton/pkg/events"
)

func repairCommand(flags *cli.Bus) *cobra.Command {
	var accept, asJSON bool
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Check a data directory for damage, or go on with what is left of it",
		Long: `Check every stored message of a data directory that no server has open, and list what is lost.
With --accept-loss, take out only the spoilt messages, and keep a copy of the files as they were.
Open runs are then cancelled, since they may have lost the record of work that was done. Stop every agentd first.`,
		Example: "  baton repair\n  baton repair --accept-loss --data /srv/baton",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o := flags.Options(); o.URL != "" || o.NATSContext != "" || flags.Absent() {
				return errors.New("repair works on the files of a data directory: name one with --data, and no --nats")
			}
			losses, kept, err := host.Repair(flags.DataDir(), accept)
			if err != nil {
				return err
			}
			r := repaired{Losses: append([]string{}, losses...), Kept: kept, Cancelled: []string{}}
			switch {
			case len(losses) == 0:
			case !accept:
				err = cli.Failed(fmt.Errorf("%w: restore a backup into a new directory with baton restore, or run this again with --accept-loss", host.ErrDamaged))
			default:
				if err = flags.With(r.cancelOpenRuns)(cmd, args); err != nil {
					err = fmt.Errorf("the files are mended, but before any agentd starts, run baton replay and cancel the open runs: %w", err)
				}
			}
			if asJSON {
				return cmp.Or(cli.PrintJSON(cmd.OutOrStdout(), r), err)
			}
			r.print(cmd.OutOrStdout())
			return err
		},
	}
	cmd.Flags().BoolVar(&accept, "accept-loss", false, "drop what is spoilt, and cancel the runs that are open")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the losses, and what was done, as JSON")
	return cmd
}

type repaired struct {
	Losses    []string `json:"losses"`
	Kept      string   `json:"kept"`
	Cancelled []string `json:"cancelled"`
}

func (r *repaired) cancelOpenRuns(cmd *cobra.Command, c *baton.Client, _ []string) error {
	if _, err := c.Replay(cmd.Context(), baton.Replay{}); err != nil {
		return err
	}
	runs, err := c.Runs(cmd.Context(), baton.Filter{})
	if err != nil {
		return err
	}
	for _, s := range runs {
		// A run that has lost its first event shows as failed, but has not ended.
		if s.Status == events.Completed || s.Status == events.Cancelled {
			continue
		}
		if _, err := c.Cancel(cmd.Context(), s.ID); errors.Is(err, baton.ErrRefused) {
			continue
		} else if err != nil {
			return err
		}
		r.Cancelled = append(r.Cancelled, s.ID)
	}
	return nil
}

func (r *repaired) print(out io.Writer) {
	if len(r.Losses) == 0 {
		term.Printf(out, "No damage was found.\n")
	}
	for _, loss := range r.Losses {
		term.Printf(out, "%s\n", loss)
	}
	if r.Kept != "" {
		term.Printf(out, "The spoilt messages were taken out. The files as they were are in %s.\n", r.Kept)
	}
	for _, id := range r.Cancelled {
		term.Printf(out, "Cancelled %s, which may have done more than the log shows. Check its work before baton retry %s.\n", id, id)
	}
}
