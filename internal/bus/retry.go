package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/outage"
	"example.com/baton/internal/retry"
)

// RequestTimeout bounds one request to the server.
const RequestTimeout = 5 * time.Second

// patience bounds how long errors are tried again that are not known to pass.
// It is enough for a deleted stream to be made again.
type patience struct {
	since    time.Time
	failures int
}

func (p *patience) renew() { p.failures = 0 }

// spent takes note of a failed attempt, and reports whether to give up. An outage starts the count again.
func (p *patience) spent(err error) bool {
	const fewest, longest = 10, 4 * time.Second
	if outage.Passes(err) || errors.Is(err, ErrFull) {
		p.renew()
		return false
	}
	p.failures++
	if p.failures == 1 {
		p.since = time.Now()
	}
	return p.failures >= fewest && time.Since(p.since) > longest
}

type finalError struct{ error }

func (f finalError) Unwrap() error { return f.error }

// Final marks an error that another attempt would not cure. Final(nil) is nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

// Retry calls attempt until it succeeds, fails with a [Final] error, is not permitted, or ctx ends.
// It rides out restarts and elections, and a full store unless ctx is from [RefuseWhenFull].
// Any other error is returned once it has kept coming for some seconds.
// An attempt's context ends after [RequestTimeout], or as soon as the connection is lost.
func (b *Bus) Retry(ctx context.Context, attempt func(context.Context) error) error {
	return b.RetryWithin(ctx, RequestTimeout, attempt)
}

// RetryWithin is [Bus.Retry] for attempts that may take up to timeout.
func (b *Bus) RetryWithin(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	r := request{bus: b, timeout: timeout, attempt: attempt, began: time.Now()}
	err := retry.Until(ctx, func() (bool, error) { return r.try(ctx) })
	if r.passing != nil && !errors.Is(r.passing, ctx.Err()) {
		return fmt.Errorf("%w (the bus last said: %w)", err, r.passing)
	}
	return err
}

// request is what [Bus.RetryWithin] remembers from one attempt to the next.
type request struct {
	bus     *Bus
	timeout time.Duration
	attempt func(context.Context) error

	began    time.Time
	patience patience
	refusals int   // in a row
	warned   bool  // that it takes long
	passing  error // of the last attempt, if that called for another
}

// try makes one attempt, and reports whether it was the last.
func (r *request) try(ctx context.Context) (done bool, err error) {
	b, refusal := r.bus, r.bus.rights.nextRefusal()
	attemptCtx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	defer context.AfterFunc(b.Session(), cancel)()
	defer context.AfterFunc(refusal, func() { time.AfterFunc(refusalGrace, cancel) })()
	r.passing = nil
	if err = r.attempt(attemptCtx); err == nil {
		return true, nil
	}
	if final, ok := errors.AsType[finalError](err); ok {
		return true, final.error
	}
	if outage.Full(err) {
		err = Full(err.Error())
	}
	if b.incurable(ctx, err) || r.patience.spent(err) {
		return true, err
	}
	// A refusal names no request. One that goes with each of several unanswered attempts is theirs.
	if attemptCtx.Err() != nil && refusal.Err() != nil {
		r.refusals++
	} else {
		r.refusals = 0
	}
	if r.refusals == refusalsInARow {
		return true, jsapi.Denied(context.Cause(refusal))
	}
	if !r.warned && time.Since(r.began) > RequestTimeout {
		r.warned = true
		b.logger.Warn().Err(err).AnErr("last_from_server", b.Conn.LastError()).Msg("the bus does not take a request; still trying")
	}
	r.passing = err
	return false, err
}

// incurable reports whether not even one more attempt is worth while.
func (b *Bus) incurable(ctx context.Context, err error) bool {
	return b.Conn.IsClosed() || errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrPermissionViolation) ||
		errors.Is(err, ErrFull) && policyOf(ctx) != waitForRoom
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
