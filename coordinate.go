package baton

import (
	"context"

	"example.com/baton/internal/coordinator"
	"example.com/baton/internal/notify"
	"example.com/baton/internal/run"
)

// Coordinator says what a coordinator starts with.
type Coordinator struct {
	// Teams are registered, so that their tasks are admitted before any of their agents runs.
	// The receivers in their [Team.Notify] are told of their runs.
	Teams []Team
	// Ready, if set, is called once tasks are being admitted.
	Ready func()
}

// Coordinate admits tasks, starts and joins parallel branches, ends overdue runs and
// keeps the run index, for every team, until ctx ends. Any number may run at once.
func (c *Client) Coordinate(ctx context.Context, o Coordinator) error {
	stopNotifying, err := notify.Start(ctx, c.control, c.log, o.Teams...)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer stopNotifying()
	for _, t := range o.Teams {
		if err := c.Register(ctx, t); err != nil {
			return unlessStopped(ctx, err)
		}
	}
	return unlessStopped(ctx, (&coordinator.Coordinator{Control: c.control, Log: c.log, Ready: o.Ready}).Run(ctx))
}

// Register makes a team known on the bus, so that tasks for it are admitted. Serving a team does that too.
func (c *Client) Register(ctx context.Context, t Team) error {
	t, err := t.Resolve()
	if err != nil {
		return err
	}
	return c.control.Register(ctx, run.RosterOf(t), true)
}
