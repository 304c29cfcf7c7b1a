package coordinator

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// atBudget has the runs that wait at max_cost_per_day. It is a hint: the log decides.
type atBudget struct {
	teams sync.Map // run id -> team name
}

func (a *atBudget) set(id, team string, waits bool) {
	if waits {
		a.teams.Store(id, team)
	} else {
		a.teams.Delete(id)
	}
}

func (a *atBudget) byTeam() map[string][]string {
	runs := map[string][]string{}
	for id, team := range a.teams.Range {
		runs[team.(string)] = append(runs[team.(string)], id.(string))
	}
	return runs
}

// watchBudgets ends the waits at a max_cost_per_day that was raised. All others end with their deadline, at midnight.
func (c *Coordinator) watchBudgets(ctx context.Context) {
	for bus.Sleep(ctx, time.Second) {
		for team, ids := range c.atBudget.byTeam() {
			if err := c.wakeIfAllowed(ctx, team, ids); err != nil && ctx.Err() == nil {
				c.Log.Warn().Err(err).Str("team", team).Msg("could not look at the day's budget")
			}
		}
	}
}

// wakeIfAllowed asks every worker's limit, since the turns could go to any of them and would only park again.
func (c *Coordinator) wakeIfAllowed(ctx context.Context, team string, ids []string) error {
	workers, err := c.Workers(ctx, team)
	if err != nil || len(workers) == 0 {
		return err
	}
	spent, err := c.Ledger.CostToday(ctx, team)
	if err != nil || slices.ContainsFunc(workers, func(p kvstate.Presence) bool { return p.MaxCostPerDay > 0 && spent >= p.MaxCostPerDay }) {
		return err
	}
	for _, id := range ids {
		err = errors.Join(err, c.wake(ctx, id))
	}
	return err
}

func (c *Coordinator) wake(ctx context.Context, id string) error {
	r, err := c.Journal.Load(ctx, id)
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	if err != nil || len(r.AtBudget()) == 0 {
		c.atBudget.teams.Delete(id)
		return nil
	}
	for _, b := range r.AtBudget() {
		if _, err := c.Journal.Extend(ctx, b, events.TurnRequeued{}); err != nil && !errors.Is(err, journal.ErrConflict) {
			return err
		}
	}
	return nil
}
