package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

func runCommand(bus *cli.Bus) *cobra.Command {
	var (
		flags                taskFlags
		models               modelFlags
		w                    baton.Worker
		config, coordination string
		teamName             string
		yes, asJSON          bool
	)
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Do a task in this process, and show its progress",
		Long: `Do a task in this process, with no daemon, and print the run's output.

TASK may be - for standard input. An interrupted run goes on when it is given
the same --id, for which it needs no task.`,
		Example: `  baton run "Add CSV export"
  baton run --files . --constraint "Keep the public API" "Add CSV export"
  baton run --provider ollama --model qwen3 --from HANDOFF.md
  baton run --id r1`,
		Args: taskArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			task, err := flags.read(cmd, args)
			if err != nil {
				return err
			}
			if task.Campaign, err = readCampaign(cmd, coordination); err != nil {
				return err
			}
			if blank(task) && task.ID == "" {
				return errNoTask
			}
			if w.Team, err = teamOrBuiltin(cmd, config); err != nil {
				return err
			}
			if teamName != "" && !strings.EqualFold(teamName, w.Team.Name) {
				return fmt.Errorf("--team is %s, but the team here is %s: name the other's file with --config", teamName, w.Team.Name)
			}
			w.Team = models.apply(w.Team)
			if err := w.Check(cmd.Context()); err != nil {
				return err
			}
			open := bus.With
			if blank(task) {
				open = bus.Existing
			}
			return open(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
				if task.ID != "" {
					if s, err := c.Status(cmd.Context(), task.ID); err != nil && blank(task) {
						return err
					} else if s.Workspace != "" && !cmd.Flags().Changed("workspace") {
						w.Workspace = s.Workspace // a run goes on where it has worked
					}
				}
				s, err := runHere(cmd, c, w, task, yes)
				if err != nil {
					return err
				}
				adviseOnChanges(cmd, c, s)
				if s.Status == events.Failed && (s.Agent != "" || len(s.Branches) > 0) {
					term.Printf(cmd.ErrOrStderr(), "Once the cause is mended, it can go on: %s\n", cli.Hint(cmd, "retry", s.ID))
				}
				return printResult(cmd, s, asJSON)
			})(cmd, args)
		},
	}
	flags.bind(cmd)
	models.bind(cmd)
	completeRunFlag(cmd, bus, "id")
	f := cmd.Flags()
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE`; without it, a built-in coding team")
	f.StringVar(&w.Workspace, "workspace", ".", "the `DIR` that agents work in")
	f.DurationVar(&w.Lease, "lease", 15*time.Second, "how long this process keeps a handoff and its paths if it falls silent")
	f.StringVar(&coordination, "coordination", "", "start the parallel campaign in `FILE`")
	f.BoolVarP(&yes, "yes", "y", false, "approve every gated call")
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	// So that a submit line works as a run line.
	f.StringVar(&teamName, "team", "", "fail unless the team is `TEAM`")
	f.Bool("wait", true, "")
	f.Lookup("wait").Hidden = true
	return cmd
}
