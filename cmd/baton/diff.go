package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

func diffCommand(bus *cli.Bus) *cobra.Command {
	var asJSON, stat bool
	cmd := &cobra.Command{
		Use:   "diff RUN",
		Short: "Print what a run changed, as a patch",
		Long:  "Print what a run changed, as a patch. Standard error says what is missing, and where another run or a person may have had a hand.",
		Example: `  baton diff r1 --stat
  baton diff r1 | git apply`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			switch {
			case asJSON:
				return printChangesAsJSON(cmd, c, args[0])
			case stat:
				return printChangedFiles(cmd, c, args[0])
			}
			return printPatch(cmd, c, args[0])
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "print a line for each file, in place of the patch")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printPatch(cmd *cobra.Command, c *baton.Client, id string) error {
	out := cmd.OutOrStdout()
	if !term.IsTerminal(out) {
		return c.Diff(cmd.Context(), id, out) // byte for byte, or it would not apply
	}
	var patch strings.Builder
	if err := c.Diff(cmd.Context(), id, &patch); err != nil {
		return err
	}
	_, err := io.WriteString(out, term.StyleOf(out).Patch(patch.String()))
	return err
}

func printChangedFiles(cmd *cobra.Command, c *baton.Client, id string) error {
	changes, err := c.Changes(cmd.Context(), id)
	for _, f := range changes.Files {
		term.Printf(cmd.OutOrStdout(), "%s\n", term.Line(f.String()))
	}
	for _, note := range changes.Notes {
		term.Printf(cmd.ErrOrStderr(), "%s\n", note)
	}
	return err
}

func printChangesAsJSON(cmd *cobra.Command, c *baton.Client, id string) error {
	changes, err := c.Changes(cmd.Context(), id)
	if err != nil {
		return err
	}
	var patch strings.Builder
	if err := c.Diff(cmd.Context(), id, &patch); err != nil {
		return err
	}
	return cli.PrintJSON(cmd.OutOrStdout(), struct {
		ID    string `json:"id"`
		Patch string `json:"patch"`
		baton.Changes
	}{id, patch.String(), changes})
}
