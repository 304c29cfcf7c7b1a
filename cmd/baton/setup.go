package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/setup"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/linediff"
	"example.com/baton/internal/pickup"
)

type setupOptions struct{ remove, dryRun, asJSON bool }

// setupChange is a change as it is reported.
type setupChange struct {
	setup.Change
	Assistant string `json:"assistant"`
	Action    string `json:"action"`
	Diff      string `json:"diff"`
}

func setupCommand() *cobra.Command {
	var o setupOptions
	cmd := &cobra.Command{
		Use:   "setup [claude|codex|gemini|opencode]...",
		Short: "Make coding assistants save their work, and start from each other's",
		Long: `Add Baton's MCP server and hooks to this repository's settings for the assistants named, or else for
those that are installed or have settings here. It shows each change, keeps all that is there, and is
safe to repeat.`,
		Example: `  baton setup
  baton setup claude codex --dry-run
  baton setup --remove`,
		ValidArgs: assistant.Names(),
		RunE:      o.run,
	}
	cmd.Flags().BoolVar(&o.remove, "remove", false, "take out what setup added")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the changes, and make none")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON")
	return cmd
}

func (o *setupOptions) run(cmd *cobra.Command, names []string) error {
	if slices.ContainsFunc([]string{"data", "nats", "context"}, cmd.Flags().Changed) {
		return errors.New("the settings name no bus: to use one other than the repository's, start the assistants with NATS_URL or NATS_CONTEXT set")
	}
	root, err := pickup.Folder(assistantWorkspace(""))
	if err != nil {
		return err
	}
	assistants, err := o.chosen(root, names)
	if err != nil {
		return err
	}
	changes := []setupChange{}
	for _, a := range assistants {
		planned, err := setup.Plan(root, a, o.remove)
		if err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
		for _, c := range planned {
			changes = append(changes, setupChange{c, a.Name, actionOf(c), linediff.Hunks(c.Before, c.After)})
		}
	}
	for _, c := range changes {
		if !o.dryRun {
			if err := c.Apply(); err != nil {
				return cli.Failed(fmt.Errorf("%s %s: %w", c.Action, c.Path, err))
			}
		}
		if !o.asJSON {
			term.Printf(cmd.OutOrStdout(), "%s %s\n%s\n\n", c.Action, c.Path, strings.TrimSuffix(c.Diff, "\n"))
		}
	}
	if o.asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), changes)
	}
	o.conclude(cmd, assistants, changes)
	return nil
}

func (o *setupOptions) chosen(root string, names []string) (chosen []assistant.Assistant, err error) {
	for _, name := range names {
		a, err := assistant.Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, a) {
			chosen = append(chosen, a)
		}
	}
	for _, a := range assistant.All {
		if len(names) == 0 && (o.remove || setup.InUse(root, a)) {
			chosen = append(chosen, a)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("found no coding assistant on PATH: name one of %s", strings.Join(assistant.Names(), ", "))
	}
	return chosen, nil
}

func actionOf(c setup.Change) string {
	switch {
	case c.Before == "":
		return "create"
	case c.After == "":
		return "delete"
	}
	return "change"
}

func (o *setupOptions) conclude(cmd *cobra.Command, assistants []assistant.Assistant, changes []setupChange) {
	say := func(format string, args ...any) { term.Printf(cmd.OutOrStdout(), format+"\n", args...) }
	switch {
	case o.dryRun && len(changes) > 0:
		say("Nothing was changed, as this is a dry run.")
	case o.remove && len(changes) == 0:
		say("There is nothing that setup added to remove.")
	case o.remove:
		say("Removed. The saved handoffs stay.")
	default:
		for _, a := range assistants {
			if slices.ContainsFunc(changes, func(c setupChange) bool { return c.Assistant == a.Name }) {
				say("Set up. %s", setup.Afterwards[a.Name])
			} else {
				say("%s is set up already.", a.Title)
			}
		}
		for _, c := range changes {
			if strings.Contains(c.After, "baton mcp hook") {
				say("%s also runs baton mcp hook. Take that out, or a session is given the handoff twice.", c.Path)
			}
		}
		if _, err := exec.LookPath("baton"); err != nil {
			term.Printf(cmd.ErrOrStderr(), "baton: the settings start baton by its name, and it is not on PATH\n")
		}
	}
}
