package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/kvstate"
)

func locksCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "locks",
		Short:   "List who holds paths, and who waits for them",
		Example: "  baton locks",
		Args:    cobra.NoArgs,
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			holders, waiters, err := c.Locks(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), map[string][]kvstate.Lease{
					"holders": append([]kvstate.Lease{}, holders...), "waiters": append([]kvstate.Lease{}, waiters...),
				})
			case len(holders)+len(waiters) == 0:
				term.Printf(cmd.ErrOrStderr(), "Nobody holds a path.\n")
				return nil
			}
			term.Table(cmd.OutOrStdout(), []string{"STATE", "HOLDER", "AGENT", "EXPIRES", "PATHS", "WORKSPACE"},
				append(leaseRows("holds", holders), leaseRows("waits", waiters)...))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func leaseRows(state string, leases []kvstate.Lease) (rows [][]string) {
	for _, l := range leases {
		rows = append(rows, []string{state, l.Holder, l.Agent, "in " + progress.Duration(time.Until(l.Expires)), strings.Join(l.Patterns, ", "), l.Workspace})
	}
	return rows
}
