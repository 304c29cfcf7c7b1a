package baton

import (
	"context"
	"net/http"

	"example.com/baton/internal/coordinator"
	"example.com/baton/internal/notify"
	"example.com/baton/internal/run"
	"example.com/baton/internal/source"
)

// Coordinator says what a coordinator starts with.
type Coordinator struct {
	// Teams are registered, so that their tasks are admitted before any of their agents runs.
	// The receivers in their [Team.Notify] are told of their runs, and their [Team.Sources] are served.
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
	running := &coordinator.Coordinator{Control: c.control, Log: c.log, Ready: o.Ready}
	stopSources, err := source.Server{Control: c.control, Admit: running.Admit, Hooks: &c.hooks, Log: c.log}.Start(ctx, o.Teams...)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer stopSources()
	return unlessStopped(ctx, running.Run(ctx))
}

// Webhooks returns the handler of POST /hooks/TEAM/NAME, for the sources that [Client.Coordinate] serves at the time.
// It checks each request's signature itself.
func (c *Client) Webhooks() http.Handler { return &c.hooks }

// Register makes a team known on the bus, so that tasks for it are admitted. Serving a team does that too.
func (c *Client) Register(ctx context.Context, t Team) error {
	t, err := t.Resolve()
	if err != nil {
		return err
	}
	return c.control.Register(ctx, run.RosterOf(t), true)
}
