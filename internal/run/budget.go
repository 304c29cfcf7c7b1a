package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
)

// forBudget starts the reason of a wait at max_cost_per_day.
const forBudget = "the next day's budget"

// AskWithin decides what becomes of a model call when the team has spent so much today, and may spend limit.
func (r Rules) AskWithin(b *Branch, limit, spent float64, now time.Time) Action {
	switch {
	case spent < limit:
		return AskModel{}
	case b.Turn.Trigger != nil && b.Turn.Request != nil:
		return r.endFromLog(b, r.requestedTarget(b)) // a person's request does not wait for the model's last word
	}
	const day = 24 * time.Hour
	reason := fmt.Sprintf("%s (max_cost_per_day reached: team %s has spent %.6g of %.6g)", forBudget, b.Team, spent, limit)
	return b.Pause(reason, now.Truncate(day).Add(day), now)
}

// WaitsForBudget reports whether a run, or a branch of it, waits at max_cost_per_day.
func WaitsForBudget(s events.Status) bool {
	return strings.HasPrefix(s.WaitingFor, forBudget) ||
		slices.ContainsFunc(s.Branches, func(b events.BranchStatus) bool { return strings.HasPrefix(b.WaitingFor, forBudget) })
}

// AtBudget returns the open branches that wait at max_cost_per_day.
func (r *Run) AtBudget() []*Branch {
	return slices.DeleteFunc(r.Open(), func(b *Branch) bool { return !strings.HasPrefix(b.Turn.Wait.Detail, forBudget) })
}
