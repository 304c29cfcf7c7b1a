package control

import (
	"context"

	"example.com/baton/pkg/events"
)

// A holder's answers to the question whether it still has a claim.
const (
	Held = "held"
	Gone = "gone"
)

// AskHolder asks a turn's holder, once, whether it still has the turn. An error means no answer.
func (c *Control) AskHolder(ctx context.Context, h events.Holder) (held bool, err error) {
	answer, err := c.Bus.Conn.RequestWithContext(ctx, h.Inbox, []byte(h.Claim))
	return err == nil && string(answer.Data) == Held, err
}
