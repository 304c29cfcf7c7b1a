package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/hook"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/host"
	"example.com/baton/internal/pickup"
	"example.com/baton/internal/transcript"
)

// How long an assistant is kept waiting, at most, and how long a save may go on without it.
const (
	startPatience = 5 * time.Second
	guardPatience = 2 * time.Second
	savePatience  = time.Second
	saveTimeout   = time.Minute
)

// pickedUp tells the hooks of an assistant that `baton pickup` started that its prompt has the handoff.
const pickedUp = "BATON_PICKED_UP"

// refusal is the one error of a hook that gives exit status 2, which tells the assistant to block what it was about to do.
type refusal string

func (r refusal) Error() string { return string(r) }

func hookCommand(bus *cli.Bus) *cobra.Command {
	var inPlace bool
	cmd := &cobra.Command{
		Use:   "hook ASSISTANT",
		Short: "Act on an event of a coding assistant, as baton setup arranges",
		Long: `Act on a hook's JSON from standard input: save the work when the assistant stops, fails, compacts
or exits, print it when a session starts, and refuse a file tool's write to a path that another holds.
Only that refusal gives exit status 2. With BATON_HOOKS=off it does nothing.`,
		Example:   `  echo '{"hook_event_name": "SessionStart"}' | baton hook claude`,
		ValidArgs: assistant.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := runHook(cmd, bus, strings.Join(args, " "), inPlace)
			if _, refused := errors.AsType[refusal](err); err != nil && !refused {
				return cli.Failed(err)
			}
			return err
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return cli.Failed(err) })
	cmd.Flags().BoolVar(&inPlace, "wait", false, "wait until the work is saved, and not just for a second")
	return cmd
}

func runHook(cmd *cobra.Command, bus *cli.Bus, name string, inPlace bool) error {
	a, err := assistant.Named(name)
	if err != nil {
		return err
	}
	var input []byte
	err = within(cmd, startPatience, func() (err error) {
		input, err = io.ReadAll(cmd.InOrStdin())
		return err
	})
	if err != nil || os.Getenv("BATON_HOOKS") == "off" {
		return err
	}
	event, err := hook.Parse(a, input)
	if err != nil {
		return err
	}
	if event.Saves() && !inPlace {
		return saveApart(input)
	}
	if err := os.Chdir(cmp.Or(event.Dir, ".")); err != nil {
		return err
	}
	switch {
	case event.Saves():
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE) // the assistant and its terminal may be gone before this is done
		return within(cmd, saveTimeout, func() error { return saveSession(cmd, bus, event) })
	case event.Starts() && (os.Getenv(pickedUp) == "" || event.Source != "startup"):
		return within(cmd, startPatience, func() error { return startSession(cmd, bus, event) })
	case len(event.Writes()) > 0:
		return within(cmd, guardPatience, func() error { return guardWrite(cmd, bus, event) })
	}
	return nil
}

// within gives up on work that takes too long, whatever it waits for. A panic would exit with status 2, so it becomes an error.
func within(cmd *cobra.Command, limit time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the hook failed: %v", cause)
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		return err
	case <-cmd.Context().Done():
		return context.Cause(cmd.Context())
	case <-time.After(limit):
		return fmt.Errorf("the hook gave up after %v", limit)
	}
}

// saveApart saves in a process of its own, which goes on if it takes longer than the assistant should wait.
func saveApart(input []byte) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var complaint strings.Builder
	saver := exec.Command(self, append(os.Args[1:], "--wait")...)
	saver.Stderr = &complaint
	stdin, err := saver.StdinPipe()
	if err = cmp.Or(err, saver.Start()); err != nil {
		return err
	}
	_, _ = stdin.Write(input) // if this fails, so does the saver
	_ = stdin.Close()
	done := make(chan error, 1)
	go func() { done <- saver.Wait() }()
	select {
	case err := <-done:
		if err != nil {
			return fmt.Errorf("nothing was saved: %s", cmp.Or(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "baton: ")), err.Error()))
		}
	case <-time.After(savePatience):
	}
	return nil
}

