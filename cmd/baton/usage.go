package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/usage"
)

// usageKeys are what usage can be told apart by, in the order of their columns.
var usageKeys = []string{"day", "team", "agent", "model"}

func usageField(u *baton.Usage, key string) *string {
	return map[string]*string{"day": &u.Day, "team": &u.Team, "agent": &u.Agent, "model": &u.Model}[key]
}

func usageCommand(bus *cli.Bus) *cobra.Command {
	var (
		by          []string
		since, team string
		from        time.Time
		asJSON      bool
	)
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Add up model calls, tokens and cost, those of pruned runs included",
		Long: `Add up model calls, tokens and cost, those of pruned runs included.
Usage is kept by the day, in UTC, so --since counts all of the day that it reaches back to.`,
		Example: "  baton usage --by model --since 7d\n  baton usage --by day,agent --team coding --since 2026-03-01",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if by, err = parseUsageKeys(by); err != nil {
				return err
			}
			from, err = cli.ParseSince(since)
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			rows, err := c.Usage(cmd.Context(), from)
			if err != nil {
				return err
			}
			isOther := func(name string) bool { return team != "" && !strings.EqualFold(name, team) }
			rows = groupUsage(slices.DeleteFunc(rows, func(u baton.Usage) bool { return isOther(u.Team) }), by)
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), rows)
			}
			printUsage(cmd, rows, by)
			budgets, err := c.Budgets(cmd.Context())
			for _, b := range budgets {
				if !isOther(b.Team) {
					term.Printf(cmd.ErrOrStderr(), "Today, team %s has spent %.4f of its max_cost_per_day of %v.\n", b.Team, b.Spent, b.Limit)
				}
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.StringSliceVar(&by, "by", []string{"team"}, "give a row to each `KEY`: team, agent, model or day; several may be joined by commas")
	f.StringVar(&since, "since", "", "count from `WHEN`: an age such as 7d, or a date (default all)")
	f.StringVar(&team, "team", "", "count only the team `NAME`")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	cli.Choices(cmd, "by", usageKeys...)
	return cmd
}

// parseUsageKeys returns the keys in the order of their columns. An agent comes with its team, since teams may use the same names.
func parseUsageKeys(given []string) ([]string, error) {
	wanted := map[string]bool{}
	for _, key := range given {
		key = strings.ToLower(strings.TrimSpace(key))
		if !slices.Contains(usageKeys, key) {
			return nil, fmt.Errorf("--by is team, agent, model or day, not %q", key)
		}
		wanted[key] = true
	}
	if wanted["agent"] || len(wanted) == 0 {
		wanted["team"] = true
	}
	return slices.DeleteFunc(slices.Clone(usageKeys), func(key string) bool { return !wanted[key] }), nil
}

// groupUsage adds up the rows that agree in the keys. Days are in order, and within a day the dearest comes first.
func groupUsage(rows []baton.Usage, keys []string) []baton.Usage {
	groups := []baton.Usage{}
	for _, row := range rows {
		part := baton.Usage{Calls: row.Calls, Usage: row.Usage}
		for _, key := range keys {
			*usageField(&part, key) = *usageField(&row, key)
		}
		groups = usage.Add(groups, part)
	}
	slices.SortStableFunc(groups, func(a, b baton.Usage) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Tokens(), a.Tokens()))
	})
	return groups
}

func printUsage(cmd *cobra.Command, rows []baton.Usage, keys []string) {
	if len(rows) == 0 {
		term.Printf(cmd.ErrOrStderr(), "No model call is on record for that.\n")
		return
	}
	if len(rows) > 1 {
		total := groupUsage(rows, nil)[0]
		*usageField(&total, keys[0]) = "(total)"
		rows = append(rows, total)
	}
	var header []string
	for _, key := range keys {
		header = append(header, strings.ToUpper(key))
	}
	var table [][]string
	for _, u := range rows {
		var cells []string
		for _, key := range keys {
			cells = append(cells, *usageField(&u, key))
		}
		table = append(table, append(cells, strconv.Itoa(u.Calls), strconv.Itoa(u.PromptTokens), strconv.Itoa(u.CachedTokens),
			strconv.Itoa(u.CompletionTokens), fmt.Sprintf("%.4f", u.Cost)))
	}
	term.Table(cmd.OutOrStdout(), append(header, "CALLS", "PROMPT", "CACHED", "COMPLETION", "COST"), table)
}
