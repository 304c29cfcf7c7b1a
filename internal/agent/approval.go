package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/linediff"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// askApproval parks the turn. A first call that could not run anyway goes back to the model instead.
func (t *turn) askApproval(calls []events.Call) error {
	if err := t.syncAll(); err != nil { // a permit may have been given on any branch
		return err
	}
	request := events.ApprovalRequested{Deadline: t.member.WaitDeadline(time.Now()), Standing: t.branch.Standing()}
	for i, c := range calls {
		if waiver := t.waiver(c); waiver != nil && i == 0 {
			return t.do(waiver)
		} else if waiver != nil {
			continue
		}
		arguments := json.RawMessage(cmp.Or(strings.TrimSpace(c.Arguments), "{}"))
		preview, err := t.preview(c)
		switch {
		case t.ctx.Err() != nil:
			return t.leave(context.Cause(t.ctx))
		case err != nil && i == 0:
			return t.do(run.Refuse(c, err))
		case err == nil && json.Valid(arguments): // the others are looked at again when their time comes
			request.Approvals = append(request.Approvals,
				events.Approval{ID: c.ID, Name: c.Name, Arguments: arguments, Preview: preview, Agent: t.branch.Agent, Branch: t.branch.ID})
		}
	}
	_, err := t.tryAppend(request)
	return err
}

// waiver returns what to do in place of asking a person about a gated call, or nil if one must be asked.
func (t *turn) waiver(c events.Call) run.Action {
	if t.run.Permits(c.Name, c.Arguments) {
		return run.Record{Data: events.ApprovalDecided{CallID: c.ID, Approved: true, By: "an earlier approval"}}
	}
	return nil
}

// preview returns what a call would do, exactly as the log will give it back.
func (t *turn) preview(c events.Call) (string, error) {
	text, err := t.member.registry.Preview(t.ctx, t.toolCall(c))
	return string([]rune(t.journal.Redact(text))), err // like JSON, this replaces each stray byte
}

// runAsApproved runs a call, unless it would do something other than what a person was shown.
func (t *turn) runAsApproved(a run.RunTool) error {
	if a.Approved == nil || t.run.Permits(a.Call.Name, a.Call.Arguments) {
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
