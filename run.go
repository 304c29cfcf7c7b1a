package baton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/baton/internal/agent"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
)

// Run does one task in this process, which serves the team for that run alone and
// coordinates meanwhile. A run that fails is no error: the status says so.
//
// If ctx ends first, the run stays open. Run goes on with it when it is given the
// same ID again, for which the task needs no text.
func (c *Client) Run(ctx context.Context, w Worker, t Task) (Status, error) {
	w.Grace, t.ID = cmp.Or(w.Grace, time.Second), cmp.Or(t.ID, NewID())
	config, err := c.prepare(ctx, w)
	if err != nil {
		return Status{}, err
	}
	defer config.Agents.Close()
	c.control.Journal.Conceal(config.Agents.Secrets...)
	r, err := c.startOrResume(bus.RefuseWhenFull(ctx), config.Agents.Team, t)
	if err != nil {
		return Status{}, err
	}
	if err := c.registerPassing(ctx, config.Agents.Team, r.Status()); err != nil {
		return Status{}, err
	}
	config.Only, config.From = t.ID, r.OldestTicket()

	group, working := errgroup.WithContext(ctx)
	working, stop := context.WithCancel(working)
	defer stop()
	streamed := c.stream(working, group, t.ID, w.Stream)
	group.Go(func() error { return unlessStopped(working, agent.Serve(working, c.control, config)) })
	group.Go(func() error { return c.Coordinate(working, Coordinator{}) })
	if w.Approve != nil || w.Answer != nil {
		group.Go(func() error { return unlessStopped(working, c.attend(working, t.ID, w)) })
	}
	status, err := c.Wait(working, t.ID)
	if err == nil {
		<-streamed
	}
	stop()
	return status, cmp.Or(group.Wait(), err)
}

// stream passes a run's pieces to hear, if it is set. It returns once it listens, and the channel is closed after the last piece.
func (c *Client) stream(ctx context.Context, group *errgroup.Group, id string, hear func(Piece)) <-chan struct{} {
	done, listening := make(chan struct{}), make(chan struct{})
	if hear == nil {
		close(done)
		return done
	}
	began := sync.OnceFunc(func() { close(listening) })
	group.Go(func() error {
		defer close(done)
		defer began()
		return unlessStopped(ctx, c.FollowLive(ctx, id, func(Event) bool { began(); return true }, hear))
	})
	<-listening
	return done
}

func (c *Client) startOrResume(ctx context.Context, team Team, t Task) (*run.Run, error) {
	state, err := t.state()
	if errors.Is(err, run.ErrEmptyTask) {
		r, missing := c.control.Journal.Load(ctx, t.ID)
		if errors.Is(missing, ErrNotFound) {
			return nil, err
		}
		if missing == nil && r.Main().Team != team.Name {
			return nil, fmt.Errorf("%w: %s is a run of team %s", ErrIDTaken, t.ID, r.Main().Team)
		}
		return r, missing
	}
	if err != nil {
		return nil, err
	}
	first, err := c.firstHandoff(ctx, run.RosterOf(team), t, state)
	if err != nil {
		return nil, err
	}
	if t.Campaign == nil {
		_, err = c.control.Start(ctx, team.Name, t.ID, state.Task, first)
	} else if fanout, fault := run.Campaign(team, first, *t.Campaign); fault != nil {
		err = fault
	} else {
		_, err = c.control.StartCampaign(ctx, team, t.ID, fanout, t.Campaign.SharedState)
	}
	if err != nil {
		return nil, err
	}
	return c.control.Journal.Load(ctx, t.ID)
}
