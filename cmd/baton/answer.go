package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
)

func answerCommand(bus *cli.Bus) *cobra.Command {
	var (
		answer baton.Answer
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "answer RUN TEXT",
		Short: "Answer an agent's question",
		Long: `Answer an agent's question: the one named, or else the one that was asked first.
baton status RUN shows the questions that wait. TEXT may be - for standard input.
Put -- before a text that starts with a dash.`,
		Example: `  baton status --status waiting
  baton answer r1 "Semicolons, for Excel"`,
		Args: runAndText,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			answer.Text, err = readText(cmd, args[1])
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			q, err := c.Answer(cmd.Context(), args[0], answer)
			if cameTooLate(cmd, c, args[0], err) {
				return fmt.Errorf("%w:\n  %s", err, howToContinue(cmd, args[0], args[1]))
			}
			if err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], "Answered "+q.ID+": "+q.Question, asJSON)
		}),
	}
	cmd.Flags().StringVar(&answer.ID, "id", "", "the question's `ID` (default the first that waits)")
	bindBy(cmd, &answer.By)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}
