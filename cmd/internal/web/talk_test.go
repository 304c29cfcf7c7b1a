package web

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// startScripted starts the run r1 of an agent that gives these replies.
func startScripted(t *testing.T, replies ...provider.Reply) (*rig, *batontest.Model) {
	r, model := newRig(t, Options{}), batontest.Scripted(map[string][]provider.Reply{"a": replies})
	r.serve(batontest.NewWorker(t, "agents: [{name: a, role: Write., tools: [ask, write_file], require_approval: [write_file]}]", model))
	call[baton.Status](r, "POST /api/runs", `{"team": "t", "id": "r1", "task": "Paint it"}`)
	return r, model
}

// fails needs an act on r1 to get that status, with the cause in its answer.
func (r *rig) fails(act, body string, status int, cause string) {
	r.Helper()
	got := r.send("POST /api/runs/r1/"+act, body, r.signed()...)
	Equal(r, act+" "+body, got.status, status)
	Contains(r, got.body, cause)
}

func TestARunIsAnsweredCorrectedAndContinued(t *testing.T) {
	r, model := startScripted(t, batontest.Call("ask", `{"question":"Which colour?"}`), batontest.Say("It is blue"), batontest.Say("It is larger"))
	await[events.QuestionAsked](r, "r1")
	Equal(t, "the question", call[baton.Status](r, "GET /api/runs/r1", "").Questions[0].Question, "Which colour?")
	for _, act := range []string{"answer", "say", "continue"} {
		r.fails(act, `{"text": " "}`, 400, "text is missing")
		r.fails(act, `{"text": "x", "context": {}}`, 400, "unknown field")
		Equal(t, act+" to no run", r.send("POST /api/runs/nobody/"+act, `{"text": "x"}`, r.signed()...).status, 404)
	}
	r.fails("continue", `{"text": "More"}`, 409, "use say")
	r.fails("answer", `{"text": "Blue", "id": "c9"}`, 409, "does not wait")
	for range 2 {
		call[baton.Status](r, "POST /api/runs/r1/say", `{"text": "No gloss", "id": "m1", "constraint": true}`)
	}
	Equal(t, "answered", call[baton.Question](r, "POST /api/runs/r1/answer", `{"text": "Dark blue", "by": "desk 1"}`).ID, "c1")
	var lastID string
	var streamed, whole, stored []uint64
	r.listen("r1", func(id string, e baton.Event) { lastID, streamed = id, append(streamed, e.Seq) })
	Contains(t, model.LastText(), "Dark blue", "No gloss")
	r.fails("say", `{"text": "Larger"}`, 409, "use continue")

	Equal(t, "the title", call[baton.Status](r, "POST /api/runs/r1/continue", `{"text": "Make it larger", "by": "desk 2"}`).Title, "Make it larger")
	r.listen("r1", func(_ string, e baton.Event) { streamed = append(streamed, e.Seq) }, "Last-Event-ID", lastID)
	r.listen("r1", func(_ string, e baton.Event) { whole = append(whole, e.Seq) })
	var names []string
	for _, e := range Must(r.bus.Events(r.ctx, "r1"))(t) {
		stored = append(stored, e.Seq)
		switch d := e.Data.(type) {
		case events.MessageSent:
			names = append(names, d.By)
		case events.QuestionAnswered:
			names = append(names, d.By)
		case events.Handoff:
			if d.FollowUp != nil {
				names = append(names, d.FollowUp.By)
			}
		}
	}
	if !slices.Equal(streamed, stored) || !slices.Equal(whole, stored) {
		t.Errorf("stored %v, streamed in two parts %v, and in one %v", stored, streamed, whole)
	}
	Equal(t, "who acted", fmt.Sprintf("%q", names), `["http@127.0.0.1" "desk 1" "desk 2"]`)
	Equal(t, "the output", call[baton.Status](r, "GET /api/runs/r1", "").Output, "It is larger")
}

func TestACallIsApprovedWithOtherArgumentsAndForGood(t *testing.T) {
	r, _ := startScripted(t, batontest.CallWrite("a.txt", "one"), batontest.CallWrite("b.txt", "two"), batontest.Say("Written"))
	await[events.ApprovalRequested](r, "r1")
	r.fails("approve", `{"arguments": "rm"}`, 400, "JSON object")
	r.fails("deny", `{"always": true}`, 400, "unknown field")
	approved := call[baton.Approval](r, "POST /api/runs/r1/approve", `{"always": true, "by": "desk 1", "arguments": {"path": "a.txt", "content": "edited"}}`)
	Contains(t, string(approved.Arguments), "edited")
	r.ends("r1", events.Completed)
	Equal(t, "by", await[events.ApprovalDecided](r, "r1").By, "desk 1")
	for name, want := range map[string]string{"a.txt": "edited", "b.txt": "two"} {
		Equal(t, name, string(Must(os.ReadFile(filepath.Join(r.workspace, name)))(t)), want)
	}
}

func TestATaskBringsAContextAndItsStatusHasAResult(t *testing.T) {
	r := newRig(t, Options{})
	model := batontest.Scripted(map[string][]provider.Reply{"a": {batontest.Call("look", `{}`), batontest.Call("finish", `{"summary":"Found","result":{"orders":2}}`)}})
	w := batontest.NewWorker(t, "agents: [{name: a, role: Look., tools: [look], output: {type: object}}]", model)
	seen := make(chan any, 1)
	w.Tools = append(w.Tools, tools.New("look", "Looks.", func(ctx context.Context, _ struct{}) (string, error) {
		seen <- baton.CallerOf(ctx).Context["customer"]
		return "done", nil
	}))
	r.serve(w)
	submit := func(context string) int {
		return r.send("POST /api/runs", `{"team": "t", "id": "r1", "task": "Look", "context": `+context+`}`, r.signed()...).status
	}
	Equal(t, "a context that is no object", submit(`"text"`), 400)
	Equal(t, "a context that is too large", submit(`{"a": "`+strings.Repeat("x", 65<<10)+`"}`), 409)
	Equal(t, "a good one", submit(`{"customer": 12345678901234567891}`), 200)
	r.ends("r1", events.Completed)
	Equal(t, "another under the same id", submit(`{"customer": 7}`), 409)
	Equal(t, "the customer", fmt.Sprint(<-seen), "12345678901234567891")
	Lacks(t, model.LastText(), "12345678901234567891")
	Contains(t, r.send("GET /api/runs/r1", "", r.signed()...).body, `"result":{"orders":2}`)
}
