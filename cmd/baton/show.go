package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func showCommand(bus *cli.Bus) *cobra.Command {
	var (
		level, to, dir string
		hop            int
		asJSON         bool
	)
	cmd := &cobra.Command{
		Use:   "show RUN|NAME",
		Short: "Print a run's latest handoff, or one that an assistant saved",
		Example: `  baton show r1 > HANDOFF.md
  baton show r1 --level minimal
  baton show r1 --hop 2 --to handoffkit
  baton show feature/x`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) (err error) {
			var s baton.State
			if cmd.Flags().Changed("hop") {
				s, err = stateAtHop(cmd.Context(), c, args[0], hop)
			} else {
				s, err = namedState(cmd.Context(), c, args[0], dir)
			}
			if err != nil {
				return err
			}
			return showState(cmd, s, level, chosenForm(to, asJSON))
		}),
	}
	cmd.ValidArgsFunction = completing(bus, runAndSavedChoices)
	f := cmd.Flags()
	f.StringVar(&dir, "workspace", "", "read NAME as it was saved in `DIR` (default the Git root, else here)")
	f.IntVar(&hop, "hop", 0, "show the run's `N`th handoff, as report and fork count them (default its latest state)")
	f.StringVar(&level, "level", "full", "how much to show, a `LEVEL`: full, standard, minimal or emergency")
	f.StringVar(&to, "to", "markdown", "the `FORM`: markdown, json or handoffkit")
	f.BoolVar(&asJSON, "json", false, "the same as --to json")
	cli.Choices(cmd, "level", "full", "standard", "minimal", "emergency")
	cli.Choices(cmd, "to", "markdown", "json", "handoffkit")
	return cmd
}

func stateAtHop(ctx context.Context, c *baton.Client, id string, hop int) (baton.State, error) {
	var found *baton.State
	hops := 0
	err := c.EachEvent(ctx, id, func(e baton.Event) bool {
		if h, ok := e.Data.(events.Handoff); ok {
			hops++
			if hops == hop {
				found = &h.State
			}
		}
		return found == nil
	})
	switch {
	case err != nil:
		return baton.State{}, err
	case found == nil:
		return baton.State{}, fmt.Errorf("run %s has %s, so there is no hop %d", id, progress.Count(hops, "handoff"), hop)
	}
	return *found, nil
}

// chosenForm reads --to. With --json the output is always JSON, which HandoffKit's form is too.
func chosenForm(to string, asJSON bool) handoff.Form {
	form := handoff.Form(strings.ToLower(to))
	if asJSON && (form == "" || form == handoff.FormMarkdown) {
		return handoff.FormJSON
	}
	return form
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
