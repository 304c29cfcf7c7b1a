package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

const careful = "agents: [{name: a, role: A., tools: [read_file, write_file, append_file, run_command], require_approval: [write_file, run_command]}]"

func TestEachGatedCallIsDecidedOnItsOwnAndOnce(t *testing.T) {
	r := NewRig(t)
	r.Write("one", "old\n")
	m := Scripted(map[string][]provider.Reply{"a": {
		Call("append_file", `{"path":"log","content":"x"}`, "write_file", `{"path":"one","content":"new\n"}`, "write_file", `{"path":"two","content":"2"}`),
		Say("done"),
	}})
	w := NewWorker(t, careful, m)
	stop := r.StartWorker(w)
	id := r.Send("Write")
	asked := AwaitNth[events.ApprovalRequested](r, id, 1).Approvals
	Contains(t, asked[0].Preview, "-old", "+new")
	stop() // a parked run needs no worker

	s := Must(r.Status(r.Ctx, id))(t)
	Equal(t, "status", s.Status, events.Waiting)
	Equal(t, "open approvals", len(s.Approvals), 2)
	Must(r.Deny(r.Ctx, id, asked[1].ID, "not that file"))(t)
	Equal(t, "status after the later call is decided", Must(r.Status(r.Ctx, id))(t).Status, events.Waiting)
	if _, err := r.Approve(r.Ctx, id, asked[1].ID); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a second decision gave %v", err)
	}
	Equal(t, "the call decided by default", Must(r.Approve(r.Ctx, id, ""))(t).ID, asked[0].ID)
	r.StartWorker(w)
	r.Ends(id, events.Completed)
	Equal(t, "files", r.Read("log")+"|"+r.Read("one")+"|"+r.Read("two"), "x|new\n|")
	Equal(t, "model calls", len(m.Asked()), 2)
	Contains(t, m.LastText(), "denied this call: not that file")
}

func TestAParkedRunHoldsNoSlot(t *testing.T) {
	r := NewRig(t)
	w := NewWorker(t, careful, provider.Echo{})
	w.Concurrency = 1
	r.StartWorker(w)
	parked := r.Send("write file a content 1")
	AwaitNth[events.ApprovalRequested](r, parked, 1)
	r.Ends(r.Send("read file a"), events.Completed)
	NoError(t, r.RequestHandoff(r.Ctx, parked, baton.HandoffRequest{}))
	AwaitNth[events.ApprovalRequested](r, parked, 2)
	Equal(t, "triggers", triggers(r, parked), "request")
	Equal(t, "approvals after a cancel", len(Must(r.Cancel(r.Ctx, parked))(t).Approvals), 0)
	Equal(t, "file", r.Read("a"), "")
}

func TestNobodyIsAskedAboutACallThatCannotRun(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {Call("write_file", `{"path":"../out","content":"x"}`, "write_file", `{"path":7}`), Say("done")}})
	r.StartWorker(NewWorker(t, careful, m))
	id := r.Send("Write")
	r.Ends(id, events.Completed)
	Equal(t, "requests for approval", len(All[events.ApprovalRequested](r, id)), 0)
	Equal(t, "errors", strings.Count(m.LastText(), "Error: "), 2)
}

func TestRunPutsGatedCallsBeforeApprove(t *testing.T) {
	r := NewBareRig(t)
	w := NewWorker(t, careful, Scripted(map[string][]provider.Reply{"a": {
		Call("write_file", `{"path":"yes","content":"1"}`, "write_file", `{"path":"no","content":"2"}`), Say("done"),
	}}))
	w.Workspace = r.Workspace
	w.Approve = func(_ context.Context, a baton.Approval) error {
		if strings.Contains(string(a.Arguments), `"no"`) {
			return errors.New("no")
		}
		return nil
	}
	Equal(t, "status", Must(r.Run(r.Ctx, w, baton.Task{Text: "Write"}))(t).Status, events.Completed)
	Equal(t, "files", r.Read("yes")+r.Read("no"), "1")
}

