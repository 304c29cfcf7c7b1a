// Package cli is what the three commands share: how they start and exit, and their flags.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
)

type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Failed marks an error as a run or a check that failed, for exit status 1.
// Any other error is bad usage or bad input, and gives 2.
func Failed(err error) error { return failure{err} }

// Main runs a command and returns its exit status. The first interrupt or
// SIGTERM ends the command's context, and a second one ends the process.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	root.Version, root.SilenceErrors, root.SilenceUsage = baton.Version(), true, true
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetErr(term.ScreenOf(root.ErrOrStderr())) // so that warnings go above a live view
	refuseUnknownTopics(root)
	completeFolders(root)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	term.Printf(root.ErrOrStderr(), "%s: %v\n", root.Name(), err)
	if !started {
		term.Printf(root.ErrOrStderr(), "Try: %s --help\n", cmd.CommandPath())
	}
	if _, failed := errors.AsType[failure](err); failed || ctx.Err() != nil {
		return 1
	}
	return 2
}

// refuseUnknownTopics makes Cobra's own commands fail on a word that they do not know, where they would exit with 0.
func refuseUnknownTopics(root *cobra.Command) {
	if !root.HasSubCommands() {
		return
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.Example = "  source <(" + root.Name() + " completion bash)"
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// PrintJSON writes v indented. What a terminal would act on is escaped, which leaves the JSON's meaning as it is.
func PrintJSON(w io.Writer, v any) error {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, term.Clean(buf.String()))
	return err
}
