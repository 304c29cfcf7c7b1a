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
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff RUN",
		Short: "Print what a run changed in its own copy of the files, as a patch",
		Example: `  baton run --id r1 --files . "Add CSV export"
  baton diff r1 | git apply`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			out := cmd.OutOrStdout()
			if !asJSON && !term.IsTerminal(out) {
				return c.Diff(cmd.Context(), args[0], out) // byte for byte, or it would not apply
			}
			var patch strings.Builder
			if err := c.Diff(cmd.Context(), args[0], &patch); err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(out, map[string]string{"id": args[0], "patch": patch.String()})
			}
			_, err := io.WriteString(out, term.StyleOf(out).Patch(patch.String()))
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
