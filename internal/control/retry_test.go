package control_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestRetryGivesEachLimitAfresh(t *testing.T) {
	priced := func(r provider.Reply) provider.Reply { r.CompletionTokens = 100; return r }
	step, pass := priced(Call("state_append", `{"key":"steps","value":1}`)), priced(Call("handoff", `{"summary":"over"}`))
	for limit, value := range map[string]string{"max_steps": "2", "max_hops": "2", "max_tokens": "400", "max_cost": "0.0004"} {
		t.Run(limit, func(t *testing.T) {
			r := NewRig(t)
			m := Scripted(map[string][]provider.Reply{"a": {step, step, step, pass}, "b": {pass}, "c": {priced(Say("done"))}})
			r.StartWorker(NewWorker(t, "limits: {"+limit+": "+value+`}
providers: {default: {type: echo, price: {input: 1, output: 1}}}
agents: [{name: a, role: A., tools: [state_append]}, {name: b, role: B.}, {name: c, role: C.}]`, m))
			id := r.Send("Work")
			Contains(t, r.Ends(id, events.Failed).Error, limit)
			Must(r.Retry(r.Ctx, id))(t)
			Equal(t, "output", r.Ends(id, events.Completed).Output, "done")
			Equal(t, "steps", SharedText(r, id), "steps=[1,1,1] ")
			Equal(t, "model calls", len(m.Asked()), 6)
			if _, err := r.Retry(r.Ctx, id); !errors.Is(err, baton.ErrRefused) {
				t.Errorf("a retry of a completed run: %v", err)
			}
		})
	}
}

func TestRetryGivesANewDeadline(t *testing.T) {
	r := NewRig(t)
	NoError(t, r.Register(r.Ctx, NewErrand(t, "limits: {run_timeout: 1ms}").Team))
	id := r.Send("Run the errand")
	Contains(t, r.Ends(id, events.Failed).Error, "run_timeout")
	r.StartWorker(NewErrand(t, "limits: {run_timeout: 1h}").Worker)
	Must(r.Retry(r.Ctx, id))(t)
	FinishErrand(r, id)
}

func TestRetryOfARunCancelledInAFanOutKeepsFinishedBranches(t *testing.T) {
	r, e := NewRig(t), NewErrand(t, "")
	r.StartWorker(e.Serving("planner", "lead", "left"))
	id := ParkedErrand(r, "r")
	if _, err := r.Retry(r.Ctx, id); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a retry of an open run: %v", err)
	}
	Must(r.Approve(r.Ctx, id, ""))(t)
	AwaitNth[events.BranchFinished](r, id, 1)
	AwaitNth[events.Handoff](r, id, 4)
	Must(r.Cancel(r.Ctx, id))(t)
	r.StartWorker(e.Serving("right"))
	for b := Underneath(r); ; time.Sleep(10 * time.Millisecond) { // until it has dropped the cancelled branch's delivery
		if q := Must(b.QueueInfo(r.Ctx, "t", "right"))(t); q.NumPending == 0 && q.NumAckPending == 0 {
			break
		}
	}
	Must(r.Retry(r.Ctx, id))(t)
	FinishErrand(r, id)
	Equal(t, "effects of the finished branch", e.EffectsOf(id, "b1-c1"), 1)
	Equal(t, "model calls", len(e.Model.Asked()), 9)
}

func TestForkStartsFromTheFilesAndSharedStateOfItsHop(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("write_file", `{"path":"f","content":"a;"}`, "state_append", `{"key":"by","value":"a"}`, "handoff", `{"summary":"s","decisions":["use tabs"]}`)},
		"b": {Call("append_file", `{"path":"f","content":"b;"}`, "state_append", `{"key":"by","value":"b"}`), Say("done")},
	})
	r.StartWorker(NewWorker(t, `workspace: per_run
agents: [{name: a, role: A., tools: [write_file, state_append]}, {name: b, role: B., tools: [append_file, state_append]}]`, m))
	id := r.Send("Write")
	r.Ends(id, events.Completed)
	original := HistoryText(r, id)
	did := func(id string) string {
		r.Ends(id, events.Completed)
		dir := t.TempDir()
		NoError(t, r.ExportFiles(r.Ctx, id, dir))
		return string(Must(os.ReadFile(filepath.Join(dir, "f")))(t)) + SharedText(r, id)
	}
	const want = `a;b;by=["a","b"] `

	edited := All[events.Handoff](r, id)[1].State
	edited.Decisions = []baton.Decision{{Decision: "use spaces"}}
	fork := Must(r.Fork(r.Ctx, id, baton.Fork{Hop: 2, State: &edited}))(t)
	Equal(t, "the edited fork", did(fork), want)
	Contains(t, m.LastText(), "use spaces")
	Equal(t, "its decisions", len(r.Ends(fork, events.Completed).State.Decisions), 1)
	Equal(t, "a fork of the task", did(Must(r.Fork(r.Ctx, id, baton.Fork{Hop: 1}))(t)), want)
	Equal(t, "the original", did(id)+HistoryText(r, id), want+original)
	for f, want := range map[baton.Fork]error{{Hop: 0}: baton.ErrRefused, {Hop: 3}: baton.ErrRefused, {Hop: 1, ID: fork}: baton.ErrIDTaken} {
		if _, err := r.Fork(r.Ctx, id, f); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", f, err, want)
		}
	}
}
