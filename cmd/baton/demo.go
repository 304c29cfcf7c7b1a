package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/demo"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/report"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/agent"
	"example.com/baton/internal/providertype"
	"example.com/baton/pkg/team"
)

func demoCommand(bus *cli.Bus) *cobra.Command {
	var dir string
	var models modelFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch four agents build and test a Go calculator, with no key",
		Long: `Watch an architect, a coder, a tester and a reporter build a small Go calculator.

The model's replies come from a script, unless --provider names a real one. The bus,
the files, go test and the handoffs are real. With a real model, the demo runs that
model's code and commands without asking, in the sandbox if there is one.

The workspace gets the project, the team's files, and report.md and report.json.
Exit status 1 means that the run failed, or that the tests do not pass in the end.`,
		Example: "  baton demo\n  baton demo --workspace baton-demo --provider openai --model gpt-4o-mini",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := demo.Prepare(dir)
			if err != nil {
				return err
			}
			if models.model != "" {
				models.provider = cmp.Or(models.provider, agent.LikelyType())
			}
			w := baton.Worker{Team: models.apply(t), Workspace: filepath.Join(t.Dir, demo.Project)}
			if err := w.Check(cmd.Context()); err != nil {
				if dir == "" {
					_ = os.RemoveAll(t.Dir)
				}
				return err
			}
			// The demo leaves nothing in the current folder, and a go.work above the project is not about it.
			if err := cmp.Or(cmd.Flags().Set("data", cmp.Or(bus.Options().DataDir, filepath.Join(t.Dir, ".baton"))), os.Setenv("GOWORK", "off")); err != nil {
				return err
			}
			term.Printf(cmd.ErrOrStderr(), "Workspace: %s\n", t.Dir)
			if w.Team.Providers[team.DefaultProvider].Type == providertype.Script {
				term.Printf(cmd.ErrOrStderr(), "No model runs: its replies come from a script, %s. The bus, the files, go test and the handoffs are real.\n", demo.ScriptFile)
			}
			return bus.With(func(cmd *cobra.Command, c *baton.Client, _ []string) error {
				result, err := runDemo(cmd, c, w)
				if err != nil {
					return err
				}
				return printDemo(cmd, result, asJSON)
			})(cmd, args)
		},
	}
	models.bind(cmd)
	cmd.Flags().StringVar(&dir, "workspace", "", "the `DIR` for the project and the reports (default a new temporary one)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

// runDemo runs the team and saves its reports, however the run ends.
func runDemo(cmd *cobra.Command, c *baton.Client, w baton.Worker) (result demo.Result, err error) {
	task := demo.Task()
	task.ID = baton.NewID()
	if _, err = runHere(cmd, c, w, task, false); err != nil && cmd.Context().Err() != nil {
		again := cli.Hint(cmd, "run", "--id", task.ID, "--config", filepath.Join(w.Team.Dir, demo.TeamFile))
		err = fmt.Errorf("interrupted. To go on:\n  %s%s", again, cli.Given(cmd, "provider", "model"))
	}
	if err != nil {
		return result, err
	}
	account, err := report.Read(cmd.Context(), c, task.ID)
	if err != nil {
		return result, err
	}
	result = demo.Judge(w.Team, account)
	return result, result.Save()
}

func printDemo(cmd *cobra.Command, r demo.Result, asJSON bool) error {
	out, dir := cmd.OutOrStdout(), filepath.Dir(r.Workspace)
	if asJSON {
		if err := cli.PrintJSON(out, r); err != nil {
			return err
		}
	} else {
		if r.Err() == nil {
			term.Printf(out, "\n%s\n", r.Output)
		}
		term.Printf(out, "\nResult:   %s, after %s (provider: %s)\nProject:  %s\nReports:  %s\n          %s\nThe log:  %s\n",
			r.Verdict, progress.Count(len(r.Handoffs), "handoff"), cmp.Or(r.Provider, "none replied"), r.Workspace,
			filepath.Join(dir, demo.MarkdownFile), filepath.Join(dir, demo.JSONFile), cli.Hint(cmd, "events", r.ID))
	}
	if err := r.Err(); err != nil {
		return cli.Failed(err)
	}
	return nil
}
