package agent

import (
	"context"
	"time"

	"example.com/baton/internal/run"
)

// dailyBudget returns the team's max_cost_per_day, or 0, and what it has spent today.
// The limit is that of the worker's latest team, so that a lower one also holds for the turns under way.
func (w *worker) dailyBudget(ctx context.Context) (limit, spent float64, err error) {
	team := w.shift.Load().Team
	if team.Limits.MaxCostPerDay <= 0 {
		return 0, 0, nil
	}
	spent, err = w.control.Ledger.CostToday(ctx, team.Name)
	return team.Limits.MaxCostPerDay, spent, err
}

// withinBudget returns the action, or what takes the place of a model call once the day's budget is spent.
func (t *turn) withinBudget(action run.Action) (run.Action, error) {
	if _, asks := action.(run.AskModel); !asks {
		return action, nil
	}
	now := time.Now() // before the reading, or one day's spend could close the next
	limit, spent, err := t.dailyBudget(t.stop.bus)
	if err != nil || limit == 0 {
		return action, err
	}
	return t.member.AskWithin(t.branch, limit, spent, now), nil
}
