package bus

import (
	"context"
	"time"
)

// Alarm wakes a loop that would otherwise have to poll. A ring is kept until somebody waits, and several count as one.
type Alarm chan struct{}

// NewAlarm returns an alarm that has not rung.
func NewAlarm() Alarm { return make(Alarm, 1) }

// Ring never blocks.
func (a Alarm) Ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

// Wait returns after a ring, or at the latest when the timer, which may be nil, fires. It reports whether ctx is still live.
func (a Alarm) Wait(ctx context.Context, timer <-chan time.Time) bool {
	select {
	case <-a:
	case <-timer:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
