package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
)

func showCommand(bus *cli.Bus) *cobra.Command {
	var (
		level, to string
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Print a run's latest handoff",
		Example: `  baton show r1 > HANDOFF.md
  baton show r1 --level minimal
  baton show r1 --to handoffkit`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			s, err := c.Status(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if asJSON && !cmd.Flags().Changed("to") {
				to = string(handoff.FormJSON)
			}
			return showState(cmd, s.State, level, handoff.Form(strings.ToLower(to)))
		}),
	}
	f := cmd.Flags()
	f.StringVar(&level, "level", "full", "how much to show, a `LEVEL`: full, standard, minimal or emergency")
	f.StringVar(&to, "to", "markdown", "the `FORM`: markdown, json or handoffkit")
	f.BoolVar(&asJSON, "json", false, "the same as --to json")
	cli.Choices(cmd, "level", "full", "standard", "minimal", "emergency")
	cli.Choices(cmd, "to", "markdown", "json", "handoffkit")
	return cmd
}

// showState prints a whole state in one of its forms, or a view of it, which is text.
func showState(cmd *cobra.Command, s baton.State, levelName string, form handoff.Form) error {
	level, err := handoff.ParseLevel(levelName)
	if err != nil {
		return err
	}
	out, whole := cmd.OutOrStdout(), level == handoff.Full
	switch {
	case form == handoff.FormMarkdown && whole:
		term.Printf(out, "%s", s.Markdown())
	case form == handoff.FormMarkdown:
		term.Printf(out, "%s\n", strings.TrimRight(s.View(handoff.ViewOptions{Level: level}).Text, "\n"))
	case form == handoff.FormJSON && whole:
		return cli.PrintJSON(out, s)
	case form == handoff.FormJSON:
		view := s.View(handoff.ViewOptions{Level: level})
		return cli.PrintJSON(out, map[string]any{"level": view.Level, "text": view.Text, "tokens": view.Tokens, "left_out": view.LeftOut})
	case form == handoff.FormHandoffKit && whole:
		data, warnings, err := s.HandoffKit()
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			term.Printf(cmd.ErrOrStderr(), "warning: %s\n", warning)
		}
		term.Printf(out, "%s\n", strings.TrimRight(string(data), "\n"))
	case form == handoff.FormHandoffKit:
		return fmt.Errorf("a HandoffKit state is always whole: leave out --level %s", level)
	default:
		return fmt.Errorf("--to is markdown, json or handoffkit, not %q", form)
	}
	return nil
}
