// Package retry repeats an attempt with cenkalti/backoff, and returns the attempt's own error, not the library's.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Pace is the pauses between attempts. They double from First to Longest, and vary by half at random.
type Pace struct{ First, Longest time.Duration }

// Until is [Pace.Until] at a pace that suits requests to the bus.
func Until(ctx context.Context, attempt func() (done bool, err error)) error {
	return Pace{First: time.Millisecond, Longest: 250 * time.Millisecond}.Until(ctx, attempt)
}

var errNotDone = errors.New("not done")

// Until calls attempt until it is done, and returns the error of that last call.
// If ctx ends before, it returns the cause of that. There is always one call.
func (p Pace) Until(ctx context.Context, attempt func() (done bool, err error)) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: p.First, MaxInterval: p.Longest, Multiplier: 2, RandomizationFactor: 0.5}
	var outcome error
	_, interrupted := backoff.Retry(ctx, func() (done bool, _ error) {
		if done, outcome = attempt(); !done {
			return false, errNotDone
		}
		return true, nil
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if interrupted != nil {
		return context.Cause(ctx)
	}
	return outcome
}
