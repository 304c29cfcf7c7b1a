package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

// assistantWorkspace defaults to the Git root, so that assistants in different folders of a repository meet.
func assistantWorkspace(given string) string {
	root, _ := workspace.GitRoot(".")
	return cmp.Or(given, root, ".")
}

// namedState returns the latest handoff of a run, else one that an assistant saved.
// Given a workspace, it looks for a saved one only.
func namedState(ctx context.Context, c *baton.Client, name, dir string) (baton.State, error) {
	var noRun error
	if dir == "" && events.CheckID(name) == nil {
		s, err := c.Status(ctx, name)
		noRun = err
		if !errors.Is(err, baton.ErrNotFound) {
			return s.State, err
		}
	}
	saved, err := c.Saved(ctx, assistantWorkspace(dir), name)
	if !errors.Is(err, baton.ErrNotSaved) {
		return saved.State, err
	}
	if noRun != nil {
		err = fmt.Errorf("%w, and %w", noRun, err)
	}
	all, _ := c.ListSaved(ctx, "") // only for a hint
	all = slices.DeleteFunc(all, func(s baton.Saved) bool { return s.Name != name })
	if len(all) == 0 {
		return baton.State{}, err
	}
	// Outside any repository, a name that only one workspace has can mean nothing else.
	if _, inRepository := workspace.GitRoot("."); len(all) == 1 && dir == "" && !inRepository {
		saved, err = c.Saved(ctx, all[0].Workspace, name)
		return saved.State, err
	}
	return baton.State{}, fmt.Errorf("%w; there is one with --workspace %s", err, all[0].Workspace)
}

func runAndSavedChoices(ctx context.Context, c *baton.Client, args []string) (choices []string) {
	if len(args) > 0 {
		return nil
	}
	list, _ := c.ListSaved(ctx, assistantWorkspace(""))
	for _, s := range list {
		choices = append(choices, cobra.CompletionWithDesc(term.Line(s.Name), term.Line("saved: "+s.Title)))
	}
	return append(choices, runChoices(ctx, c, args)...)
}
