package baton

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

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
	// Changes, if set, brings teams that take the place of Teams. If they are wrong, that is logged, and the old ones stay.
	Changes <-chan []Team
	// Retain, if positive, is how long runs are kept after their end. The coordinator then prunes them.
	Retain time.Duration
}

// Coordinate admits tasks, starts and joins parallel branches, ends overdue runs and
// keeps the run index, for every team, until ctx ends. Any number may run at once.
func (c *Client) Coordinate(ctx context.Context, o Coordinator) error {
	if o.Retain > 0 {
		if err := c.control.MayPrune(ctx); err != nil {
			return unlessStopped(ctx, fmt.Errorf("to retain runs for a time, a coordinator must be able to prune: %w", err))
		}
	}
	running := &coordinator.Coordinator{Control: c.control, Log: c.log, Ready: o.Ready}
	stopTeams, err := c.takeTeams(ctx, running, o.Teams)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer func() { stopTeams() }()

	var background sync.WaitGroup
	defer background.Wait()
	working, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { c.keepUsage(working) })
	if o.Retain > 0 {
		background.Go(func() { c.retain(working, o.Retain) })
	}
	background.Go(func() {
		teams := o.Teams
		eachChange(working, o.Changes, func(next []Team) {
			stopNext, err := c.takeTeams(ctx, running, next)
			c.logChange(ctx, err, next...)
			if err == nil {
				teams = next
			} else if stopNext, err = c.takeTeams(ctx, running, teams); err != nil { // the attempt may have changed their queues and hooks
				return
			}
			stopTeams()
			stopTeams = stopNext
		})
	})
	return unlessStopped(ctx, running.Run(ctx))
}

// takeTeams registers teams, and serves their receivers and sources until stop is called.
func (c *Client) takeTeams(ctx context.Context, running *coordinator.Coordinator, teams []Team) (stop func(), err error) {
	stopNotifying, err := notify.Start(ctx, c.control, c.log, teams...)
	if err != nil {
		return nil, err
	}
	// The bus may refuse a source, so teams are registered only once all are open. Until then, no source starts a run.
	registered := make(chan struct{})
	admit := func(ctx context.Context, teamName string, task run.Task, fault error) error {
		select {
		case <-registered:
			return running.Admit(ctx, teamName, task, fault)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	stopSources, err := source.Server{Control: c.control, Admit: admit, Hooks: &c.hooks, Log: c.log}.Start(ctx, teams...)
	if err != nil {
		stopNotifying()
		return nil, err
	}
	stop = func() {
		stopSources()
		stopNotifying()
	}
	for _, t := range teams {
		if err := c.Register(ctx, t); err != nil {
			stop()
			return nil, err
		}
	}
	close(registered)
	return stop, nil
}

// Webhooks returns the handler of POST /hooks/TEAM/NAME, for the sources that [Client.Coordinate] serves at the time.
// It checks each request's signature itself.
func (c *Client) Webhooks() http.Handler { return &c.hooks }
