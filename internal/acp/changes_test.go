//go:build unix

package acp_test

import (
	"strings"
	"testing"

	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func diffOf(r *Rig, id string) string {
	r.T.Helper()
	var diff strings.Builder
	NoError(r.T, r.Diff(r.Ctx, id, &diff))
	return diff.String()
}

func TestTheDiffHasAllThatItChangedInTheSharedWorkspace(t *testing.T) {
	r := NewRig(t)
	r.Write("a.txt", "old\n")
	r.Write("b.txt", "doomed\n")
	r.Write("mine.txt", "uncommitted\n")
	a := scripted(r, "a", step{Write: "a.txt", Text: "written\n"}, step{Shell: "echo added >> a.txt; rm b.txt; touch brief"},
		step{Shell: "rm brief; echo half > c.txt; false"}, step{Secretly: "echo formatted >> a.txt"}, finish)
	r.StartWorker(alone(r, a, "", ""))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	diff := diffOf(r, id)
	Contains(t, diff, "-old\n+written\n+added\n+formatted\n", "-doomed", "+half")
	Lacks(t, diff, "mine.txt", "brief")
}

func TestWhatAPersonEditsBeforeApprovingIsNotTheAssistants(t *testing.T) {
	r := NewRig(t)
	a := scripted(r, "a", step{Secretly: "echo early > a.txt"}, step{Shell: "echo approved > b.txt"}, finish)
	r.StartWorker(alone(r, a, "require_approval: true", ""))
	id := r.Send("Go")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	r.Write("mine.txt", "meanwhile\n")
	Must(r.Approve(r.Ctx, id, ""))(t)
	r.Ends(id, events.Completed)
	diff := diffOf(r, id)
	Contains(t, diff, "+early", "+approved")
	Lacks(t, diff, "mine.txt")
}

func TestTheDiffHasTheWorkOfACallDuringWhichItDied(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(alone(r, scripted(r, "a", step{Shell: "echo last > a.txt; kill -9 $PPID"}, finish), "", ""))
	id := r.Send("Go")
	r.Ends(id, events.Completed)
	Contains(t, diffOf(r, id), "+last")
}

func TestAChangeThatNoCallExplainsIsNoProofOfWork(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(alone(r, scripted(r, "a", step{Secretly: "touch mine.txt"}, step{Say: "Please log in."}), "", ""))
	Contains(t, r.Ends(r.Send("Go"), events.Failed).Error, "Please log in.")
}

func TestAnApprovalThatComesAtOnceLetsTheVeryCallRun(t *testing.T) {
	r := NewRig(t)
	done := make(chan struct{})
	far, _ := r.BehindProxy(func(_ *natstest.Proxy, e events.Event) {
		if _, parks := e.Data.(events.ApprovalRequested); parks {
			<-done // so the turn that asked is still there when the next begins
		}
	})
	far.StartWorker(alone(r, scripted(r, "a", step{Shell: "echo approved > b.txt"}, finish), "require_approval: true", ""))
	defer close(done)
	id := r.Send("Go")
	AwaitNth[events.ApprovalRequested](r, id, 1)
	Must(r.Approve(r.Ctx, id, ""))(t)
	r.Ends(id, events.Completed)
	Equal(t, "b.txt", r.Read("b.txt"), "approved\n")
}
