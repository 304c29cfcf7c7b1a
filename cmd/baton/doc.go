package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/handoff"
)

func docCommand() *cobra.Command {
	cmd := parentCommand("doc", "Convert, compress or check a handoff document", docConvertCommand(), docCompressCommand(), docCheckCommand())
	cmd.Long = cmd.Short + ".\n\nDOC is a state as JSON, Markdown or HandoffKit's JSON, or - for standard input."
	return cmd
}

// parentCommand returns a command that only groups others. Cobra by itself would exit with 0 on a misspelt one.
func parentCommand(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	var examples []string
	for _, child := range children {
		first, _, _ := strings.Cut(child.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(children...)
	return cmd
}

func docConvertCommand() *cobra.Command {
	var to string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "convert DOC",
		Short: "Write a handoff in another of its forms",
		Long: `Write a handoff as Markdown, JSON or HandoffKit's JSON. Notes written by hand may have
any layout: standard error says how their headings were read. With --provider, --model or
--config, a model sorts what the rules leave over; it cannot change the text.`,
		Example: "  baton doc convert HANDOFF.md --to json\n  cat state.json | baton doc convert - --to markdown",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if to == "" && !asJSON {
				return errors.New("say which form to write: --to markdown, json or handoffkit")
			}
			state, err := cli.ReadState(cmd, args[0], sorter(cmd))
			if err != nil {
				return err
			}
			return showState(cmd, state, string(handoff.Full), chosenForm(to, asJSON))
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `FORM`: markdown, json or handoffkit")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --to json")
	cli.Choices(cmd, "to", "markdown", "json", "handoffkit")
	bindSorting(cmd)
	return cmd
}

func docCompressCommand() *cobra.Command {
	var level, protocol string
	var o handoff.ViewOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compress DOC",
		Short: "Shorten a handoff to a level or a token budget",
		Long: `Shorten a handoff to a level or a token budget. It cuts by priority, and says what it left out.
Given both, it keeps within the smaller.`,
		Example: "  baton doc compress HANDOFF.md --level minimal\n  baton doc compress state.json --tokens 800",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if level+protocol == "" && !cmd.Flags().Changed("tokens") {
				return errors.New("say how far to shorten it: --level standard, minimal or emergency, or --tokens N")
			}
			if o.Level, err = handoff.ParseLevel(level); err != nil {
				return err
			}
			if o.Protocol, err = handoff.ParseProtocol(protocol); err != nil {
				return err
			}
			if cmd.Flags().Changed("tokens") && o.Tokens < 1 {
				return fmt.Errorf("--tokens must be at least 1, not %d", o.Tokens)
			}
			state, err := cli.ReadState(cmd, args[0], nil)
			if err != nil {
				return err
			}
			view := state.View(o)
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), map[string]any{
					"level": view.Level, "text": view.Text, "tokens": view.Tokens, "facts": view.Facts, "shown": view.Shown, "left_out": view.LeftOut})
			}
			term.Printf(cmd.OutOrStdout(), "%s\n", strings.TrimRight(view.Text, "\n"))
			term.Printf(cmd.ErrOrStderr(), "Level %s: about %s, with %d of %s.\n",
				view.Level, progress.Count(view.Tokens, "token"), view.Shown, progress.Count(view.Facts, "fact"))
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&level, "level", "", "the `LEVEL`: full, standard (2,000 tokens), minimal (500) or emergency (100)")
	f.IntVar(&o.Tokens, "tokens", 0, "keep within `N` tokens, at the richest level that fits")
	f.StringVar(&protocol, "protocol", "", "the `STYLE`: hybrid_state (default), hybrid_min, natural or compressed")
	f.BoolVar(&asJSON, "json", false, "print the text and its counts as JSON")
	cli.Choices(cmd, "level", "full", "standard", "minimal", "emergency")
	cli.Choices(cmd, "protocol", "hybrid_state", "hybrid_min", "natural", "compressed")
	return cmd
}

func docCheckCommand() *cobra.Command {
	var dir string
	var least int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check DOC",
		Short: "Validate a handoff, and score how well it serves its receiver",
		Long: `Validate a handoff and score it out of 100, with a reason for each finding.
Exit status 1 means that it is invalid, or scores below --min-score.`,
		Example: "  baton doc check HANDOFF.md\n  baton doc check state.json --workspace ~/src/app --min-score 80",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkWorkspace(dir); err != nil {
				return err
			}
			state, err := cli.ReadState(cmd, args[0], nil)
			var a handoff.Assessment
			if invalid, ok := errors.AsType[*handoff.ValidationError](err); ok {
				a.Findings = []handoff.Finding{{Field: strings.Join(invalid.Fields, ", "), Message: invalid.Error(), Points: 100}}
			} else if err != nil {
				return err
			} else {
				a = handoff.Check(state, handoff.CheckOptions{Exists: existsIn(dir)})
			}
			if err := printAssessment(cmd, a, err == nil, asJSON); err != nil {
				return err
			}
			switch {
			case err != nil:
				return cli.Failed(err)
			case a.Score < least:
				return cli.Failed(fmt.Errorf("the score of %d is below %d", a.Score, least))
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&dir, "workspace", ".", "the `DIR` in which its files should exist")
	f.IntVar(&least, "min-score", 0, "fail below a score of `N`")
	f.BoolVar(&asJSON, "json", false, "print the score and the findings as JSON")
	return cmd
}

func checkWorkspace(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the workspace %s is not a folder", dir)
	}
	return nil
}

func existsIn(dir string) func(string) bool {
	return func(path string) bool {
		if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		_, err := os.Stat(path)
		return err == nil
	}
}

func printAssessment(cmd *cobra.Command, a handoff.Assessment, valid, asJSON bool) error {
	if asJSON {
		return cli.PrintJSON(cmd.OutOrStdout(), struct {
			Valid bool `json:"valid"`
			handoff.Assessment
		}{valid, a})
	}
	term.Printf(cmd.OutOrStdout(), "Score: %d of 100\n", a.Score)
	for _, f := range a.Findings {
		term.Printf(cmd.OutOrStdout(), "%5d  %s: %s\n", -f.Points, f.Field, term.Line(f.Message))
	}
	return nil
}
