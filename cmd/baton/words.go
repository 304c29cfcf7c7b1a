package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/internal/textfile"
)

// runAndText accepts a run and a person's words to it.
func runAndText(_ *cobra.Command, args []string) error {
	switch {
	case len(args) < 2:
		return fmt.Errorf("a run and a text are needed, which are 2 arguments, not %d", len(args))
	case len(args) > 2:
		return fmt.Errorf("the text is one argument, not %d: put it in quotes", len(args)-1)
	}
	return nil
}

// readText returns an argument, or for "-" what standard input holds.
func readText(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	data, err := cli.ReadInput(cmd, arg)
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	return strings.TrimSpace(text), err
}

// bindBy adds the flag that says whose word or decision the log records.
func bindBy(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "by", "", "record it under this `NAME` (default USER@HOST)")
}
