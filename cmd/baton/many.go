package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// manyRuns is an act on the runs that are named, or that --status, --team and --since pick.
type manyRuns struct {
	do func(*baton.Client, context.Context, string) (baton.Status, error)
	// done completes "the run is".
	done string
	// suits has the stages that the act is for, and usual those that it picks without --status.
	suits, usual []events.Stage

	stage, team, since string
	from               time.Time
	dryRun, asJSON     bool
}

func (m *manyRuns) bind(cmd *cobra.Command, bus *cli.Bus) {
	f := cmd.Flags()
	f.StringVar(&m.stage, "status", "", fmt.Sprintf("pick the runs in this `STATUS`: %s (default %s)", listOf(m.suits), listOf(m.usual)))
	f.StringVar(&m.team, "team", "", "pick the runs of `TEAM`")
	f.StringVar(&m.since, "since", "", "pick the runs that ended, or if open started, since `WHEN`: an age such as 2h, or a date")
	f.BoolVar(&m.dryRun, "dry-run", false, "only list the runs")
	f.BoolVar(&m.asJSON, "json", false, "print the run's status as JSON, or an array unless one run is named")
	cli.Choices(cmd, "status", strings.Split(listOf(m.suits), ", ")...)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("team", completing(bus, teamChoices)))
	cmd.Args = m.check
}

func listOf(stages []events.Stage) string {
	var names []string
	for _, stage := range stages {
		names = append(names, string(stage))
	}
	return strings.Join(names, ", ")
}

func (m *manyRuns) check(cmd *cobra.Command, ids []string) (err error) {
	picks := false
	for _, name := range []string{"status", "team", "since"} {
		flag := cmd.Flag(name)
		if flag.Changed && strings.TrimSpace(flag.Value.String()) == "" { // an unset variable must not pick every run
			return fmt.Errorf("--%s is empty", name)
		}
		picks = picks || flag.Changed
	}
	m.stage = strings.ToLower(m.stage)
	switch {
	case picks && len(ids) > 0:
		return errors.New("name the runs, or pick them with --status, --team and --since, but not both")
	case !picks && len(ids) == 0:
		return errors.New("name a run, or pick some with --status, --team or --since")
	case m.stage != "" && !slices.Contains(m.suits, events.Stage(m.stage)):
		return fmt.Errorf("--status is one of %s, not %q", listOf(m.suits), m.stage)
	}
	m.from, err = cli.ParseSince(m.since)
	return err
}

// isOne reports whether the act is on one run that was named.
func (m *manyRuns) isOne(ids []string) bool { return len(ids) == 1 && !m.dryRun }

// pick returns the runs that the flags mean, oldest first, and tells of those that never started.
func (m *manyRuns) pick(cmd *cobra.Command, c *baton.Client) (ids []string, err error) {
	runs, err := c.Runs(cmd.Context(), baton.Filter{Team: m.team, Status: events.Stage(m.stage)})
	slices.SortFunc(runs, func(a, b baton.Status) int { return a.Created.Compare(b.Created) })
	rejected := 0
	for _, s := range runs {
		at := s.Created
		if s.Status.Ended() {
			at = s.Updated
		}
		matches := (m.stage != "" || slices.Contains(m.usual, s.Status)) && !at.Before(m.from)
		nothingToRedo := s.Status == events.Completed && len(s.Branches) == 0
		switch {
		case !matches, nothingToRedo:
		case s.Status.Ended() && s.Hops == 0:
			rejected++
		default:
			ids = append(ids, s.ID)
		}
	}
	if rejected > 0 {
		term.Printf(cmd.ErrOrStderr(), "Left out %s that never started. To see why: baton status --status failed\n", progress.Count(rejected, "run"))
	}
	return ids, err
}

// run acts on every run, also after one has refused.
func (m *manyRuns) run(cmd *cobra.Command, c *baton.Client, ids []string) (err error) {
	ctx, do, done := cmd.Context(), m.do, "is "+m.done
	if len(ids) == 0 {
		if ids, err = m.pick(cmd, c); err != nil {
			return err
		}
	}
	if m.dryRun {
		do, done = (*baton.Client).Status, "would be "+m.done
	}
	statuses, seen := []baton.Status{}, map[string]bool{}
	for _, id := range ids {
		if seen[id] || ctx.Err() != nil {
			continue
		}
		seen[id] = true
		s, err := do(c, ctx, id)
		if err != nil {
			term.Printf(cmd.ErrOrStderr(), "%s\n", term.Line(id+": "+err.Error()))
			continue
		}
		statuses = append(statuses, s.Brief())
		if !m.asJSON {
			term.Printf(cmd.OutOrStdout(), "%s %s.\n", id, done)
		}
	}
	if m.asJSON {
		err = cli.PrintJSON(cmd.OutOrStdout(), statuses)
	}
	switch left := len(seen) - len(statuses); {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted after %s", progress.Count(len(statuses), "run"))
	case left > 0:
		return cli.Failed(fmt.Errorf("%s left unchanged, of %d", progress.Count(left, "run"), len(seen)))
	case len(ids) == 0:
		term.Printf(cmd.ErrOrStderr(), "No runs match.\n")
	}
	return err
}
