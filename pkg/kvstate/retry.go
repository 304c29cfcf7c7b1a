package kvstate

import (
	"context"
	"errors"
	"time"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/retry"
)

const (
	attemptTimeout = 2 * time.Second
	patience       = 20 * time.Second // outlasts an election
	longestPause   = 100 * time.Millisecond
)

// persist repeats a request while it fails for a reason that passes.
func persist[Answer any](ctx context.Context, request func(context.Context) (Answer, error)) (answer Answer, err error) {
	err = repeat(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		answer, err = request(ctx)
		return err
	}, outage.Passes)
	return answer, err
}

// contend repeats a read, a decision and a swap until the swap is not overtaken.
func contend(ctx context.Context, attempt func() error) error {
	return repeat(ctx, attempt, func(err error) bool { return errors.Is(err, ErrConflict) })
}

// repeat gives up when its patience is spent: a key that cannot be read, yet is there, conflicts for ever.
func repeat(ctx context.Context, attempt func() error, again func(error) bool) error {
	deadline := time.Now().Add(patience)
	done := false
	err := retry.Pace{First: time.Millisecond / 2, Longest: longestPause / 2}.Until(ctx, func() (bool, error) {
		err := attempt()
		done = err == nil || !again(err) || time.Now().After(deadline)
		return done, err
	})
	if !done {
		return ctx.Err() // callers compare with the context's error, not its cause
	}
	return err
}
