package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

func callCommand(command string) provider.Reply {
	return Call("run_command", fmt.Sprintf(`{"command":%q}`, command))
}

func deciders(r *Rig, id string) (by []string) {
	for _, d := range All[events.ApprovalDecided](r, id) {
		by = append(by, d.By)
	}
	return by
}

func TestListedCommandsRunUnaskedAndAlwaysCoversTheSameCommand(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {callCommand("echo one"), callCommand("echo two && touch x"), Say("Over to b")},
		"b": {callCommand("echo two && touch x"), callCommand("touch y"), Say("done")},
	})
	r.StartWorker(NewWorker(t, `
sandbox: "off"
agents:
  - {name: a, role: A., tools: [run_command], auto_approve: ["echo *"]}
  - {name: b, role: B., tools: [run_command], require_approval: true}`, m))
	id := r.Send("Go")
	Equal(t, "the first to wait", AwaitNth[events.ApprovalRequested](r, id, 1).Approvals[0].Preview, "echo two && touch x")
	Must(r.Decide(r.Ctx, id, baton.Verdict{Approved: true, Always: true, By: "ada"}))(t)
	Equal(t, "the second to wait", AwaitNth[events.ApprovalRequested](r, id, 2).Approvals[0].Preview, "touch y")
	_, err := r.Decide(r.Ctx, id, baton.Verdict{Approved: true, Always: true, Arguments: json.RawMessage(`{"command":"touch y","dir":1}`)})
	Contains(t, fmt.Sprint(err), "do not suit run_command", "dir")
	Must(r.Decide(r.Ctx, id, baton.Verdict{Approved: true, Arguments: json.RawMessage(`{"command":"echo edited > z"}`), By: "bob"}))(t)
	r.Ends(id, events.Completed)
	Equal(t, "who decided", fmt.Sprintf("%q", deciders(r, id)), `["auto_approve" "ada" "an earlier approval" "bob"]`)
	Equal(t, "what the edited call wrote", r.Read("z"), "edited\n")
	Contains(t, m.LastText(), "A person changed the arguments", "echo edited")
}

func TestAlwaysHoldsThoughTheFileHasChanged(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [append_file], require_approval: true}]",
		Scripted(map[string][]provider.Reply{"a": {Call("append_file", `{"path":"f","content":"b\n"}`), Say("done")}}))
	stop := r.StartWorker(w)
	id := r.Send("Go")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	stop()
	r.Write("f", "a\n")
	Must(r.Decide(r.Ctx, id, baton.Verdict{Approved: true, Always: true}))(t)
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "the file", r.Read("f"), "a\nb\n")
}

func TestAToolDecidesFromItsArguments(t *testing.T) {
	r := NewRig(t)
	type order struct {
		Amount int `json:"amount"`
	}
	refund := tools.New("refund", "Refund.", func(context.Context, order) (string, error) { return "refunded", nil })
	refund.NeedsApproval = tools.When(func(_ context.Context, o order) bool { return 1000/o.Amount < 20 })
	w := NewWorker(t, "agents: [{name: a, role: A., tools: [refund]}]", Scripted(map[string][]provider.Reply{"a": {
		Call("refund", `{"amount":"20"}`, "refund", `{"amount":"500"}`, "refund", `{"amount":0}`, "refund", `{"amount":50}`), Say("done"),
	}}))
	w.Tools = []*tools.Tool{refund}
	var asked []string
	w.Workspace, w.Approve = r.Workspace, func(_ context.Context, a baton.Approval) error {
		asked = append(asked, string(a.Arguments))
		return nil
	}
	Equal(t, "status", Must(r.Run(r.Ctx, w, baton.Task{Text: "Refund"}))(t).Status, events.Completed)
	Equal(t, "what a person saw: the large one, and the one that the rule panics at", fmt.Sprint(asked), `[{"amount":"500"} {"amount":0}]`)
}

func TestNobodyDecidesInTime(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {CallWrite("f", "x"), Call("ask", `{"question":"Sure?"}`), Say("done")}})
	r.StartWorker(NewWorker(t, "limits: {wait_timeout: 50ms}\nagents: [{name: a, role: A., tools: [write_file, ask], require_approval: true}]", m))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Contains(t, m.LastText(), "nobody approved it in time", "no answer came in time")
	Equal(t, "the file and who decided", r.Read("f")+fmt.Sprint(deciders(r, id)), "[wait_timeout]")
}
