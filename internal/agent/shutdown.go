package agent

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/baton/internal/bus"
)

var errStopping = errors.New("the worker is stopping")

// shutdown has the three stages in which a worker stops. Each context ends no sooner than the one before it.
type shutdown struct {
	steps context.Context // then no new step is taken
	calls context.Context // then model calls and tool calls are cut off
	bus   context.Context // then nothing more is appended

	cutCalls, leaveBus context.CancelCauseFunc
	// pullers ends once the worker has withdrawn its requests for deliveries.
	pullers sync.WaitGroup
}

func newShutdown(ctx context.Context) *shutdown {
	s := &shutdown{steps: ctx}
	s.bus, s.leaveBus = context.WithCancelCause(context.WithoutCancel(ctx))
	s.calls, s.cutCalls = context.WithCancelCause(s.bus)
	return s
}

// cutCallsAfter ends the calls that still run a grace period after the stop began. Without one they may finish.
func (s *shutdown) cutCallsAfter(grace time.Duration) {
	if grace <= 0 {
		return
	}
	<-s.steps.Done()
	if bus.Sleep(s.bus, grace) {
		s.cutCalls(errStopping)
	}
}
