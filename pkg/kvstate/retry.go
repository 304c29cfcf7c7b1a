package kvstate

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	attemptTimeout = 2 * time.Second
	patience       = 20 * time.Second // outlasts an election
	longestPause   = 100 * time.Millisecond
)

// persist repeats a request while it fails for a reason that passes.
func persist(ctx context.Context, request func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	return repeat(ctx,
		func() error {
			ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
			defer cancel()
			return request(ctx)
		},
		func(err error) bool { return passing(err) && time.Now().Before(deadline) })
}

func passing(err error) bool {
	code := errorCode(err)
	reconnecting := errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrConnectionReconnecting)
	diskFull := code != 0 && strings.Contains(err.Error(), "no space left")
	return code == codeUnavailable || code == codeInFlight || reconnecting || diskFull ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders)
}

// contend repeats a read, a decision and a swap until the swap is not overtaken.
func contend(ctx context.Context, attempt func() error) error {
	return repeat(ctx, attempt, func(err error) bool { return errors.Is(err, ErrConflict) })
}

func repeat(ctx context.Context, attempt func() error, again func(error) bool) error {
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		if err := attempt(); err == nil || !again(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(pause)):
		}
	}
}
