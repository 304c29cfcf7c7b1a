package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/baton/cmd/internal/hook"
	"example.com/baton/pkg/kvstate"
)

type pathsArgs struct {
	Paths []string `json:"paths"`
}

func (c call) claim(ctx context.Context, in pathsArgs) (string, error) {
	if len(in.Paths) == 0 {
		return "", errors.New("give the paths to claim")
	}
	held, err := c.claims.Claim(ctx, in.Paths...)
	if _, taken := errors.AsType[*kvstate.ConflictError](err); taken {
		return "", fmt.Errorf("nothing was claimed: %w. Work on something else, and try again later", err)
	}
	return holding(held) + "\n" + hook.Receipt(c.claims.Holder()), err
}

func (c call) release(ctx context.Context, in pathsArgs) (string, error) {
	held, err := c.claims.Release(ctx, in.Paths...)
	return holding(held), err
}

func (c call) holders(ctx context.Context) (string, error) {
	held, others, err := c.claims.Holders(ctx)
	lines := []string{holding(held)}
	for _, l := range others {
		lines = append(lines, fmt.Sprintf("%s (%s) holds %s", l.Agent, l.Holder, strings.Join(l.Patterns, ", ")))
	}
	return strings.Join(lines, "\n"), err
}

func holding(patterns []string) string {
	if len(patterns) == 0 {
		return "You hold no paths."
	}
	return "You hold " + strings.Join(patterns, ", ")
}
