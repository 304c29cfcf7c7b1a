package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
)

func waitCommand(bus *cli.Bus) *cobra.Command {
	var (
		timeout time.Duration
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:     "wait RUN",
		Short:   "Wait for a run to end, and print its output",
		Long:    "Wait for a run to end, and print its output. The exit status is 0 only if it completed.",
		Example: "  baton wait r1 --timeout 10m --json",
		Args:    cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			s, err := c.Status(cmd.Context(), args[0])
			switch {
			case err != nil:
				return err
			case s.Status.Ended():
				return printResult(cmd, s, asJSON)
			}
			sayIfUnserved(cmd, c, s)
			return awaitResult(cmd, c, s.ID, timeout, asJSON)
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long, and leave the run as it is (default never)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run's status as JSON")
	return cmd
}

func awaitResult(cmd *cobra.Command, c *baton.Client, id string, timeout time.Duration, asJSON bool) error {
	ctx, cancel := cmd.Context(), func() {}
	if timeout != 0 {
		ctx, cancel = context.WithTimeout(ctx, timeout)
	}
	defer cancel()
	s, err := c.Wait(ctx, id)
	switch {
	case err == nil:
		return printResult(cmd, s, asJSON)
	case cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted, and the run goes on. To wait again: %s", cli.Hint(cmd, "wait", id))
	case ctx.Err() == nil:
		return err
	}
	last, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	switch s, err = c.Status(last, id); {
	case err != nil:
		return cli.Failed(fmt.Errorf("timed out after %s, and run %s cannot be read: %w", timeout, id, err))
	case s.Status.Ended():
		return printResult(cmd, s, asJSON)
	case asJSON:
		if err := cli.PrintJSON(cmd.OutOrStdout(), s); err != nil {
			return err
		}
	}
	return cli.Failed(fmt.Errorf("timed out after %s: run %s is %s", timeout, id, standing(s.Status, s.WaitingFor)))
}
