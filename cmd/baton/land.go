package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/changes"
	"example.com/baton/internal/gitrepo"
)

func landCommand(bus *cli.Bus) *cobra.Command {
	var (
		landing baton.Landing
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "land RUN",
		Short: "Commit what a run changed, on a branch of its own or on top of another",
		Long: `Commit what a run changed on the branch baton/RUN, as you, without touching the working tree.

With --into, the commit goes on top of that branch, whose checkout is brought up to date. A conflict or a failed
check changes nothing, and gives exit status 1. Nothing is pushed, and no uncommitted work is overwritten.`,
		Example: `  baton land r1
  baton land r1 --into main --check "go test ./..."`,
		Args: cobra.ExactArgs(1),
		RunE: bus.Existing(func(cmd *cobra.Command, c *baton.Client, args []string) error {
			if err := checkLanding(cmd, landing); err != nil {
				return err
			}
			landing.Output = cleanWriter{cmd.ErrOrStderr()}
			landed, err := c.Land(cmd.Context(), args[0], landing)
			if err != nil {
				return err
			}
			for _, note := range landed.Notes {
				term.Printf(cmd.ErrOrStderr(), "%s\n", note)
			}
			if asJSON {
				return errors.Join(cli.PrintJSON(cmd.OutOrStdout(), landed), landingFailure(cmd, landed))
			}
			switch {
			case landed.Outcome == baton.LandCommitted:
				term.Printf(cmd.OutOrStdout(), "Landed %s on %s as %.7s\n", landed.Run, landed.Branch, landed.Commit)
			case landed.Outcome == baton.LandNothingNew && landed.Commit != "":
				term.Printf(cmd.OutOrStdout(), "%s is on %s already, as %.7s\n", landed.Run, landed.Branch, landed.Commit)
			case landed.Outcome == baton.LandNothingNew:
				term.Printf(cmd.OutOrStdout(), "%s has no changes to land on %s\n", landed.Run, landed.Branch)
			}
			return landingFailure(cmd, landed)
		}),
	}
	f := cmd.Flags()
	f.StringVar(&landing.Into, "into", "", "put the commit on top of `BRANCH`, and move that")
	f.StringVar(&landing.Check, "check", "", "move the branch only if the shell `COMMAND` passes in a checkout of the result")
	f.StringVar(&landing.Repository, "repo", "", "the repository's `DIR` (default the one here, else the one that the run came from)")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("repo"))
	return cmd
}

// checkLanding refuses an empty value, as of a variable that is not set: the run would land unchecked, or elsewhere.
func checkLanding(cmd *cobra.Command, l baton.Landing) error {
	for _, name := range []string{"into", "check", "repo"} {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	if l.Check != "" && l.Into == "" {
		return errors.New("--check needs --into")
	}
	return nil
}

// landingFailure says why a run did not land, if it did not, and how to send it back.
func landingFailure(cmd *cobra.Command, l baton.Landed) error {
	var cause string
	switch l.Outcome {
	case baton.LandConflict:
		cause = fmt.Sprintf("%s has conflicts in %s", l.Run, changes.List(l.Conflicts))
	case baton.LandCheckFailed:
		cause = fmt.Sprintf("the check failed on %s with %s", l.Branch, l.Run)
	default:
		return nil
	}
	line := cli.Hint(cmd, "continue", l.Run, l.Request)
	if l.Onto != "" {
		line = cli.Hint(cmd, "continue", l.Run, "--onto", l.Onto, l.Request) + cli.Given(cmd, "repo")
	}
	return cli.Failed(fmt.Errorf("%s, so nothing has changed. To send it back to the team:\n  %s", cause, line))
}

// adviseOnChanges says how to see and to commit what a run changed, if it changed anything.
func adviseOnChanges(cmd *cobra.Command, c *baton.Client, s baton.Status) {
	var opening string
	var changed, inRepository bool
	if s.Files != nil {
		opening = "The run worked on a copy. To see what it changed"
		changed, inRepository = s.Files.Tree != s.Files.Seed, s.Files.Base.Repository != ""
	} else {
		opening = "To see what the run changed"
		recorded, err := c.Changes(cmd.Context(), s.ID)
		changed = err == nil && len(recorded.Files) > 0
		_, inRepository = gitrepo.Of(s.Workspace)
	}
	if !changed {
		return
	}
	term.Printf(cmd.ErrOrStderr(), "%s: %s\n", opening, cli.Hint(cmd, "diff", s.ID))
	if inRepository {
		term.Printf(cmd.ErrOrStderr(), "To commit that on a branch: %s\n", cli.Hint(cmd, "land", s.ID))
	}
}

// cleanWriter spells out the control characters in what a check prints.
type cleanWriter struct{ to io.Writer }

func (w cleanWriter) Write(p []byte) (int, error) {
	term.Printf(w.to, "%s", p)
	return len(p), nil
}
