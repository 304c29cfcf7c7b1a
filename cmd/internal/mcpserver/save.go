package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/baton"
	"example.com/baton/internal/pickup"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// saveArgs is the arguments of handoff and note: where to save, beside the fields of an update.
type saveArgs struct{ baton.Save }

func (a *saveArgs) UnmarshalJSON(data []byte) error {
	var where struct {
		Name  string `json:"name"`
		Task  string `json:"task"`
		Fresh bool   `json:"fresh"`
	}
	err := json.Unmarshal(data, &where)
	a.Name, a.Task, a.Fresh = where.Name, where.Task, where.Fresh
	return cmp.Or(err, a.Update.UnmarshalJSON(data))
}

func (c call) save(ctx context.Context, s baton.Save) (baton.Saved, error) {
	s.Workspace, s.By = c.workspace, c.by
	saved, err := c.client.Save(ctx, s)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("nothing was saved: %w", err)
	}
	return saved, err
}

func (c call) handoff(ctx context.Context, in saveArgs) (string, error) {
	if strings.TrimSpace(in.Update.Summary) == "" {
		return "", errors.New("nothing was saved: give a summary of what exists right now")
	}
	saved, err := c.save(ctx, in.Save)
	if err != nil {
		return "", err
	}
	s := saved.State
	gist := handoff.State{Task: s.Task, From: s.From, To: s.To, Phase: s.Phase, Summary: s.Summary, NextSteps: s.NextSteps}
	return paragraphs(
		fmt.Sprintf("Saved the handoff %q. %s", saved.Name, tally(s)),
		gist.View(handoff.ViewOptions{Tokens: handoff.Minimal.Tokens()}).Text,
		fmt.Sprintf("To carry on, ask any assistant in this workspace to resume %q. To read it all: baton show %s", saved.Name, argument(saved.Name)),
		keptTask(in.Task, s),
	), nil
}

func (c call) note(ctx context.Context, in saveArgs) (string, error) {
	if in.Task == "" && reflect.ValueOf(in.Update).IsZero() {
		return "", errors.New("give something to record, such as decisions or constraints")
	}
	saved, err := c.save(ctx, in.Save)
	if err != nil {
		return "", err
	}
	return paragraphs(fmt.Sprintf("Noted in %q. %s", saved.Name, tally(saved.State)), keptTask(in.Task, saved.State)), nil
}

func tally(s handoff.State) string {
	return fmt.Sprintf("On record: decisions %d, constraints %d, completed %d, pending %d.", len(s.Decisions), len(s.Constraints), len(s.Completed), len(s.Pending))
}

// keptTask warns an assistant that may be adding to the record of other work.
func keptTask(given string, s handoff.State) string {
	given = strings.TrimSpace(given)
	if given == "" || given == s.Task {
		return ""
	}
	return fmt.Sprintf("The task is still %q. For another task, call handoff with another name, or with fresh.", events.Shorten(s.Task, 200))
}

// argument returns a name as a shell must be given it.
func argument(name string) string {
	quoted, err := syntax.Quote(name, syntax.LangBash)
	switch {
	case err != nil:
		return "NAME"
	case strings.HasPrefix(name, "-"):
		return "-- " + quoted
	}
	return quoted
}

var paragraphs, clipped = pickup.Paragraphs, pickup.Clipped
