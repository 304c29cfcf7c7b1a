package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"example.com/baton/internal/arguments"
	"example.com/baton/internal/run"
	"example.com/baton/internal/shape"
	"example.com/baton/pkg/events"
)

// Decide approves or denies one call: with no id, the one that would run first.
// With always, the approval also holds for such calls that wait already, and for all later ones.
func (c *Control) Decide(ctx context.Context, id string, d events.ApprovalDecided, always bool) (call events.Approval, err error) {
	if err := c.checkDecision(d, always); err != nil {
		return call, err
	}
	_, err = c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		if err := mustBeOpen(r); err != nil {
			return nil, nil, err
		}
		var b *run.Branch
		b, call = findApproval(r, func(a events.Approval) bool { return d.CallID == "" || d.CallID == a.ID })
		switch {
		case b == nil && d.CallID != "":
			return nil, nil, refused("call %s of run %s does not wait for approval: it is unknown, or was decided already", d.CallID, id)
		case b == nil:
			return nil, nil, refused("no call of run %s waits for approval%s", id, otherWait(r))
		}
		d.CallID = call.ID // after a lost race, do not go on to another call
		if d.Arguments != "" {
			call.Arguments, call.Preview = json.RawMessage(d.Arguments), ""
			if err := c.checkEdit(ctx, id, b.ID, call); err != nil {
				return nil, nil, err
			}
		}
		if always {
			permit, ok := run.PermitFor(call.Name, string(call.Arguments))
			if !ok {
				return nil, nil, refused("the arguments have no command to approve")
			}
			d.Always = &permit
		}
		return b, d, nil
	})
	if err != nil || !always {
		return call, err
	}
	return call, c.amendAll(ctx, id, func(r *run.Run) (*run.Branch, events.Data) {
		b, waiting := findApproval(r, func(a events.Approval) bool { return r.Permits(a.Name, string(a.Arguments)) })
		return b, events.ApprovalDecided{CallID: waiting.ID, Approved: true, By: d.By}
	})
}

func (c *Control) checkDecision(d events.ApprovalDecided, always bool) error {
	edited := []byte(d.Arguments)
	switch {
	case !d.Approved && (always || d.Arguments != ""):
		return refused("only an approval can hold always, or have edited arguments")
	case d.Arguments != "" && (!json.Valid(edited) || !bytes.HasPrefix(bytes.TrimSpace(edited), []byte("{"))):
		return refused("the edited arguments must be a JSON object")
	}
	return cmp.Or(c.checkNoSecret("the edited call", d.Arguments), checkName(d.By))
}

// checkEdit refuses edited arguments that the tool would refuse, while a person can still correct them.
func (c *Control) checkEdit(ctx context.Context, id, branch string, call events.Approval) error {
	b := run.NewBranch(id, branch)
	if err := c.Journal.Sync(ctx, b); err != nil || b.Turn.Prompt == nil {
		return err
	}
	for _, tool := range b.Turn.Prompt.Tools {
		if _, unusable := shape.Compile(tool.Parameters); tool.Name != call.Name || unusable != nil {
			continue
		}
		if err := shape.Check(tool.Parameters, arguments.Repair(tool.Parameters, call.Arguments)); err != nil {
			return refused("the edited arguments do not suit %s, which still waits as %s: %v", call.Name, call.ID, err)
		}
	}
	return nil
}

// findApproval returns the first call that waits for approval and is wanted, or no branch.
func findApproval(r *run.Run, wanted func(events.Approval) bool) (*run.Branch, events.Approval) {
	for _, b := range r.Open() {
		for _, call := range b.Turn.Approvals() {
			if wanted(call) {
				return b, call
			}
		}
	}
	return nil, events.Approval{}
}

// otherWait tells a person who has mistaken one kind of wait for the other.
func otherWait(r *run.Run) string {
	switch s := r.Status(); {
	case len(s.Questions) > 0:
		return ": it waits for an answer"
	case len(s.Approvals) > 0:
		return ": it waits for an approval"
	}
	return ""
}

// amendAll appends what next returns, until it names no branch.
func (c *Control) amendAll(ctx context.Context, id string, next func(*run.Run) (*run.Branch, events.Data)) (err error) {
	for more := true; more && err == nil; {
		_, err = c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
			b, d := next(r)
			more = b != nil
			if !more {
				return nil, nil, nil
			}
			return b, d, nil
		})
	}
	return err
}
