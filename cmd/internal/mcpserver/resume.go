package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/baton"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/internal/pickup"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/handoff"
)

type resumeArgs struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

func (c call) resume(ctx context.Context, in resumeArgs) (string, error) {
	budget := cmp.Or(in.Tokens, handoff.Standard.Tokens())
	if least := handoff.Emergency.Tokens(); budget < least {
		return "", fmt.Errorf("tokens must be at least %d", least)
	}
	desk, err := pickup.At(c.client.SavedStore(), c.workspace, in.Name)
	if err != nil {
		return "", err
	}
	saved, err := desk.Saved(ctx)
	if errors.Is(err, baton.ErrNotSaved) {
		return c.coldStart(ctx, budget)
	} else if err != nil {
		return "", err
	}
	return desk.Briefing(ctx, saved, budget), nil
}

func (c call) coldStart(ctx context.Context, budget int) (string, error) {
	others, err := c.client.ListSaved(ctx, c.workspace)
	if err != nil {
		return "", err
	}
	var names []string
	for _, s := range others[:min(len(others), 5)] {
		names = append(names, fmt.Sprintf("%q", s.Name))
	}
	elsewhere := ""
	if len(names) > 0 {
		elsewhere = "Saved under other names, the latest first: " + strings.Join(names, ", ") + "."
	}
	r, err := workspace.Recover(ctx, workspace.RecoverOptions{Dir: c.workspace})
	if errors.Is(err, workspace.ErrNothingToRecover) {
		return paragraphs("Nothing is saved under this name, and the workspace has no HANDOFF.md, plan or Git history. Start from what the user asks.", elsewhere), nil
	} else if err != nil {
		return "", err
	}
	r.State.Evidence = handoff.Evidence{} // it only describes the present
	return pickup.Fit(budget, r.State,
		fmt.Sprintf("Cold start from %s. Nothing is saved under this name yet: put all that still holds in your first handoff.", r.Source),
		paragraphs(elsewhere, workspace.Describe(r.Drift), strings.Join(r.Remarks, "\n"))), nil
}

type recallArgs struct {
	Name  string `json:"name"`
	Query string `json:"query"`
}

func (c call) recall(ctx context.Context, in recallArgs) (string, error) {
	if strings.TrimSpace(in.Query) == "" {
		return "", errors.New("give a query")
	}
	saved, err := c.client.Saved(ctx, c.workspace, in.Name)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, hit := range saved.State.Recall(in.Query) {
		lines = append(lines, fmt.Sprintf("[%s] %s", hit.Field, hit.Text))
	}
	return cmp.Or(strings.Join(lines, "\n"), fmt.Sprintf("Nothing in %q matches.", saved.Name)), nil
}

func (c call) list(ctx context.Context, _ struct{}) (string, error) {
	const most = 100
	all, err := c.client.ListSaved(ctx, c.workspace)
	if err != nil {
		return "", err
	}
	lines := []string{"Saved handoffs, the latest first:"}
	for _, s := range all[:min(len(all), most)] {
		lines = append(lines, fmt.Sprintf("- %q, by %s at %s: %s", s.Name, s.By, s.Updated.Format(time.RFC3339), term.Line(s.Title)))
	}
	if len(all) == 0 {
		lines[0] = "No handoff is saved in this workspace."
	} else if len(all) > most {
		lines = append(lines, fmt.Sprintf("- and %d older ones", len(all)-most))
	}
	holders, err := c.holders(ctx)
	return paragraphs(strings.Join(lines, "\n"), holders), err
}
