package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

func forkCommand(bus *cli.Bus) *cobra.Command {
	var (
		fork   baton.Fork
		from   string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "fork RUN --hop N",
		Short: "Start a new run from one of a run's handoffs, and print its id",
		Example: `  baton fork r1 --hop 2
  baton show r1 --hop 2 > edited.md    # and edit it
  baton fork r1 --hop 2 --id r1-again --from edited.md`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			if from != "" {
				edited, err := cli.ReadState(cmd, from, sorter(cmd))
				if err != nil {
					return err
				}
				fork.State = &edited
			}
			id, err := c.Fork(cmd.Context(), args[0], fork)
			if err != nil {
				return err
			}
			if origin, err := c.Status(cmd.Context(), args[0]); err == nil && origin.Workspace != "" {
				term.Printf(cmd.ErrOrStderr(), "%s worked in %s, which is not rolled back. The fork works in the --workspace of whoever serves it.\n", origin.ID, origin.Workspace)
			}
			return reportAct(cmd, c, id, id, asJSON)
		}),
	}
	f := cmd.Flags()
	f.IntVar(&fork.Hop, "hop", 0, "start from the `N`th handoff; the task's own is the first")
	f.StringVar(&fork.ID, "id", "", "the new run's `ID` (default a new one)")
	f.StringVar(&from, "from", "", "replace that handoff's state with `DOC`, or - for standard input")
	f.BoolVar(&asJSON, "json", false, "print the new run's status as JSON")
	bindSorting(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("hop"))
	return cmd
}
