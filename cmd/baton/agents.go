package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/control"
	"example.com/baton/pkg/kvstate"
)

func agentsCommand(bus *cli.Bus) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "agents",
		Short:   "List the workers that are up, and the agents that they serve",
		Example: "  baton agents",
		Args:    cobra.NoArgs,
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			up, err := c.Agents(cmd.Context())
			if err != nil {
				return err
			}
			defer warnOfVersions(cmd, up)
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), append([]kvstate.Presence{}, up...))
			}
			queues, err := c.Queues(cmd.Context())
			if err != nil {
				return err
			}
			printAgents(cmd, up, queues)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printAgents(cmd *cobra.Command, up []kvstate.Presence, queues []baton.Queue) {
	if len(up) == 0 {
		term.Printf(cmd.ErrOrStderr(), "No worker is up. To start one: agentd --config FILE\n")
		return
	}
	queued := map[[2]string]int{}
	for _, q := range queues {
		queued[[2]string{q.Team, q.Agent}] = q.Waiting
	}
	var rows [][]string
	for _, p := range up {
		rows = append(rows, []string{p.Team, p.Agent, strconv.Itoa(queued[[2]string{p.Team, p.Agent}]),
			fmt.Sprintf("%d/%d", p.Busy, p.Slots), p.Host, strconv.Itoa(p.PID), ago(p.Started), p.Version, cmp.Or(p.TeamVersion, "-")})
	}
	term.Table(cmd.OutOrStdout(), []string{"TEAM", "AGENT", "QUEUED", "BUSY", "HOST", "PID", "STARTED", "VERSION", "TEAM VERSION"}, rows)
	for _, q := range queues {
		if !slices.ContainsFunc(up, func(p kvstate.Presence) bool { return p.Team == q.Team && p.Agent == q.Agent }) {
			term.Printf(cmd.ErrOrStderr(), "No worker has announced itself for %s of team %s.\n", q.Agent, q.Team)
		}
	}
}

func warnOfVersions(cmd *cobra.Command, up []kvstate.Presence) {
	versions := control.TeamVersions(up)
	for _, team := range slices.Sorted(maps.Keys(versions)) {
		if len(versions[team]) > 1 {
			term.Printf(cmd.ErrOrStderr(), "Warning: the workers of team %s disagree, with the versions %s. Give them the same file, and send each SIGHUP.\n",
				team, strings.Join(versions[team], " and "))
		}
	}
}
