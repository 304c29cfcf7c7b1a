package baton

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/usage"
)

// Usage is what one agent of a team used of one model on one day, in UTC.
type Usage = usage.Row

// Usage returns what models were used for, from the day of since on, by day and team. Pruned runs count too.
func (c *Client) Usage(ctx context.Context, since time.Time) ([]Usage, error) {
	rows, err := c.control.Ledger.Rows(ctx)
	first := usage.Day(since)
	return slices.DeleteFunc(rows, func(r Usage) bool { return r.Day < first }), err
}

// Budget is a team's max_cost_per_day, and what it has spent since midnight UTC.
type Budget struct {
	Team  string  `json:"team"`
	Limit float64 `json:"limit"`
	Spent float64 `json:"spent"`
}

// Budgets returns the budget of each registered team that has one.
func (c *Client) Budgets(ctx context.Context) ([]Budget, error) {
	rosters, err := c.control.Rosters(ctx)
	if err != nil {
		return nil, err
	}
	budgets := []Budget{}
	for _, r := range rosters {
		if r.MaxCostPerDay <= 0 {
			continue
		}
		spent, err := c.control.Ledger.CostToday(ctx, r.Team)
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, Budget{Team: r.Team, Limit: r.MaxCostPerDay, Spent: spent})
	}
	return budgets, nil
}

// recordUsage brings the ledger up to date. A NATS user whose rights are older than the ledger gets a warning, and may still prune.
func (c *Client) recordUsage(ctx context.Context) error {
	err := c.control.Ledger.Record(ctx)
	if errors.Is(err, nats.ErrPermissionViolation) {
		c.log.Warn().Err(err).Msg("usage is not recorded, so a prune may erase some: give this user the rights in users.conf")
		return nil
	}
	return err
}

// keepUsage keeps short the part of the log that a reader of usage must go through.
func (c *Client) keepUsage(ctx context.Context) {
	const first, every, whenDenied = time.Second, 30 * time.Second, time.Hour
	for pause := first; bus.Sleep(ctx, pause); {
		pause = every
		err := c.control.Ledger.Record(ctx)
		if errors.Is(err, nats.ErrPermissionViolation) {
			pause = whenDenied
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrFull) { // a full store is reported by its host
			c.log.Warn().Err(err).Msg("could not record usage")
		}
	}
}