// atDesk runs work with the bus, on what the workspace has under a name.
func atDesk(cmd *cobra.Command, bus *cli.Bus, dir, name string, work func(pickup.Desk) error) error {
	return bus.With(func(_ *cobra.Command, c *baton.Client, _ []string) error {
		desk, err := pickup.At(c.SavedStore(), assistantWorkspace(dir), name)
		if err != nil {
			return err
		}
		return work(desk)
	})(cmd, nil)
}

func saveSession(cmd *cobra.Command, bus *cli.Bus, event hook.Event) error {
	session, err := event.Read()
	if event.Name == "SessionEnd" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, transcript.ErrUnknownFormat)) {
		return nil // it ended before anything was said
	} else if err != nil {
		return err
	}
	return atDesk(cmd, bus, "", "", func(desk pickup.Desk) error {
		if _, err := desk.Keep(cmd.Context(), session); !errors.Is(err, baton.ErrNotSaved) {
			return err
		}
		return nil
	})
}

func startSession(cmd *cobra.Command, bus *cli.Bus, event hook.Event) error {
	dir, err := pickup.Folder(assistantWorkspace(""))
	if err != nil {
		return err
	}
	before, found := pickup.Recent(dir, event.Transcript)
	if !found && bus.Absent() {
		return nil
	}
	return atDesk(cmd, bus, dir, "", func(desk pickup.Desk) error {
		if found && event.Source != "compact" {
			if err := desk.CatchUp(cmd.Context(), before); err != nil {
				term.Printf(cmd.ErrOrStderr(), "baton: the session before this one was not saved: %v\n", err)
			}
		}
		output, err := event.Start(cmd.Context(), desk)
		term.Printf(cmd.OutOrStdout(), "%s", output)
		return err
	})
}

func guardWrite(cmd *cobra.Command, bus *cli.Bus, event hook.Event) error {
	if o := bus.Options(); o.URL == "" && o.NATSContext == "" && !host.Served(bus.DataDir()) {
		return nil // nobody is there to hold a path
	}
	c, err := bus.Connect(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	leases, _, err := c.Locks(cmd.Context())
	if why := event.Refusal(cmd.Context(), leases); why != "" {
		return refusal(why)
	}
	return err
}

// mcpHookCommand is for Claude Code settings that were written by hand.
func mcpHookCommand(bus *cli.Bus, dir *string) *cobra.Command {
	var name string
	act := func(cmd *cobra.Command) error {
		input, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return err
		}
		claude, _ := assistant.Named(assistant.Claude)
		event, err := hook.Parse(claude, input)
		if err != nil {
			return err
		}
		return atDesk(cmd, bus, *dir, name, func(desk pickup.Desk) error {
			switch event.Name {
			case "PreCompact":
				session, err := event.Read()
				if err != nil {
					return err
				}
				return desk.Add(cmd.Context(), session)
			case "SessionStart":
				entry, err := desk.Saved(cmd.Context())
				if err == nil {
					term.Printf(cmd.OutOrStdout(), "%s\n", desk.Reminder(cmd.Context(), entry))
				} else if !errors.Is(err, baton.ErrNotSaved) {
					return err
				}
				return nil
			}
			return fmt.Errorf("hook_event_name is %.40q: want PreCompact or SessionStart", event.Name)
		})
	}
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Save before Claude Code compacts its context, and resume afterwards",
		Long: `Act on a Claude Code hook, whose JSON comes on standard input. PreCompact adds the session to the
saved handoff, and SessionStart prints that. The hooks of baton setup do this and more.`,
		Example: `  echo '{"hook_event_name": "SessionStart"}' | baton mcp hook`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := within(cmd, saveTimeout, func() error { return act(cmd) }); err != nil {
				return cli.Failed(err) // exit status 2 would tell Claude Code to block the compaction
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the saved handoff's `NAME` (default the Git branch)")
	return cmd
}
