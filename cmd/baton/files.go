package main

import (
	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
)

func filesCommand(bus *cli.Bus) *cobra.Command {
	var (
		dir    string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "files RUN --out DIR",
		Short:   "Write the files that travel with a run into a folder",
		Long:    "Write the files that travel with a run into a folder. Files of the same name are replaced, and none is deleted.",
		Example: "  baton files r1 --out result",
		Args:    cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			if err := c.ExportFiles(cmd.Context(), args[0], dir); err != nil {
				return err
			}
			if asJSON {
				return cli.PrintJSON(cmd.OutOrStdout(), map[string]string{"id": args[0], "out": dir})
			}
			term.Printf(cmd.OutOrStdout(), "The files of %s are in %s\n", args[0], dir)
			return nil
		}),
	}
	cmd.Flags().StringVar(&dir, "out", "", "the `DIR` to write to")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}
