package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// runHere does a task in this process and shows its progress on standard error. Gated calls
// are approved if yes is set. On a terminal, the person is asked about them and answers questions, and
// what else they type is said to the run. Elsewhere that is left to other commands.
// A run that fails is no error: pass its status to [printResult].
func runHere(cmd *cobra.Command, c *baton.Client, w baton.Worker, t baton.Task, yes bool) (baton.Status, error) {
	t.ID = cmp.Or(t.ID, baton.NewID())
	if yes {
		w.Approve = func(context.Context, baton.Approval) error { return nil }
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	var attending sync.WaitGroup
	var started atomic.Bool
	// Not before the run has started: its id may turn out to be another task's.
	w.Ready = sync.OnceFunc(func() {
		started.Store(true)
		term.Printf(cmd.ErrOrStderr(), "Run %s, team %s\n", t.ID, w.Team.Name)
		following := make(chan struct{})
		a := &attendant{cmd: cmd, client: c, run: t.ID, out: cmd.ErrOrStderr(), approving: yes, began: sync.OnceFunc(func() { close(following) })}
		a.listens = term.IsTerminal(cmd.InOrStdin()) && term.IsTerminal(a.out)
		attending.Go(func() {
			defer a.began()
			if err := a.attend(ctx); err != nil && ctx.Err() == nil {
				term.Printf(a.out, "The run's progress cannot be shown: %v\n", err)
			}
		})
		<-following // or the start of the first reply could be missed
	})
	s, err := c.Run(ctx, w, t)
	if err != nil {
		stop()
	} else {
		w.Ready()
	}
	attending.Wait()
	if err != nil && cmd.Context().Err() != nil {
		if !started.Load() {
			return s, errors.New("interrupted before any work was done")
		}
		again := runAgain(cmd, t.ID)
		if yes {
			again += " --yes"
		}
		err = errors.New("interrupted, and nothing is lost. To go on:\n  " + again)
	}
	return s, err
}

// runAgain returns the command that serves a run as cmd does.
func runAgain(cmd *cobra.Command, id string) string {
	return cli.Hint(cmd, "run", "--id", id) + cli.Given(cmd, "config", "workspace", "provider", "model")
}

// printResult writes the output of a run that has ended, or its whole status. It fails unless the run completed.
func printResult(cmd *cobra.Command, s baton.Status, asJSON bool) error {
	if asJSON {
		if err := cli.PrintJSON(cmd.OutOrStdout(), s); err != nil {
			return err
		}
	} else if s.Output != "" {
		term.Printf(cmd.OutOrStdout(), "%s\n", strings.TrimRight(s.Output, "\r\n"))
	}
	if !asJSON && len(s.Result) > 0 {
		term.Printf(cmd.ErrOrStderr(), "Result: %s\n", progress.JSON(s.Result))
	}
	for _, warning := range s.Warnings {
		term.Printf(cmd.ErrOrStderr(), "Warning: %s\n", term.Line(warning))
	}
	return outcome(s)
}

func outcome(s baton.Status) error {
	if s.Status == events.Completed {
		return nil
	}
	return cli.Failed(fmt.Errorf("run %s %s: %s", s.ID, s.Status, s.Error))
}
