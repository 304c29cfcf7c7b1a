package baton_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

func TestRetryGivesEachLimitAfresh(t *testing.T) {
	priced := func(r provider.Reply) provider.Reply { r.CompletionTokens = 100; return r }
	step, pass := priced(call("state_append", `{"key":"steps","value":1}`)), priced(call("handoff", `{"summary":"over"}`))
	for limit, value := range map[string]string{"max_steps": "2", "max_hops": "2", "max_tokens": "400", "max_cost": "0.0004"} {
		t.Run(limit, func(t *testing.T) {
			r := newRig(t)
			m := scripted(map[string][]provider.Reply{"a": {step, step, step, pass}, "b": {pass}, "c": {priced(say("done"))}})
			r.serve(worker(t, "limits: {"+limit+": "+value+`}
providers: {default: {type: echo, price: {input: 1, output: 1}}}
agents: [{name: a, role: A., tools: [state_append]}, {name: b, role: B.}, {name: c, role: C.}]`, m))
			id := r.submit("Work")
			contains(t, r.ends(id, events.Failed).Error, limit)
			must(r.Retry(r.ctx, id))(t)
			equal(t, "output", r.ends(id, events.Completed).Output, "done")
			equal(t, "steps", sharedText(r, id), "steps=[1,1,1] ")
			equal(t, "model calls", len(m.asked()), 6)
			if _, err := r.Retry(r.ctx, id); !errors.Is(err, baton.ErrRefused) {
				t.Errorf("a retry of a completed run: %v", err)
			}
		})
	}
}

func TestRetryGivesANewDeadline(t *testing.T) {
	r := newRig(t)
	check(t, r.Register(r.ctx, newErrand(t, "limits: {run_timeout: 1ms}").Team))
	id := r.submit("Run the errand")
	contains(t, r.ends(id, events.Failed).Error, "run_timeout")
	r.serve(newErrand(t, "limits: {run_timeout: 1h}").Worker)
	must(r.Retry(r.ctx, id))(t)
	finishErrand(r, id)
}

func TestRetryOfARunCancelledInAFanOutKeepsFinishedBranches(t *testing.T) {
	r, e := newRig(t), newErrand(t, "")
	r.serve(e.serving("planner", "lead", "left"))
	id := parkedErrand(r, "r")
	if _, err := r.Retry(r.ctx, id); !errors.Is(err, baton.ErrRefused) {
		t.Errorf("a retry of an open run: %v", err)
	}
	must(r.Approve(r.ctx, id, ""))(t)
	awaitNth[events.BranchFinished](r, id, 1)
	awaitNth[events.Handoff](r, id, 4)
	must(r.Cancel(r.ctx, id))(t)
	r.serve(e.serving("right"))
	for b := underneath(r); ; time.Sleep(10 * time.Millisecond) { // until it has dropped the cancelled branch's delivery
		if q := must(b.QueueInfo(r.ctx, "t", "right"))(t); q.NumPending == 0 && q.NumAckPending == 0 {
			break
		}
	}
	must(r.Retry(r.ctx, id))(t)
	finishErrand(r, id)
	equal(t, "effects of the finished branch", e.effectsOf(id, "b1-c1"), 1)
	equal(t, "model calls", len(e.model.asked()), 9)
}

func TestForkStartsFromTheFilesAndSharedStateOfItsHop(t *testing.T) {
	r := newRig(t)
	m := scripted(map[string][]provider.Reply{
		"a": {call("write_file", `{"path":"f","content":"a;"}`, "state_append", `{"key":"by","value":"a"}`, "handoff", `{"summary":"s","decisions":["use tabs"]}`)},
		"b": {call("append_file", `{"path":"f","content":"b;"}`, "state_append", `{"key":"by","value":"b"}`), say("done")},
	})
	r.serve(worker(t, `workspace: per_run
agents: [{name: a, role: A., tools: [write_file, state_append]}, {name: b, role: B., tools: [append_file, state_append]}]`, m))
	id := r.submit("Write")
	r.ends(id, events.Completed)
	original := historyText(r, id)
	did := func(id string) string {
		r.ends(id, events.Completed)
		dir := t.TempDir()
		check(t, r.ExportFiles(r.ctx, id, dir))
		return string(must(os.ReadFile(filepath.Join(dir, "f")))(t)) + sharedText(r, id)
	}
	const want = `a;b;by=["a","b"] `

	edited := all[events.Handoff](r, id)[1].State
	edited.Decisions = []baton.Decision{{Decision: "use spaces"}}
	fork := must(r.Fork(r.ctx, id, baton.Fork{Hop: 2, State: &edited}))(t)
	equal(t, "the edited fork", did(fork), want)
	contains(t, m.lastText(), "use spaces")
	equal(t, "its decisions", len(r.ends(fork, events.Completed).State.Decisions), 1)
	equal(t, "a fork of the task", did(must(r.Fork(r.ctx, id, baton.Fork{Hop: 1}))(t)), want)
	equal(t, "the original", did(id)+historyText(r, id), want+original)
	for f, want := range map[baton.Fork]error{{Hop: 0}: baton.ErrRefused, {Hop: 3}: baton.ErrRefused, {Hop: 1, ID: fork}: baton.ErrIDTaken} {
		if _, err := r.Fork(r.ctx, id, f); !errors.Is(err, want) {
			t.Errorf("%+v: got %v, want %v", f, err, want)
		}
	}
}
