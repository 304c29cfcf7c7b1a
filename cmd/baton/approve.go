package main

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
)

func approveCommand(bus *cli.Bus) *cobra.Command {
	var (
		verdict   = baton.Verdict{Approved: true}
		arguments string
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "approve RUN [CALL]",
		Short: "Let a gated call run",
		Long:  "Let a gated call run: the one named, or else the one that would run first.\nbaton status RUN shows the calls that wait.",
		Example: `  baton status --status waiting
  baton approve r1
  baton approve r1 --always
  baton approve r1 --arguments '{"command": "go test ./export"}'`,
		Args: cobra.RangeArgs(1, 2),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			edited, err := readText(cmd, arguments)
			if err == nil && edited == "" && cmd.Flags().Changed("arguments") {
				return errors.New("--arguments is empty: give a JSON object, or leave the flag out to approve the call as it is")
			}
			verdict.Arguments = json.RawMessage(edited)
			return err
		},
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			verdict.Call = namedCall(args)
			call, err := c.Decide(cmd.Context(), args[0], verdict)
			if err != nil {
				return err
			}
			done := "Approved " + call.ID + ": " + progress.Call(call)
			if verdict.Always {
				done += ", and " + progress.Always(call) + " for the rest of the run"
			}
			return reportAct(cmd, c, args[0], done, asJSON)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&verdict.Always, "always", false, "also approve, for the rest of the run, the very same command, or else any call of the tool")
	f.StringVar(&arguments, "arguments", "", "run it with this `JSON` object in place of the model's arguments, or - for standard input")
	bindBy(cmd, &verdict.By)
	f.BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

func denyCommand(bus *cli.Bus) *cobra.Command {
	var (
		verdict baton.Verdict
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:     "deny RUN [CALL]",
		Short:   "Refuse a gated call, and tell the model why",
		Example: `  baton deny r1 --reason "Use the staging database"`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			verdict.Call = namedCall(args)
			call, err := c.Decide(cmd.Context(), args[0], verdict)
			if err != nil {
				return err
			}
			return reportAct(cmd, c, args[0], "Denied "+call.ID+": "+progress.Call(call), asJSON)
		}),
	}
	cmd.Flags().StringVar(&verdict.Reason, "reason", "", "`TEXT` for the model")
	bindBy(cmd, &verdict.By)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

func namedCall(args []string) string {
	if len(args) < 2 {
		return ""
	}
	return args[1]
}
