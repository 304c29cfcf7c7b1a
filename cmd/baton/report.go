package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/report"
)

func reportCommand(bus *cli.Bus) *cobra.Command {
	var to string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report RUN",
		Short: "Write a run's report: handoffs, decisions, files, commands and tool calls",
		Long: `Write the report of a run, ended or not: the handoff flow, with each handoff's size
and how many of its facts the receiver's view held; the decisions; the provider and
model; the files written; each command with its folder, exit code and output; and
each turn's tool calls and results, under HandoffKit's field names.`,
		Example: "  baton report r1 > report.md\n  baton report r1 --to json",
		Args:    cobra.ExactArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			to = strings.ToLower(to)
			if to != "markdown" && to != "json" {
				return fmt.Errorf("--to takes markdown or json, not %.80q", to)
			}
			return nil
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			r, err := report.Read(cmd.Context(), c, args[0])
			if err != nil {
				return err
			}
			if asJSON || to == "json" {
				return cli.PrintJSON(cmd.OutOrStdout(), r)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), r.Markdown())
			return err
		}),
	}
	cmd.Flags().StringVar(&to, "to", "markdown", "the `FORM`: markdown or json")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --to json")
	cli.Choices(cmd, "to", "markdown", "json")
	return cmd
}
