package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// RequestTimeout bounds one request to the server.
const RequestTimeout = 5 * time.Second

type finalError struct{ error }

func (f finalError) Unwrap() error { return f.error }

// Final marks an error that another attempt would not cure. Final(nil) is nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

// Retry calls attempt until it succeeds, fails with a [Final] error, is not
// permitted, or ctx ends. It rides out restarts, elections and a full disk.
// An attempt's context ends after [RequestTimeout], or as soon as the connection is lost.
func (b *Bus) Retry(ctx context.Context, attempt func(context.Context) error) error {
	return b.RetryWithin(ctx, RequestTimeout, attempt)
}

// RetryWithin is [Bus.Retry] for attempts that may take up to timeout.
func (b *Bus) RetryWithin(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	pause, began, told := 2*time.Millisecond, time.Now(), false
	for refused := 0; ; {
		attemptCtx, cancel := context.WithTimeout(ctx, timeout)
		refusal := b.rights.nextRefusal()
		stop := context.AfterFunc(b.Session(), cancel)
		unwatch := context.AfterFunc(refusal, func() { time.AfterFunc(refusalGrace, cancel) })
		err := attempt(attemptCtx)
		unanswered := attemptCtx.Err() != nil
		unwatch()
		stop()
		cancel()
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if b.Conn.IsClosed() || errors.Is(err, nats.ErrMaxPayload) {
			return err
		}
		// A refusal names no request. One that goes with each of several unanswered attempts is theirs.
		if refused++; !unanswered || refusal.Err() == nil {
			refused = 0
		} else if refused == refusalsInARow {
			return denied(context.Cause(refusal))
		}
		if !told && time.Since(began) > RequestTimeout {
			told = true
			b.logger.Warn().Err(err).AnErr("last_from_server", b.Conn.LastError()).Msg("the bus does not take a request; still trying")
		}
		if !Sleep(ctx, pause) {
			if errors.Is(err, ctx.Err()) {
				return context.Cause(ctx)
			}
			return fmt.Errorf("%w (the bus last said: %w)", context.Cause(ctx), err)
		}
		pause = min(2*pause, 250*time.Millisecond)
	}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
