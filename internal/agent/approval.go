package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/arguments"
	"example.com/baton/internal/guard"
	"example.com/baton/internal/linediff"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/tools"
)

// askApproval parks the turn. A first call that could not run anyway goes back to the model instead.
func (t *turn) askApproval(calls []events.Call) error {
	if err := t.syncAll(); err != nil { // a permit may have been given on any branch
		return err
	}
	request := events.ApprovalRequested{Deadline: t.member.WaitDeadline(time.Now()), Standing: t.branch.Standing()}
	for i, c := range calls {
		if by := t.waiver(c); by != "" && i == 0 {
			return t.do(run.Record{Data: events.ApprovalDecided{CallID: c.ID, Approved: true, By: by}})
		} else if by != "" {
			continue
		}
		given := json.RawMessage(cmp.Or(strings.TrimSpace(c.Arguments), "{}"))
		preview, err := t.preview(c)
		switch {
		case t.ctx.Err() != nil:
			return t.leave(context.Cause(t.ctx))
		case err != nil && i == 0:
			return t.do(run.Refuse(c, err))
		case err == nil && json.Valid(given): // the others are looked at again when their time comes
			request.Approvals = append(request.Approvals,
				events.Approval{ID: c.ID, Name: c.Name, Arguments: given, Preview: preview, Agent: t.branch.Agent, Branch: t.branch.ID})
		}
	}
	return t.parkForApproval(request)
}

// waiver returns the rule that approves a gated call in place of a person, if there is one.
func (t *turn) waiver(c events.Call) string {
	call, _ := run.PermitFor(c.Name, c.Arguments)
	switch tool := t.member.deciders[c.Name]; {
	case t.run.Permits(c.Name, c.Arguments):
		return "an earlier approval"
	case guard.Listed(call.Command, t.member.Agent.AutoApprove):
		return "auto_approve"
	case tool != nil && !t.needsApproval(tool, c):
		return "the tool's own rule"
	}
	return ""
}

// needsApproval asks a tool about the arguments as it would get them. One that panics or hangs gets a person's word.
func (t *turn) needsApproval(tool *tools.Tool, c events.Call) bool {
	ctx, cancel := t.callContext()
	defer cancel()
	given := arguments.Repair(tool.Schema, json.RawMessage(cmp.Or(strings.TrimSpace(c.Arguments), "{}")))
	needs, err := await(ctx, goGuarded(func() (bool, error) { return tool.NeedsApproval(ctx, given), nil }))
	return needs || err != nil
}

// preview returns what a call would do, exactly as the log will give it back.
func (t *turn) preview(c events.Call) (string, error) {
	if t.isOwn(c) {
		return run.PreviewOwn(c), nil
	}
	text, err := t.member.registry.Preview(t.ctx, t.toolCall(c))
	return string([]rune(t.journal.Redact(text))), err // like JSON, this replaces each stray byte
}

// runAsApproved runs a call, unless it would do something other than what a person was shown.
func (t *turn) runAsApproved(a run.RunTool) error {
	if a.Approved == nil || t.waiver(a.Call) != "" {
		return t.runTool(a.Call)
	}
	if preview, err := t.preview(a.Call); err != nil || !covers(a.Approved.Preview, preview, t.wroteInStep()) {
		return t.askApproval([]events.Call{a.Call})
	}
	return t.runTool(a.Call)
}

// covers reports whether the approval of one preview holds for another. The calls of a reply are
// shown together, so one may find its lines moved by another that wrote the same file.
func covers(approved, preview string, wrote []string) bool {
	if preview == approved || strings.HasSuffix(preview, linediff.Unchanged) {
		return true
	}
	isOf := func(file string) bool {
		heading := "\n+++ b/" + file + "\n@@"
		return strings.Contains(approved, heading) && strings.Contains(preview, heading)
	}
	return slices.ContainsFunc(wrote, isOf) && slices.Equal(linediff.Changes(approved), linediff.Changes(preview))
}

// wroteInStep returns the files that the calls of the latest reply have written so far.
func (t *turn) wroteInStep() (files []string) {
	steps := t.branch.Turn.Steps
	for _, c := range steps[len(steps)-1].Calls {
		if c.Result != nil {
			files = append(files, c.Result.Wrote...)
		}
	}
	return files
}
