package events

import (
	"errors"
	"time"
)

// TurnPaused parks a turn until a time, when a coordinator delivers it again.
type TurnPaused struct {
	// Reason completes "the run waits for".
	Reason string    `json:"reason"`
	Until  time.Time `json:"until"`
	// Since is when the turn began to wait for a provider that is down, if that is the reason.
	Since time.Time `json:"since,omitzero"`
	// Standing is set in a long turn.
	Standing *Standing `json:"standing,omitzero"`
}

// Type returns baton.turn.paused.
func (TurnPaused) Type() string { return "baton.turn.paused" }

func (p TurnPaused) validate() error {
	if p.Until.IsZero() {
		return errors.New("a time is needed")
	}
	return nil
}
