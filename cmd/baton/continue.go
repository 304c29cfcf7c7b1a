package main

import (
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
)

func continueCommand(bus *cli.Bus) *cobra.Command {
	var (
		followUp     baton.FollowUp
		wait, asJSON bool
		timeout      time.Duration
	)
	cmd := &cobra.Command{
		Use:   "continue RUN TEXT",
		Short: "Carry a run that has ended on, with a new request",
		Long: `Carry a run that has ended on under the same id, with its ledger, its files and fresh limits.
The team's daemons do the work, or else baton run --id RUN. TEXT may be - for standard input.
Put -- before a text that starts with a dash.`,
		Example: `  baton continue r1 --wait "Now add a header row"
  baton continue r1 --to coder "Now add a header row" && baton run --id r1`,
		Args: runAndText,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			followUp.Text, err = readText(cmd, args[1])
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			s, err := c.Continue(cmd.Context(), args[0], followUp)
			if err != nil {
				return err
			}
			if !wait {
				return reportAct(cmd, c, s.ID, s.ID+" goes on, with "+s.Agent+".", asJSON)
			}
			sayIfUnserved(cmd, c, s)
			return awaitResult(cmd, c, s.ID, timeout, asJSON)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&followUp.To, "to", "", "the `AGENT` that takes the request (default the team's first)")
	f.StringVar(&followUp.Onto, "onto", "", "go on from the head of the git `BRANCH`, with the run's changes merged in")
	f.StringVar(&followUp.Repository, "repo", "", "with --onto, the repository's `DIR` (default as for land)")
	f.BoolVar(&wait, "wait", false, "wait for the run to end again, and print its output")
	f.DurationVar(&timeout, "timeout", 0, "with --wait, give up after this long (default never)")
	bindBy(cmd, &followUp.By)
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}
