package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/baton/internal/acp"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/tools"
)

// sawCall records the start or the end of an assistant's own call.
func (t *turn) sawCall(n acp.Call) error {
	c := t.talk
	if _, known := c.ids[n.Ref]; !known && !n.Done && t.member.GatesOwn(n.Name) {
		c.held[n.Ref] = n
		return nil
	}
	call, err := t.started(n)
	if call == nil || !n.Done {
		return err
	}
	delete(c.ids, n.Ref)
	c.called, c.meter.due = true, true
	if call.Result != nil || !call.Started || c.stopping && n.Failed { // it was refused, or will count as cut off
		return nil
	}
	result := tools.Result{Success: !n.Failed, Text: n.Output}
	if n.Command != "" {
		result.Effects.Command = &tools.CommandRun{Command: n.Command, Cwd: ".", ExitCode: n.ExitCode, Stdout: n.Output}
	}
	switch {
	case n.ExitCode != 0:
		result.Error = fmt.Sprint("exit code ", n.ExitCode)
	case n.Failed:
		result.Error = "it failed"
	default:
		result.Effects.Wrote = inFolder(n.Writes)
	}
	return t.endCall(call, result)
}

func inFolder(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !filepath.IsLocal(path) })
}

// started returns the log's call for one of the assistant's, and first records its start if need be. It is nil if the turn was lost.
func (t *turn) started(n acp.Call) (*run.Call, error) {
	c := t.talk
	delete(c.held, n.Ref)
	if _, known := c.ids[n.Ref]; !known {
		if err := t.flush(); err != nil {
			return nil, err
		}
		arguments := n.Arguments
		if len(n.Writes) > 0 { // its diff comes with the result
			short, _ := json.Marshal(map[string]string{"path": strings.Join(n.Writes, ", ")})
			arguments = string(short)
		}
		c.ids[n.Ref] = t.branch.NextCallID(1)
		if err := t.record(events.ToolStarted{CallID: c.ids[n.Ref], Name: run.OwnName(n.Name), Arguments: events.Shorten(arguments, 4000)}); err != nil {
			return nil, err
		}
	}
	return t.branch.Turn.Call(c.ids[n.Ref]), nil
}

func (t *turn) endCall(call *run.Call, result tools.Result) error {
	if err := t.flush(); err != nil {
		return err
	}
	f, err := t.finished(call.Call, result, t.member.OutputBudget(t.branch))
	if err != nil {
		return err
	}
	if !run.OnlyLooks(call.Name) {
		f.Changes = t.assistantChanges()
	}
	return t.record(f)
}

// askedPermission answers a request for permission, or leaves it to the rules of approval.
func (t *turn) askedPermission(n acp.Permission) error {
	c, objection := t.talk, t.objection(n.Call)
	known := t.branch.Turn.Call(c.ids[n.Call.Ref])
	approved := known != nil && known.Decision != nil && sameCall(known, n.Call) // a program may ask twice
	if objection == nil && t.member.GatesOwn(n.Call.Name) && !approved {
		if known != nil && known.Result == nil {
			if err := t.endCall(known, tools.Result{Error: "it needs approval to go on"}); err != nil {
				return err
			}
		}
		t.noteUnreported() // nothing is watched while the turn is parked
		delete(c.held, n.Call.Ref)
		c.ids[n.Call.Ref] = t.branch.NextCallID(1)
		return t.await(events.Call{Ref: cmp.Or(n.Call.Ref, "call"), Name: run.OwnName(n.Call.Name), Arguments: n.Call.Arguments},
			func(_ string, refused bool) { n.Answer(!refused) })
	}
	call, err := t.started(n.Call)
	if call != nil && call.Result == nil && objection != nil {
		err = t.endCall(call, tools.Result{Error: run.NotRun(objection).Error()})
	}
	n.Answer(call != nil && call.Result == nil && err == nil && t.mine())
	return err
}

func sameCall(known *run.Call, n acp.Call) bool {
	return known.Name == n.Name && known.Arguments == n.Arguments
}

// objection holds a call that asks for permission to the rules of the built-in tools. Only the sandbox binds one that does not ask.
func (t *turn) objection(n acp.Call) error {
	if t.talk.stopping || t.branch.Turn.Trigger != nil && t.member.GatesOwn(n.Name) {
		return errStopped
	}
	if n.Command != "" {
		return tools.CheckCommand(n.Command, t.member.Team.AllowCommands)
	}
	held := len(t.paths.keeper.Held())
	for _, path := range inFolder(n.Writes) {
		if err := t.paths.CheckWrite(t.ctx, path, n.Appends); err != nil {
			return err
		}
	}
	if len(t.paths.keeper.Held()) > held && t.outgrown() {
		return errors.New("the file had to be claimed first. It is yours now, so make the call again")
	}
	return nil
}

func (t *turn) isOwn(c events.Call) bool {
	call := t.branch.Turn.Call(c.ID)
	return call != nil && call.Own
}

// allow lets an assistant make the call that was approved, if it still waits to make that very one.
func (t *turn) allow(call events.Call) error {
	c := t.regain()
	if c == nil || c.waiting == nil || c.waiting.id != call.ID || t.branch.Turn.Call(call.ID).Proposed != nil {
		return t.do(run.Again(call))
	}
	if may, err := t.startCall(events.ToolStarted{CallID: call.ID, Name: call.Name, Arguments: events.Shorten(call.Arguments, 300)}); !may {
		return err
	}
	c.waiting.answer("", false)
	c.waiting = nil
	return nil
}
