package control

import (
	"context"
	"errors"
	"slices"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// WithStranded returns the statuses, mended for the runs that wait for an agent which neither their team nor any worker has.
// The log cannot say so. It is advice, so a status stays as it is when the bus does not tell.
func (c *Control) WithStranded(ctx context.Context, list ...events.Status) []events.Status {
	known := map[[2]string]bool{}
	for i, s := range list {
		list[i] = run.WithStranded(s, func(agent string) bool {
			key := [2]string{s.Team, agent}
			if _, ok := known[key]; !ok {
				known[key] = c.isGone(ctx, s.Team, agent)
			}
			return known[key]
		})
	}
	return list
}

func (c *Control) isGone(ctx context.Context, team, agent string) bool {
	roster, err := c.Roster(ctx, team)
	if err != nil || slices.Contains(roster.Agents, agent) {
		return false
	}
	workers, err := c.Workers(ctx, team)
	return err == nil && !slices.ContainsFunc(workers, func(p kvstate.Presence) bool { return p.Agent == agent })
}

// WouldStrand returns, for each registered agent that a new roster lacks, the open runs that need it.
func (c *Control) WouldStrand(ctx context.Context, next run.Roster) (map[string][]string, error) {
	c.rosters.Delete(next.Team)
	registered, err := c.Roster(ctx, next.Team)
	if errors.Is(err, ErrUnknownTeam) {
		return nil, nil
	}
	isDropped := func(agent string) bool { return !slices.Contains(next.Agents, agent) }
	if err != nil || !slices.ContainsFunc(registered.Agents, isDropped) {
		return nil, err
	}
	// A worker's user may not write the index, and relies on a coordinator to keep it.
	if may, err := c.Bus.MayPublish(ctx, "$KV."+bus.RunsBucket+".probe"); err != nil {
		return nil, err
	} else if may {
		if err := c.Index.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	open, err := c.Index.List(ctx, index.Filter{Team: next.Team, Open: true})
	runs := map[string][]string{}
	for _, s := range open {
		for _, agent := range run.Needed(s) {
			if isDropped(agent) {
				runs[agent] = append(runs[agent], s.ID)
			}
		}
	}
	return runs, err
}
