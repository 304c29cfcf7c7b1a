package outage

import (
	"context"
	"time"
)

// Provider is the failure of a model call whose server is down, or says to wait.
type Provider struct {
	Cause string `json:"cause"`
	// Wait is how long the server has asked to be left alone, if it has.
	Wait time.Duration `json:"-"`
	// Limited is set if the server works, but refuses so many calls.
	Limited bool `json:"limited,omitzero"`
	// Unreachable is set if nothing answered at the address.
	Unreachable bool `json:"unreachable,omitzero"`
}

func (p *Provider) Error() string { return p.Cause }

// Or returns the outage of two models, of which either would do. p may be nil.
func (p *Provider) Or(q Provider) *Provider {
	if p != nil {
		q.Wait, q.Limited, q.Unreachable = min(p.Wait, q.Wait), p.Limited && q.Limited, p.Unreachable && q.Unreachable
	}
	return &q
}

type callerWaitsKey struct{}

// WithCallerWaiting tells a provider to return a [*Provider] where it would wait and ask its last model again.
func WithCallerWaiting(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerWaitsKey{}, true)
}

// CallerWaits reports whether ctx is from [WithCallerWaiting].
func CallerWaits(ctx context.Context) bool { return ctx.Value(callerWaitsKey{}) != nil }
