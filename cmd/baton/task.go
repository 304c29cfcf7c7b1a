package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/pkg/events"
)

// taskFlags are the flags by which run and submit describe a task.
type taskFlags struct {
	task           baton.Task
	from, priority string
}

func (t *taskFlags) bind(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&t.task.ID, "id", "", "the run's `ID` (default a new one); the same id twice is the same run")
	f.StringVar(&t.from, "from", "", "start from the handoff in `DOC`: JSON, Markdown or HandoffKit, or - for standard input")
	f.StringArrayVar(&t.task.Constraints, "constraint", nil, "`TEXT` that every agent gets word for word; may be repeated")
	f.Var(contextFlag{cmd, &t.task.Context}, "context", "`KEY=VALUE` or a JSON object, which tools can read and no model sees; may be repeated. A bare name is the nats CLI's saved context")
	f.StringVar(&t.task.Files, "files", "", "work on a copy of `DIR`, which travels with the handoffs")
	f.StringVar(&t.priority, "priority", "", "the run's `PRIORITY` when workers or a provider's rate are scarce: high, normal or low")
	cli.Choices(cmd, "priority", "high", "normal", "low")
}

// taskArgument accepts at most one task.
func taskArgument(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("the task is one argument, not %d: put it in quotes", len(args))
	}
	return nil
}

// read returns the task, which is blank only if none was given.
func (t taskFlags) read(cmd *cobra.Command, args []string) (task baton.Task, err error) {
	task = t.task
	if task.Priority, err = events.ParsePriority(t.priority); err != nil {
		return task, err
	}
	if cmd.Flags().Changed("id") {
		if err := events.CheckID(task.ID); err != nil {
			return task, err
		}
	}
	if len(args) > 0 {
		if task.Text, err = t.text(cmd, args[0]); err != nil {
			return task, err
		}
		if strings.TrimSpace(task.Text) == "" {
			return task, errors.New("the task is empty")
		}
	}
	if t.from != "" {
		task.State, err = cli.ReadState(cmd, t.from, sorter(cmd))
	}
	return task, err
}

func (t taskFlags) text(cmd *cobra.Command, arg string) (string, error) {
	if arg == "-" && t.from == "-" {
		return "", errors.New("standard input can hold the task or --from, not both")
	}
	return readText(cmd, arg)
}

var errNoTask = errors.New("there is no task: give it as an argument, as - for standard input, or with --from")

func blank(t baton.Task) bool { return t.Text == "" && t.State.Task == "" && t.Campaign == nil }
