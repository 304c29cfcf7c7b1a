package agent

import (
	"context"
	"errors"
	"sync"
)

var errCutShort = errors.New("cut short by a message")

// urgency lets a message that cannot wait cut short the model call that lacks it.
type urgency struct {
	mu      sync.Mutex
	message uint64 // the sequence of the latest such message
	asked   uint64 // the last event that the call under way knows of
	cut     context.CancelCauseFunc
}

// guard returns the context of a model call whose request was made after that event.
func (u *urgency) guard(ctx context.Context, after uint64) (context.Context, context.CancelFunc) {
	ctx, cut := context.WithCancelCause(ctx)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.asked, u.cut = after, cut
	u.cutIfStale()
	return ctx, func() { cut(nil) }
}

// notice tells of an urgent message.
func (u *urgency) notice(seq uint64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.message = max(u.message, seq)
	u.cutIfStale()
}

func (u *urgency) cutIfStale() {
	if u.cut != nil && u.message > u.asked {
		u.cut(errCutShort)
	}
}
