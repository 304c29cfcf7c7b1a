package control

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/retry"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// RequestHandoff asks the agent at work on a branch to hand off, to another agent or to itself.
// If the team no longer has that agent, and no worker holds the turn, it writes the handoff itself.
func (c *Control) RequestHandoff(ctx context.Context, id, branch, to string) error {
	to = strings.ToLower(to)
	_, err := c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		if err := mustBeOpen(r); err != nil {
			return nil, nil, err
		}
		b := r.Branch(branch)
		switch {
		case !b.Exists() || b.Ended() || !r.Wanted(b):
			return nil, nil, refused("run %s has no open branch %q", id, branch)
		case b.Fanout != nil:
			return nil, nil, refused("run %s waits for parallel branches: name one of them", id)
		}
		c.rosters.Delete(b.Team) // it may just have changed
		roster, err := c.Roster(ctx, b.Team)
		if err != nil {
			return nil, nil, err
		}
		agents, dropped := strings.Join(roster.Agents, ", "), !slices.Contains(roster.Agents, b.Agent)
		switch {
		case to != "" && !slices.Contains(roster.Agents, to):
			return nil, nil, refused("team %s has no agent %q: it has %s", b.Team, to, agents)
		case to == "" && dropped && c.isGone(ctx, b.Team, b.Agent):
			return nil, nil, refused("team %s no longer has %s, so name the agent that goes on: it has %s", b.Team, b.Agent, agents)
		case to == "" || !dropped || c.held(ctx, b.Turn.Holder):
			return b, events.HandoffRequested{To: to}, nil
		}
		move, err := c.move(ctx, r, b, to)
		return b, move, err
	})
	return err
}

// move reads the whole of b's turn, which a fold for a status may lack, and returns its handoff.
// If the branch has moved on meanwhile, the fence of b refuses that.
func (c *Control) move(ctx context.Context, r *run.Run, b *run.Branch, to string) (events.Data, error) {
	whole := run.NewBranch(b.Run, b.ID)
	err := retry.Until(ctx, func() (bool, error) {
		err := c.Journal.Sync(ctx, whole)
		return err != nil || max(whole.Last, whole.EmptyAt) >= b.Last, err
	})
	if err != nil {
		return nil, err
	}
	return r.Move(whole, to, time.Now()), nil
}
