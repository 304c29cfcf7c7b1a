package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// admissionWait is how long submit gives a coordinator to admit or reject a task.
const admissionWait = 2 * time.Second

func submitCommand(bus *cli.Bus) *cobra.Command {
	var (
		flags        taskFlags
		task         baton.Task
		wait, asJSON bool
		timeout      time.Duration
	)
	cmd := &cobra.Command{
		Use:   "submit --team TEAM [TASK]",
		Short: "Give a task to a team's daemons, and print the run's id",
		Long: `Give a task to a team's daemons, and print the run's id once the task is stored.
TASK may be - for standard input. A task that finds no worker waits for one.`,
		Example: `  baton submit --team coding "Add CSV export"
  baton submit --team coding --id issue-42 --files . --wait --json - < issue.txt`,
		Args: taskArgument,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			if task, err = flags.read(cmd, args); err == nil && blank(task) {
				return errNoTask
			}
			return err
		},
		RunE: bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
			id, err := c.Submit(cmd.Context(), task)
			if err != nil {
				return err
			}
			if !asJSON {
				term.Printf(cmd.OutOrStdout(), "%s\n", id)
			}
			s := admission(cmd.Context(), c, id, task.Team)
			sayIfUnserved(cmd, c, s)
			if wait {
				return awaitResult(cmd, c, id, timeout, asJSON)
			}
			if asJSON {
				err = cli.PrintJSON(cmd.OutOrStdout(), s)
			}
			if rejected := s.Status == events.Failed && s.Hops == 0; rejected {
				return outcome(s)
			}
			return err
		}),
	}
	flags.bind(cmd)
	bindSorting(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.task.Team, "team", "", "the `TEAM` that does the task")
	f.BoolVar(&wait, "wait", false, "wait for the run to end, and print its output after the id")
	f.DurationVar(&timeout, "timeout", 0, "with --wait, give up after this long (default never)")
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON, in place of the id")
	cobra.CheckErr(cmd.MarkFlagRequired("team"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("team", completing(bus, teamChoices)))
	return cmd
}

// admission returns a submitted run's status once it is in the log, or else as it stands after a short wait.
func admission(ctx context.Context, c *baton.Client, id, team string) baton.Status {
	ctx, cancel := context.WithTimeout(ctx, admissionWait)
	defer cancel()
	last := baton.Status{ID: id, Team: strings.ToLower(team), Status: events.Queued, Approvals: []baton.Approval{}}
	for {
		if s, err := c.Status(ctx, id); err == nil {
			last = s
			if !unadmitted(s) {
				return s
			}
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return last
		}
	}
}
