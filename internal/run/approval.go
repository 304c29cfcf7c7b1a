package run

import (
	"encoding/json"
	"slices"
	"strings"

	"example.com/baton/internal/arguments"
	"example.com/baton/pkg/events"
)

// CommandTool is the tool whose approval is about a command, and not about the tool as a whole.
const CommandTool = "run_command"

var commandSchema = spec("", "", []field{{name: "command", shape: text}}).Parameters

// Approvals returns the calls that wait for a person.
func (t *Turn) Approvals() []events.Approval {
	var open []events.Approval
	for _, c := range t.openCalls() {
		if c.Approval != nil && c.Decision == nil {
			open = append(open, *c.Approval)
		}
	}
	return open
}

// decided folds the decision on a call.
func (b *Branch) decided(d events.ApprovalDecided) {
	c := b.Turn.find(d.CallID)
	if c == nil || c.Decision != nil {
		return
	}
	c.Decision = &d
	if d.Approved && d.Arguments != "" {
		// What the person was shown is not what runs, so it binds nothing.
		c.Proposed, c.Arguments, c.Approval = new(c.Arguments), d.Arguments, nil
	}
	if d.Approved && d.Always != nil {
		b.Progress.Permits = withPermits(b.Progress.Permits, *d.Always)
	}
}

func denial(c *Call) Record {
	switch d := c.Decision; {
	case d.Expired:
		return refuse(c, "this call was denied, because nobody approved it in time")
	case d.Reason != "":
		return refuse(c, "a person denied this call: %s", d.Reason)
	}
	return refuse(c, "a person denied this call")
}

// PermitFor returns the permit that covers a call: for a command only the very same one, and else the whole tool.
func PermitFor(tool, given string) (permit events.Permit, ok bool) {
	if tool != CommandTool {
		return events.Permit{Name: tool}, true
	}
	var args struct {
		Command string `json:"command"`
	}
	_ = json.Unmarshal(arguments.Repair(commandSchema, json.RawMessage(given)), &args) // broken arguments have no command
	permit = events.Permit{Name: tool, Command: strings.TrimSpace(args.Command)}
	return permit, permit.Command != ""
}

// Permits reports whether a person has approved such calls for the rest of the run, on any branch that was read.
func (r *Run) Permits(tool, given string) bool {
	permit, ok := PermitFor(tool, given)
	return ok && slices.ContainsFunc(r.Live(), func(b *Branch) bool { return slices.Contains(b.Progress.Permits, permit) })
}

func withPermits(permits []events.Permit, more ...events.Permit) []events.Permit {
	return append(slices.Clip(permits), without(more, permits)...)
}
