package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

var stages = []string{
	string(events.Queued), string(events.Running), string(events.Waiting),
	string(events.Completed), string(events.Failed), string(events.Cancelled),
}

func statusCommand(bus *cli.Bus) *cobra.Command {
	var (
		filter               baton.Filter
		stage                string
		coordination, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "status [RUN]",
		Short: "List the latest runs, or show where one stands",
		Example: `  baton status
  baton status --team coding --status waiting
  baton status r1 --json
  baton status r1 --coordination > campaign.yaml`,
		Args: cobra.MaximumNArgs(1),
		PreRunE: func(_ *cobra.Command, args []string) error {
			filter.Team, filter.Status = strings.ToLower(filter.Team), events.Stage(strings.ToLower(stage))
			switch {
			case stage != "" && !slices.Contains(stages, string(filter.Status)):
				return fmt.Errorf("--status is one of %s, not %q", strings.Join(stages, ", "), stage)
			case filter.Limit < 0:
				return errors.New("--limit cannot be negative: 0 lists every run")
			case coordination && len(args) == 0:
				return errors.New("--coordination needs a run")
			}
			return nil
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			if len(args) == 0 {
				return listRuns(cmd, c, filter, asJSON)
			}
			s, err := c.Status(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case coordination:
				return printCampaign(cmd, c, s, asJSON)
			case asJSON:
				return cli.PrintJSON(cmd.OutOrStdout(), s)
			}
			printStatus(cmd, s)
			sayIfUnserved(cmd, c, s)
			return nil
		}),
	}
	f := cmd.Flags()
	f.IntVar(&filter.Limit, "limit", 50, "list at most `N` runs; 0 lists all")
	f.StringVar(&filter.Team, "team", "", "list only the runs of `TEAM`")
	f.StringVar(&stage, "status", "", "list only runs in this `STATUS`: "+strings.Join(stages, ", "))
	f.BoolVar(&coordination, "coordination", false, "print the run's parallel branches as a coordination file")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	cli.Choices(cmd, "status", stages...)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("team", completing(bus, teamChoices)))
	return cmd
}

func listRuns(cmd *cobra.Command, c *baton.Client, filter baton.Filter, asJSON bool) error {
	page := filter.Limit
	if page > 0 {
		filter.Limit++ // to learn whether there are more
	}
	runs, err := c.Runs(cmd.Context(), filter)
	if err != nil {
		return err
	}
	if page > 0 && len(runs) > page {
		runs = runs[:page]
		defer term.Printf(cmd.ErrOrStderr(), "These are the latest %d. For all of them: --limit 0\n", page)
	}
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), append([]baton.Status{}, runs...))
	}
	if len(runs) == 0 {
		term.Printf(cmd.ErrOrStderr(), "No runs.\n")
		return nil
	}
	var rows [][]string
	for _, s := range runs {
		rows = append(rows, []string{s.ID, s.Team, string(s.Status), cmp.Or(s.Agent, "-"), strconv.Itoa(s.Hops), strconv.Itoa(s.Usage.Tokens()), ago(s.Updated), gist(s)})
	}
	term.Table(cmd.OutOrStdout(), []string{"RUN", "TEAM", "STATUS", "AGENT", "HOPS", "TOKENS", "UPDATED", "TASK"}, rows)
	return nil
}

// gist is a run's task, after whatever about the run needs attention.
func gist(s baton.Status) string {
	var notes []string
	if s.Status == events.Failed {
		notes = append(notes, events.Shorten(s.Error, 200))
	}
	if s.WaitingFor != "" {
		notes = append(notes, "waits for "+s.WaitingFor)
	}
	if len(s.Warnings) > 0 {
		notes = append(notes, "warning: "+events.Shorten(s.Warnings[len(s.Warnings)-1], 200))
	}
	if len(notes) == 0 {
		return s.Title
	}
	return "[" + strings.Join(notes, "; ") + "] " + s.Title
}

func printStatus(cmd *cobra.Command, s baton.Status) {
	out := cmd.OutOrStdout()
	style := term.StyleOf(out)
	field := func(name string, ink term.Ink, value string) {
		value = strings.TrimSpace(value)
		if value != "" {
			_, _ = io.WriteString(out, style.Paint(term.Dim, term.Pad(name, 11))+style.Paint(ink, strings.ReplaceAll(value, "\n", "\n           "))+"\n")
		}
	}
	inks := map[events.Stage]term.Ink{events.Completed: term.Green, events.Failed: term.Red, events.Cancelled: term.Red, events.Waiting: term.Yellow}
	field("Run", term.Bold, s.ID)
	field("Task", term.Plain, s.Title)
	field("Team", term.Plain, s.Team)
	field("Status", inks[s.Status], standing(s.Status, s.WaitingFor))
	field("Agent", term.Plain, s.Agent)
	field("Priority", term.Plain, string(s.Priority))
	field("Phase", term.Plain, s.State.Phase)
	field("Used", term.Plain, progress.Count(s.Hops, "hop")+" · "+progress.Usage(s.Usage))
	field("Started", term.Plain, ago(s.Created))
	field("Updated", term.Plain, ago(s.Updated))
	if !s.Deadline.IsZero() && !s.Status.Ended() {
		field("Deadline", term.Plain, "in "+progress.Duration(time.Until(s.Deadline)))
	}
	if !s.WaitDeadline.IsZero() && !s.Status.Ended() {
		field("Wait ends", term.Plain, "in "+progress.Duration(time.Until(s.WaitDeadline)))
	}
	field("Workspace", term.Plain, s.Workspace)
	for _, b := range s.Branches {
		field("Branch", term.Plain, fmt.Sprintf("%s  %s  %s: %s", b.ID, cmp.Or(b.Label, b.Agent), standing(b.Status, b.WaitingFor), b.Title))
	}
	for _, warning := range s.Warnings {
		field("Warning", term.Yellow, warning)
	}
	field("Error", term.Red, s.Error)
	field("Output", term.Plain, s.Output)
	field("Result", term.Plain, progress.JSON(s.Result))
	for _, w := range progress.Waits(s.Approvals, s.Questions) {
		_, _ = io.WriteString(out, "\n"+howToEnd(cmd, style, s.ID, w))
	}
}

// standing is a stage with what it waits for.
func standing(stage events.Stage, waitingFor string) string {
	switch {
	case waitingFor == "":
		return string(stage)
	case stage == events.Waiting:
		return "waiting for " + waitingFor
	}
	return string(stage) + ", waiting for " + waitingFor
}

func ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return progress.Duration(time.Since(t)) + " ago"
}
