package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
)

func sayCommand(bus *cli.Bus) *cobra.Command {
	var (
		message baton.Message
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "say RUN TEXT",
		Short: "Tell a run something while it works",
		Long: `Put your words in the model's next request, and before every later agent.
A run that has ended refuses them: use baton continue. TEXT may be - for standard input.
Put -- before a text that starts with a dash.`,
		Example: `  baton say r1 "Put it in export.go"
  baton say r1 --constraint --now "Do not touch the schema"`,
		Args: runAndText,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			message.Text, err = readText(cmd, args[1])
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			err := c.Say(cmd.Context(), args[0], message)
			if cameTooLate(cmd, c, args[0], err) {
				return fmt.Errorf("%w:\n  %s", err, howToContinue(cmd, args[0], args[1]))
			}
			if err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], args[0]+" has your message.", asJSON)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&message.Constraint, "constraint", false, "pin it, so that every agent gets it word for word")
	f.BoolVar(&message.Now, "now", false, "cut short a model call that is under way")
	f.StringVar(&message.Branch, "branch", "", "the `ID` of the one parallel branch that gets it (default every open one)")
	f.StringVar(&message.ID, "id", "", "an `ID` of your choice for the message; the same id twice is one message")
	bindBy(cmd, &message.By)
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

// cameTooLate reports whether a run has refused a person's words because it has ended.
func cameTooLate(cmd *cobra.Command, c *baton.Client, id string, err error) bool {
	if !errors.Is(err, baton.ErrRefused) {
		return false
	}
	s, err := c.Status(cmd.Context(), id)
	return err == nil && s.Status.Ended()
}

// howToContinue returns the command that gives an ended run a text.
func howToContinue(cmd *cobra.Command, id, text string) string {
	line := cli.Hint(cmd, "continue", id) + cli.Given(cmd, "by")
	if text != "-" && strings.HasPrefix(text, "-") {
		line += " --"
	}
	return line + " " + cli.Quote(text)
}
