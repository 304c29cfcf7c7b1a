package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/source"
	"example.com/baton/internal/source/syntax"
	"example.com/baton/pkg/team"
)

func sourcesCommand() *cobra.Command {
	var (
		config string
		trial  sample
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "sources [NAME [PAYLOAD]]",
		Short: "List what starts a team's runs, or try a sample payload",
		Long: `List the subjects, webhooks and schedules of a team file, with each schedule's next tick.

With NAME, show the run that this source would start, and start none. PAYLOAD is a JSON object,
a file, or - for standard input. A schedule needs none, and is tried with its next tick.
The exit status is 1 if the payload would be passed over, or its run would fail.`,
		Example: `  baton sources
  baton sources alerts sample.json
  baton sources issues sample.json --header "X-GitHub-Event: issues"`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := team.Load(config)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listSources(cmd, t, asJSON)
			}
			s, err := sourceNamed(t, args[0])
			if err != nil {
				return err
			}
			event, err := trial.event(cmd, s, args[1:])
			if err != nil {
				return err
			}
			return trySource(cmd, t, s, event, asJSON)
		},
	}
	f := cmd.Flags()
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE`")
	f.StringVar(&trial.subject, "subject", "", "the `SUBJECT` that the sample comes on (default the source's)")
	f.StringArrayVar(&trial.headers, "header", nil, "a `HEADER` of the sample, as \"Name: value\"; may be repeated")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func listSources(cmd *cobra.Command, t baton.Team, asJSON bool) error {
	list, err := source.List(t.Name, t.Sources, time.Now())
	if err != nil {
		return err
	}
	var rows [][]string
	for _, line := range list {
		next := "-"
		if !line.Next.IsZero() {
			next = fmt.Sprintf("%s %s, in %s", line.Next.Format(time.DateTime), line.Timezone, progress.Duration(time.Until(line.Next)))
		}
		rows = append(rows, []string{line.Name, line.Kind, line.From, strconv.Itoa(line.RunsPerMinute), next})
	}
	switch {
	case asJSON:
		return cli.PrintJSON(cmd.OutOrStdout(), list)
	case len(list) == 0:
		term.Printf(cmd.ErrOrStderr(), "Team %s has no sources.\n", t.Name)
	default:
		term.Table(cmd.OutOrStdout(), []string{"NAME", "KIND", "FROM", "RUNS/MIN", "NEXT TICK"}, rows)
	}
	return nil
}

func nextTick(s team.Source) (time.Time, error) {
	schedule, err := source.ScheduleOf(s)
	if err != nil {
		return time.Time{}, err
	}
	return schedule.Next(time.Now()), nil
}

func sourceNamed(t baton.Team, name string) (team.Source, error) {
	var names []string
	for _, s := range t.Sources {
		names = append(names, s.Name)
	}
	if i := slices.Index(names, strings.ToLower(name)); i >= 0 {
		return t.Sources[i], nil
	}
	return team.Source{}, fmt.Errorf("team %s has no source %.80q: it has %s", t.Name, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// sample is what the flags say of an event to try.
type sample struct {
	subject string
	headers []string
}

func (given sample) event(cmd *cobra.Command, s team.Source, payload []string) (source.Event, error) {
	if len(payload) == 0 {
		if s.Schedule == "" {
			return source.Event{}, fmt.Errorf("give a sample to try: baton sources %s FILE", s.Name)
		}
		tick, err := nextTick(s)
		return source.Tick(tick), err
	}
	header := cloudevent.Header{}
	for _, line := range given.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return source.Event{}, fmt.Errorf(`--header is "Name: value", not %.80q`, line)
		}
		header[strings.TrimSpace(name)] = []string{strings.TrimSpace(value)}
	}
	body := []byte(payload[0])
	if !strings.HasPrefix(payload[0], "{") {
		var err error
		if body, err = cli.ReadInput(cmd, payload[0]); err != nil {
			return source.Event{}, err
		}
	}
	if s.Webhook {
		return source.Delivery(header, body), nil
	}
	if given.subject != "" && s.Subject != "" && !syntax.Covers(s.Subject, given.subject) {
		return source.Event{}, cli.Failed(fmt.Errorf("no run would start, as source %s reads %s, and not %.80q", s.Name, s.Subject, given.subject))
	}
	return source.Event{Key: "SAMPLE", Subject: cmp.Or(given.subject, s.Subject), Header: header, Body: body}, nil
}

func trySource(cmd *cobra.Command, t baton.Team, s team.Source, e source.Event, asJSON bool) error {
	order, err := source.Apply(t.Name, s, e)
	if err != nil {
		return cli.Failed(fmt.Errorf("no run would start, as the payload is %w", err))
	}
	if order.Fault != "" {
		return cli.Failed(errors.New("the run would fail: " + order.Fault))
	}
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), order)
	}
	out := cmd.OutOrStdout()
	term.Printf(out, "Run:        %s\nTask:       %s\n", order.ID, order.Task)
	for _, constraint := range order.Constraints {
		term.Printf(out, "Constraint: %s\n", constraint)
	}
	if !order.Context.IsZero() {
		context, _ := order.Context.MarshalJSON() // an Object always encodes
		term.Printf(out, "Context:    %s\n", context)
	}
	return nil
}
