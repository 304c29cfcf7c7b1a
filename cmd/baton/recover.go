package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// recovered is what recover prints as JSON. Run is there once a run was started, and has ended.
type recovered struct {
	workspace.Recovery
	Run *baton.Status `json:"run,omitempty"`
}

func recoverCommand(bus *cli.Bus) *cobra.Command {
	var (
		o            workspace.RecoverOptions
		models       modelFlags
		from, config string
		yes, asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Work out where interrupted work stands, and carry it on",
		Long: `Work out where interrupted work stands, and draft a handoff to carry it on.

It starts from the first of: --plan; --from; the latest handoff that a run left or an
assistant saved for the workspace; HANDOFF.md; a plan in .claude/plans or PLAN.md; the git
history. It checks that against the files and the commits. It starts a run only when you
confirm on a terminal, or with --yes. Exit status 1 means that it found nothing, or the run failed.`,
		Example: "  baton recover\n  baton recover --from notes.md --json\n  baton recover --plan docs/plan.md --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := recoverWork(cmd, bus, o, from)
			if err != nil {
				return err
			}
			if !asJSON {
				printRecovery(cmd.OutOrStdout(), r)
			}
			if !yes && asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), r)
			}
			if !yes && !confirm(cmd, "\nStart a run from this handoff?") {
				term.Printf(cmd.ErrOrStderr(), "\nNo run was started. To start one, and approve its gated calls: %s%s --yes\n",
					cli.Hint(cmd, "recover"), cli.Given(cmd, "workspace", "plan", "from", "config", "provider", "model"))
				return nil
			}
			t, err := teamOrBuiltin(cmd, config)
			if err != nil {
				return err
			}
			w := baton.Worker{Team: models.apply(t), Workspace: o.Dir}
			if err := w.Check(cmd.Context()); err != nil {
				return err
			}
			task := baton.Task{State: r.State}
			if t.Workspace == team.PerRun {
				task.Files = o.Dir // the run's own folder would otherwise start empty
			}
			return bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
				s, err := runHere(cmd, c, w, task, yes)
				if err != nil {
					return err
				}
				if asJSON {
					return cmp.Or(cli.PrintJSON(cmd.OutOrStdout(), recovered{r, &s}), outcome(s))
				}
				return printResult(cmd, s, false)
			})(cmd, args)
		},
	}
	models.bind(cmd)
	f := cmd.Flags()
	f.StringVar(&o.Dir, "workspace", ".", "the `DIR` in which the work was done")
	f.StringVar(&o.Plan, "plan", "", "start cold from the plan in `FILE`, whatever handoffs there are")
	f.StringVar(&from, "from", "", "take the handoff in `DOC`, complete or not, or - for standard input")
	f.StringVar(&config, "config", "baton.yaml", "the team `FILE`; without it, a built-in coding team")
	f.BoolVarP(&yes, "yes", "y", false, "start the run without asking, and approve every gated call")
	f.BoolVar(&asJSON, "json", false, "print the draft, the drift and the steps as JSON, and never ask")
	return cmd
}

// recoverWork finds the last handoff, if one is wanted, and checks it against the workspace.
func recoverWork(cmd *cobra.Command, bus *cli.Bus, o workspace.RecoverOptions, from string) (r workspace.Recovery, err error) {
	if err := checkWorkspace(o.Dir); err != nil {
		return r, err
	}
	o.Sort = sorter(cmd)
	var source string
	var remarks []string
	switch {
	case o.Plan != "" && from != "":
		remarks = []string{"--plan starts cold, so " + from + " was not read"}
	case o.Plan != "":
	case from != "":
		state, err := cli.ReadState(cmd, from, o.Sort)
		if _, incomplete := errors.AsType[*handoff.ValidationError](err); incomplete {
			remarks = []string{"The handoff is incomplete: " + err.Error()}
		} else if err != nil {
			return r, err
		}
		o.Last, source = &state, cli.InputName(from)
	case !bus.Absent():
		last, err := lastHandoff(cmd, bus, o.Dir)
		if err != nil {
			return r, err
		}
		o.Last, source, remarks = last.State, last.Source, otherWays(cmd, last, o.Dir)
	}
	if r, err = workspace.Recover(cmd.Context(), o); errors.Is(err, workspace.ErrNothingToRecover) {
		err = cli.Failed(errors.New(strings.Join(append([]string{err.Error()}, remarks...), "\n")))
	}
	r.Source, r.Remarks = cmp.Or(source, r.Source), append(r.Remarks, remarks...)
	return r, err
}

func printRecovery(w io.Writer, r workspace.Recovery) {
	term.Printf(w, "Recovered from %s.\n", term.Line(r.Source))
	for _, remark := range r.Remarks {
		term.Printf(w, "Note: %s\n", term.Line(remark))
	}
	if len(r.Drift) > 0 {
		term.Printf(w, "\n%s\n", strings.TrimSpace(workspace.Describe(r.Drift)))
	}
	if len(r.Steps) > 0 {
		term.Printf(w, "\nProgress:\n")
	}
	for _, step := range r.Steps {
		term.Printf(w, "  %-8s %s\n           %s\n", step.Status, term.Line(step.Text), term.Line(step.Why))
	}
	term.Printf(w, "\n%s", r.State.Markdown())
}

// confirm asks a person at a terminal. With nobody to ask, or after an interrupt, the answer is no.
func confirm(cmd *cobra.Command, question string) bool {
	if !term.IsTerminal(cmd.InOrStdin()) || !term.IsTerminal(cmd.ErrOrStderr()) {
		return false
	}
	term.Printf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
