package run

import (
	"time"

	"example.com/baton/pkg/events"
)

// atLimit decides for a turn whose quota or usage limit is spent.
func (r Rules) atLimit(b *Branch, now time.Time) Action {
	limit, other := b.Turn.Limit, r.Agent.OnLimit
	othersLifts, otherIsSpent := b.limited()[other]
	if other != "" && !otherIsSpent {
		return Record{events.Trigger{Kind: events.LimitTrigger, Detail: limit.Error}}
	}
	until := Earliest(limit.Until, othersLifts)
	if until.IsZero() {
		return ModelFailure(b, limit.Error)
	}
	return b.Pause("the usage limit of "+b.Agent+" to lift", until, now)
}

// ModelFailure ends a turn whose model cannot be asked again.
func ModelFailure(b *Branch, cause string) End {
	return fail(b, "the model of %s failed: %s", b.Agent, cause)
}

// limited returns the agents that have passed the work on at their limit, if none has been done since.
func (b *Branch) limited() map[string]time.Time {
	if len(b.Turn.Steps) > 0 || b.Turn.Cause != events.LimitTrigger {
		return nil
	}
	return b.Progress.Limited
}

// limitedAfter returns [events.Progress.Limited] for the turn that follows an ending.
func (b *Branch) limitedAfter(end End) map[string]time.Time {
	if end.Cause != events.LimitTrigger || b.Turn.Limit == nil {
		return nil
	}
	return with(b.limited(), b.Agent, b.Turn.Limit.Until)
}