func TestAnEndingWaitsUntilTheModelHasHeardOfADenial(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {
		Call("write_file", `{"path":"one","content":"1"}`, "finish", `{"summary":"I wrote it"}`), Say("I was not allowed"),
	}})
	r.StartWorker(NewWorker(t, careful, m))
	id := r.Send("Write")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	Must(r.Deny(r.Ctx, id, "", "not today"))(t)
	Equal(t, "output", r.Ends(id, events.Completed).Output, "I was not allowed")
	Contains(t, m.LastText(), "not today")
}

func TestAnApprovalBindsWhatWasShown(t *testing.T) {
	r := NewRig(t)
	r.Write("f", "caf\xe9\xe9\ntwo\n")
	r.StartWorker(NewWorker(t, careful, Scripted(map[string][]provider.Reply{"a": {Call("write_file", `{"path":"f","content":"caf\uFFFD\nTWO\n"}`), Say("done")}})))
	id := r.Send("Write")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	r.Write("f", "caf\xe9\xe9\ntwo\nmine\n")
	Must(r.Approve(r.Ctx, id, ""))(t)
	Contains(t, AwaitNth[events.ApprovalRequested](r, id, 2).Approvals[0].Preview, "-mine")
	Contains(t, r.Read("f"), "mine")
	Must(r.Approve(r.Ctx, id, ""))(t)
	r.Ends(id, events.Completed)
	Equal(t, "file", r.Read("f"), "caf\xe9\xe9\nTWO\n")
}

func TestChangesApprovedTogetherAreNotAskedAgain(t *testing.T) {
	r := NewRig(t)
	r.Write("f", "one\ntwo\n")
	r.StartWorker(NewWorker(t, "agents: [{name: a, role: A., tools: [edit_file, write_file], require_approval: true}]", Scripted(map[string][]provider.Reply{"a": {
		Call("edit_file", `{"path":"f","old":"one","new":"0\n1"}`, "edit_file", `{"path":"f","old":"two","new":"2"}`, "write_file", `{"path":"g","content":"g"}`), Say("done"),
	}})))
	id := r.Send("Write")
	asked := AwaitNth[events.ApprovalRequested](r, id, 1).Approvals
	r.Write("g", "g") // as if the call had run just before a crash
	for _, a := range slices.Backward(asked) {
		Must(r.Approve(r.Ctx, id, a.ID))(t)
	}
	r.Ends(id, events.Completed)
	Equal(t, "file", r.Read("f"), "0\n1\n2\n")
	Equal(t, "requests for approval", len(All[events.ApprovalRequested](r, id)), 1)
}

func TestTheLastApprovalOfALongTurnReadsNoMoreThanAnEarlyOne(t *testing.T) {
	const approvals, early = 24, 6
	r := NewBareRig(t)
	r.StartWorker(NewWorker(t, careful, Replying(func(q provider.Request) provider.Reply {
		return CallWrite(fmt.Sprint("f", q.Origin.Replies), "x")
	})))
	conn := Underneath(r).Conn
	parks := Must(conn.SubscribeSync("baton.stored.>"))(t)
	reads := Must(conn.SubscribeSync("$JS.API.STREAM.MSG.GET.BATON_LOG"))(t)
	NoError(t, conn.Flush())

	id := r.Send("Write")
	var before, fewestLate, mostEarly int
	for n := 1; n <= approvals; n++ {
		for parked := false; !parked; {
			parked = strings.Contains(string(Must(parks.NextMsgWithContext(r.Ctx))(t).Data), `"baton.approval.requested"`)
		}
		s := Must(r.Status(r.Ctx, id))(t)
		Equal(t, "files written", len(s.State.Evidence.Written), n-1)
		Must(r.Approve(r.Ctx, id, s.Approvals[0].ID))(t)

		NoError(t, conn.Flush())
		total, _, err := reads.Pending()
		NoError(t, err)
		switch cost := total - before; {
		case n <= early:
			mostEarly, fewestLate = max(mostEarly, cost), math.MaxInt
		case n > approvals-early:
			fewestLate = min(fewestLate, cost) // a wake may overtake the worker that parks, and then reads the turn
		}
		before = total
	}
	if fewestLate > mostEarly {
		t.Errorf("a late approval took at least %d reads, and an early one at most %d", fewestLate, mostEarly)
	}
}
