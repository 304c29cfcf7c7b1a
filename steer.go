package baton

import (
	"cmp"
	"context"
	"encoding/json"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
)

// Approve lets a gated call run, and returns it. With no call id it decides the one that would run
// first. A call is decided once: after that, [ErrRefused].
func (c *Client) Approve(ctx context.Context, id, callID string) (Approval, error) {
	return c.Decide(ctx, id, Verdict{Call: callID, Approved: true})
}

// Deny refuses a gated call, as [Client.Approve] allows one. The model is told the reason.
func (c *Client) Deny(ctx context.Context, id, callID, reason string) (Approval, error) {
	return c.Decide(ctx, id, Verdict{Call: callID, Reason: reason})
}

// Verdict is a person's decision on a gated call.
type Verdict struct {
	Call     string // default: the one that would run first
	Approved bool
	Reason   string // for the model, of a denial
	// Always approves, for the rest of the run, the very same command, or else any call of the tool.
	Always bool
	// Arguments, if set, is a JSON object that replaces the model's. The model is told.
	Arguments json.RawMessage
	By        string // default: USER@HOST
}

// Decide approves or denies a gated call, and returns it.
func (c *Client) Decide(ctx context.Context, id string, v Verdict) (Approval, error) {
	d := events.ApprovalDecided{CallID: v.Call, Approved: v.Approved, Reason: v.Reason, Arguments: string(v.Arguments), By: whoGave(v.By)}
	return c.control.Decide(bus.RefuseWhenFull(ctx), id, d, v.Always)
}

// Cancel ends a run and cuts off its calls, on every branch. A run that completed or failed gives [ErrRefused].
func (c *Client) Cancel(ctx context.Context, id string) (Status, error) {
	r, err := c.control.Cancel(bus.UseReserve(ctx), id, "cancelled by request")
	if err != nil {
		return Status{}, err
	}
	return r.Status(), nil
}

// HandoffRequest says which turn should end, and who goes on.
type HandoffRequest struct {
	To     string // default: the same agent, with a fresh context
	Branch string // default: main
}

// RequestHandoff asks the agent at work to hand off once its present step is done.
// If the team no longer has that agent and no worker holds the turn, the run moves at once.
func (c *Client) RequestHandoff(ctx context.Context, id string, r HandoffRequest) error {
	return c.control.RequestHandoff(bus.RefuseWhenFull(ctx), id, cmp.Or(r.Branch, events.MainBranch), r.To)
}

// Retry carries a failed or cancelled run on from its last event, with fresh limits. If branches
// of its latest fan-out have failed, they are redone first, and then also a completed run may be retried.
func (c *Client) Retry(ctx context.Context, id string) (Status, error) {
	r, err := c.control.Retry(bus.RefuseWhenFull(ctx), id)
	if err != nil {
		return Status{}, err
	}
	return r.Status(), nil
}

// Fork says where a new run starts from.
type Fork struct {
	// Hop is the handoff to start from. The task's own is the first.
	Hop int
	// ID names the new run; the default is a new id.
	ID string
	// State, if set, replaces that handoff's state. Its receiver may be any agent of the team: another gives [ErrRefused].
	State *State
}

// Fork starts a new run from one of a run's handoffs, with the files and the shared
// state of that time, and returns its id. The original stays as it is.
func (c *Client) Fork(ctx context.Context, id string, f Fork) (string, error) {
	f.ID = cmp.Or(f.ID, NewID())
	if err := events.CheckID(f.ID); err != nil {
		return "", err
	}
	return f.ID, c.control.Fork(bus.RefuseWhenFull(ctx), id, f.Hop, f.ID, f.State)
}
