package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/pickup"
	"example.com/baton/internal/saved"
	"example.com/baton/internal/transcript"
)

type pickupOptions struct {
	from, with, name string
	asJSON           bool
}

func pickupCommand(bus *cli.Bus) *cobra.Command {
	var o pickupOptions
	cmd := &cobra.Command{
		Use:   "pickup [-- ARGUMENT...]",
		Short: "Save the latest session of a coding assistant as a handoff, and carry on in another",
		Long: `Find the latest Claude Code, Codex or Gemini CLI transcript of this repository, save it as a handoff,
and print that. It needs no set-up. With --with, start an assistant on the handoff: arguments after --
go to that program, and the prompt follows them.`,
		Example: `  baton pickup
  baton pickup --with codex
  baton pickup --from claude --with codex -- exec --sandbox workspace-write`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && (o.with == "" || cmd.ArgsLenAtDash() != 0) {
				return fmt.Errorf("unexpected %q: name an assistant with --from or --with, and put the latter's arguments after --", args[0])
			}
			return o.run(cmd, bus, args)
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.from, "from", "", "take the latest session of this `ASSISTANT` only")
	f.StringVar(&o.with, "with", "", "start this `ASSISTANT` on the handoff: "+strings.Join(assistant.Names(), ", "))
	f.StringVar(&o.name, "name", "", "save under this `NAME` (default the Git branch)")
	f.BoolVar(&o.asJSON, "json", false, "print the saved state as JSON")
	cmd.MarkFlagsMutuallyExclusive("with", "json")
	for _, flag := range []string{"from", "with"} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(assistant.Names(), cobra.ShellCompDirectiveNoFileComp))
	}
	return cmd
}

func (o pickupOptions) run(cmd *cobra.Command, bus *cli.Bus, args []string) error {
	var next *exec.Cmd
	dir, err := pickup.Folder(assistantWorkspace(""))
	if err == nil && o.with != "" {
		next, err = assistantCommand(o.with, dir, args)
	}
	if err != nil {
		return err
	}
	session, file, noSession := latestSession(dir, o.from)
	if noSession != nil && bus.Absent() {
		return noSession
	}
	var prompt string
	err = atDesk(cmd, bus, dir, o.name, func(desk pickup.Desk) error {
		entry, found := o.savedByOpenCode(cmd, desk, file.Changed)
		if !found {
			if noSession != nil {
				return noSession
			}
			if entry, err = take(cmd, desk, file, session); err != nil {
				return err
			}
		}
		if o.asJSON {
			return cli.PrintJSON(cmd.OutOrStdout(), entry.State)
		}
		prompt = term.Clean(desk.Prompt(cmd.Context(), entry))
		if next == nil {
			term.Printf(cmd.OutOrStdout(), "%s\n", prompt)
		}
		return nil
	})
	if err != nil || next == nil {
		return err
	}
	next.Args = append(next.Args, prompt)
	next.Stdin, next.Stdout, next.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the terminal sends it to the assistant too, and it is meant for that
	if err := next.Run(); err != nil {
		return cli.Failed(fmt.Errorf("%s: %w", o.with, err))
	}
	return nil
}

// savedByOpenCode returns the saved work if opencode, which leaves no transcript to find, added to it after a time.
func (o pickupOptions) savedByOpenCode(cmd *cobra.Command, desk pickup.Desk, after time.Time) (saved.Entry, bool) {
	entry, err := desk.Saved(cmd.Context())
	wanted := o.from == "" || strings.EqualFold(o.from, assistant.OpenCode)
	if err != nil || !wanted || entry.State.From != assistant.OpenCode || !entry.Updated.After(after) {
		return saved.Entry{}, false
	}
	term.Printf(cmd.ErrOrStderr(), "Took %q, which opencode saved %s ago\n", entry.Name, progress.Duration(time.Since(entry.Updated)))
	return entry, true
}

func take(cmd *cobra.Command, desk pickup.Desk, file transcript.File, session transcript.Session) (saved.Entry, error) {
	if err := desk.KeepLeadUp(cmd.Context(), file, session); err != nil {
		return saved.Entry{}, err
	}
	entry, err := desk.Take(cmd.Context(), session)
	if err == nil {
		term.Printf(cmd.ErrOrStderr(), "Saved as %q: the %s session of %s ago, from %s\n",
			entry.Name, file.Assistant.Title, progress.Duration(time.Since(file.Changed)), file.Path)
	}
	return entry, err
}

// assistantCommand prepares an assistant to take a prompt as one more argument.
func assistantCommand(name, dir string, args []string) (*exec.Cmd, error) {
	a, err := assistant.Named(name)
	if err != nil {
		return nil, err
	}
	path, err := a.Find()
	if err != nil {
		return nil, err
	}
	if slices.Contains([]string{".cmd", ".bat"}, strings.ToLower(filepath.Ext(path))) {
		return nil, fmt.Errorf("%s is a batch file, which would run parts of the handoff as commands: paste what baton pickup prints", path)
	}
	if len(args) == 0 {
		args = map[string][]string{assistant.Gemini: {"--prompt-interactive"}, assistant.OpenCode: {"--prompt"}}[a.Name]
	}
	next := exec.Command(path, args...)
	next.Dir = dir // the handoff's paths start there
	next.Env = append(next.Environ(), pickedUp+"=1")
	return next, nil
}

// latestSession passes over sessions in which the person said nothing.
func latestSession(dir, from string) (transcript.Session, transcript.File, error) {
	sources := assistant.All
	if from != "" {
		a, err := assistant.Named(from)
		if err != nil {
			return transcript.Session{}, transcript.File{}, err
		}
		sources = []assistant.Assistant{a}
	}
	for file := range transcript.Find(dir, time.Time{}) {
		if !slices.Contains(sources, file.Assistant) {
			continue
		}
		session, err := transcript.ReadFile(file.Assistant, file.Path)
		if err != nil && !errors.Is(err, transcript.ErrUnknownFormat) || session.HasRequest() {
			return session, file, err
		}
	}
	var places []string
	for _, a := range sources {
		if folder := transcript.Folder(a); folder != "" {
			places = append(places, folder)
		}
	}
	err := cli.Failed(fmt.Errorf("found no session of %s in %s", dir, strings.Join(places, ", ")))
	if len(places) == 0 {
		err = errors.New("there are no transcripts to read: opencode keeps none as files, and baton setup saves its work as it goes")
	}
	return transcript.Session{}, transcript.File{}, err
}
