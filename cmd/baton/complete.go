package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

// completeRuns makes the shell complete the first argument of every command whose usage starts with a run.
func completeRuns(root *cobra.Command, bus *cli.Bus) {
	for _, cmd := range root.Commands() {
		if usage := strings.Fields(cmd.Use); len(usage) > 1 && strings.Contains(usage[1], "RUN") {
			takesCall := len(usage) > 2 && usage[2] == "[CALL]"
			cmd.ValidArgsFunction = completing(bus, func(ctx context.Context, c *baton.Client, args []string) []string {
				switch {
				case len(args) == 0, strings.Contains(usage[1], "..."):
					return runChoices(ctx, c, args)
				case len(args) == 1 && takesCall:
					return callChoices(ctx, c, args[0])
				}
				return nil
			})
		}
	}
}

func completeRunFlag(cmd *cobra.Command, bus *cli.Bus, flag string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, completing(bus, runChoices)))
}

// completing returns a completion that asks the bus, and offers nothing if that is absent or slow.
func completing(bus *cli.Bus, choices func(context.Context, *baton.Client, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (found []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		if cmd.SetContext(ctx); bus.Absent() {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if c, err := bus.Connect(cmd); err == nil {
			defer c.Close()
			for _, choice := range choices(ctx, c, args) {
				if strings.HasPrefix(choice, typed) {
					found = append(found, choice)
				}
			}
		}
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func runChoices(ctx context.Context, c *baton.Client, _ []string) (choices []string) {
	runs, _ := c.Runs(ctx, baton.Filter{Limit: 200})
	for _, s := range runs {
		choices = append(choices, cobra.CompletionWithDesc(s.ID, term.Line(string(s.Status)+": "+s.Title)))
	}
	return choices
}

func callChoices(ctx context.Context, c *baton.Client, run string) (choices []string) {
	s, _ := c.Status(ctx, run)
	for _, call := range s.Approvals {
		choices = append(choices, cobra.CompletionWithDesc(term.Line(call.ID), term.Line(call.Name)))
	}
	return choices
}

func teamChoices(ctx context.Context, c *baton.Client, _ []string) (choices []string) {
	queues, _ := c.Queues(ctx)
	for i, q := range queues {
		if i == 0 || q.Team != queues[i-1].Team {
			choices = append(choices, term.Line(q.Team))
		}
	}
	return choices
}
