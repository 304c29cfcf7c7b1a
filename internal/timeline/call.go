package timeline

import (
	"cmp"
	"encoding/json"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Call is a tool call, or a program's run, and how far it has got. Its steps share it.
type Call struct {
	events.Call
	// InReply says that a model asked for it.
	InReply bool `json:"-"`
	// Gated says that a person was asked, and Approved is nil until they answer.
	Gated    bool  `json:"-"`
	Approved *bool `json:"-"`
	// Edited has the arguments that a person gave in place of the model's.
	Edited string `json:"edited_arguments,omitempty"`
	// Started says that it may have had its effect, and Began when it was last started.
	Started bool                 `json:"-"`
	Began   time.Time            `json:"-"`
	Result  *events.ToolFinished `json:"result,omitzero"`

	tool, approval, question *Step // the latest of each
}

// call returns the turn's call with c's id, as the fold has it now. If no reply was seen to ask for it, that is c.
func (t *Timeline) call(m moment, c events.Call) *Call {
	turn := m.turn()
	if turn.calls[c.ID] == nil {
		turn.calls[c.ID] = &Call{Call: c}
	}
	call := turn.calls[c.ID]
	if folded := t.run.Branch(m.Branch).Turn.Call(c.ID); folded != nil {
		call.Gated = folded.Approval != nil || folded.Decision != nil
		call.Started, call.Result, call.Approved = folded.Started, folded.Result, nil
		if folded.Proposed != nil {
			call.Edited = folded.Arguments
		}
		if folded.Decision != nil {
			call.Approved = new(folded.Decision.Approved)
		}
	}
	return call
}

func (t *Timeline) toolStarted(m moment, d events.ToolStarted) *Step {
	turn, call := m.turn(), t.call(m, events.Call{ID: d.CallID, Name: d.Name, Arguments: d.Arguments})
	turn.cutOff(m.change, call.tool, m.Time)
	call.tool, call.Began = turn.keepOpen(m.add(Step{Kind: Tool, Call: call}), events.Running), m.Time
	turn.running, turn.idleAt = call, m.Time
	return call.tool
}

func (t *Timeline) toolFinished(m moment, d events.ToolFinished) *Step {
	turn, call := m.turn(), t.call(m, events.Call{ID: d.CallID, Name: d.Name})
	turn.cutOff(m.change, call.approval, m.Time)
	turn.cutOff(m.change, call.question, m.Time)
	if !call.tool.isOpen() { // it was refused, or is answered only after a retry
		call.tool = m.add(Step{Kind: Tool, Call: call})
	}
	turn.close(call.tool, m.Time, statusOf(d.Success))
	turn.running, turn.idleAt = nil, m.Time
	return call.tool
}

func (t *Timeline) approvalsRequested(m moment, d events.ApprovalRequested) (steps []*Step) {
	for _, a := range d.Approvals {
		call := t.call(m, events.Call{ID: a.ID, Name: a.Name, Arguments: string(a.Arguments)})
		if !call.approval.isOpen() { // a call that still waits is named again each time that the turn parks
			call.approval = m.turn().keepOpen(m.add(Step{Kind: Approval, Call: call}), events.Waiting)
			call.approval.ID += "." + a.ID
		}
		call.approval.Approval = &a
		steps = append(steps, call.approval)
	}
	return steps
}

func (t *Timeline) approvalDecided(m moment, d events.ApprovalDecided) *Step {
	call := t.call(m, events.Call{ID: d.CallID})
	if call.Approved != nil && *call.Approved != d.Approved {
		return nil // the fold keeps the first answer
	}
	if !call.approval.isOpen() {
		call.approval = m.add(Step{Kind: Approval, Call: call})
	}
	m.turn().close(call.approval, m.Time, statusOf(d.Approved))
	call.approval.Text, call.approval.By, call.approval.Decision = d.Reason, d.By, &d
	return call.approval
}

// RunsWith returns the arguments that count: the model's, unless a person has edited them.
func (c *Call) RunsWith() string { return cmp.Or(c.Edited, c.Arguments) }

// EndingCall returns the call by which the model ended the turn, or nil. The log has no result for it.
func (t *Turn) EndingCall() *Call {
	for _, s := range t.Steps {
		for _, c := range s.Calls {
			ends := run.IsOwnTool(c.Name) && c.Name != run.NoteTool && c.Result == nil && !c.Started
			if ends && (t.Succeeded || t.Outcome == HandedOff || t.Outcome == Failed && c.givesUp()) {
				return c
			}
		}
	}
	return nil
}

func (c *Call) givesUp() bool {
	var arguments struct{ Failed bool }
	return c.Name == run.FinishTool && json.Unmarshal([]byte(c.Arguments), &arguments) == nil && arguments.Failed
}

func statusOf(success bool) events.Stage {
	if success {
		return events.Completed
	}
	return events.Failed
}
