package web

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// hostile would act on a page, a terminal or an event stream that did not keep it as text.
const hostile = "<img src=x onerror=alert(1)><script>alert(2)</script>\n\nevent: end\ndata: {}\n\n\x1b[2J\u202e"

func TestSubmitApproveAndFork(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello\n")
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	body := "\ufeff" + `{"team": "CREW", "id": "r1", "task": "Write a note", "constraints": ["Be brief"]}` + "\r\n"
	Equal(t, "id", call[baton.Status](r, "POST /api/runs", body, "traceparent", "00-"+traceID+"-b7ad6b7169203331-01").ID, "r1")
	Equal(t, "the same task again", call[baton.Status](r, "POST /api/runs", body).ID, "r1")
	await[events.ApprovalRequested](r, "r1")
	Equal(t, "the run joins the caller's trace", strings.Contains(Must(r.bus.Events(r.ctx, "r1"))(t)[0].Traceparent, traceID), true)

	s := call[baton.Status](r, "GET /api/runs/r1", "")
	Equal(t, "constraints", strings.Join(s.State.Constraints, "|"), "Be brief")
	Equal(t, "the preview is a diff", strings.Contains(s.Approvals[0].Preview, "+hello"), true)
	Equal(t, "waiting runs", len(call[[]baton.Status](r, "GET /api/runs?status=Waiting&team=crew", "")), 1)
	Equal(t, "another team's", r.send("GET /api/runs?team=other", "", r.signed()...).body, "[]\n")

	verdict := `{"call": "` + s.Approvals[0].ID + `"}`
	Equal(t, "approved", call[baton.Approval](r, "POST /api/runs/r1/approve", verdict).Name, "write_file")
	r.ends("r1", events.Completed)
	Equal(t, "the file", string(Must(os.ReadFile(filepath.Join(r.workspace, "note.txt")))(t)), "hello\n")
	Equal(t, "a second approval", r.send("POST /api/runs/r1/approve", verdict, r.signed()...).status, 409)
	Equal(t, "the call's output", r.send("GET /api/runs/r1/calls/"+s.Approvals[0].ID, "", r.signed()...).body, await[events.ToolFinished](r, "r1").Output)

	call[baton.Status](r, "POST /api/runs/r1/fork", `{"hop": 2, "id": "r2"}`)
	r.ends("r2", events.Completed)
	Equal(t, "the fork starts with", await[events.Handoff](r, "r2").State.To, "checker")
	Equal(t, "limited", len(call[[]baton.Status](r, "GET /api/runs?limit=1", "")), 1)
	Equal(t, "open", len(call[[]baton.Status](r, "GET /api/runs?status=open", "")), 0)
}

func TestCancelRetryAndDeny(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello")
	r.parked("r1", "Write")
	Equal(t, "cancelled", call[baton.Status](r, "POST /api/runs/r1/cancel", "").Status, events.Cancelled)
	Equal(t, "ended after a retry", call[baton.Status](r, "POST /api/runs/r1/retry", "").Status.Ended(), false)
	for len(call[baton.Status](r, "GET /api/runs/r1", "").Approvals) == 0 {
		continue // each round waits for the bus
	}
	call[baton.Approval](r, "POST /api/runs/r1/deny", `{"reason": "Not today"}`)
	r.ends("r1", events.Completed)
	Equal(t, "the model is told why", strings.Contains(await[events.ToolFinished](r, "r1").Error, "Not today"), true)
	Equal(t, "files written", len(Must(os.ReadDir(r.workspace))(t)), 0)
}

func TestAgentsQueuesAndLocks(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello")
	claims := Must(r.bus.NewClaims(baton.Claimant{Workspace: r.workspace, Name: "editor"}))(t)
	defer claims.Close()
	Must(claims.Claim(r.ctx, "note.txt"))(t)
	Equal(t, "agents", len(call[[]kvstate.Presence](r, "GET /api/agents", "")), 2)
	Equal(t, "queue", call[[]baton.Queue](r, "GET /api/queues", "")[0], baton.Queue{Team: "crew", Agent: "writer", Served: true})
	Equal(t, "held", call[locks](r, "GET /api/locks", "").Holders[0].Patterns[0], "note.txt")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello")
	r.parked("r1", "Write")
	for _, c := range []struct {
		line, body string
		status     int
		cause      string
	}{
		{"GET /api/runs/none", "", 404, "none"},
		{"GET /api/runs/none/events", "", 404, "none"},
		{"GET /api/runs/a.*", "", 400, "bad run id"},
		{"GET /api/runs/r1/events?after=x", "", 400, "not the id of an event"},
		{"GET /api/runs/r1/calls/none", "", 404, "no call"},
		{"GET /api/runs?status=done", "", 400, "status must be"},
		{"GET /api/runs?limit=-1", "", 400, "limit must be"},
		{"POST /api/runs", `{"task": "Go"}`, 400, "team is missing"},
		{"POST /api/runs", `{"team": "crew", "task": " "}`, 400, "task is empty"},
		{"POST /api/runs", `{"team": "a.>", "task": "Go"}`, 400, "a.>"},
		{"POST /api/runs", `{"team": "crew", "task": "Go", "state": {"task": "Go", "to_agent": "nobody"}, "id": "a b"}`, 400, "bad run id"},
		{"POST /api/runs", `{"team": "crew", "id": "r1", "task": "Other"}`, 409, "different task"},
		{"POST /api/runs", `{"team": "crew"`, 400, "not the JSON"},
		{"POST /api/runs", `{} {}`, 400, "goes on"},
		{"POST /api/runs", strings.Repeat(" ", maxBody+1), 413, "8 MiB"},
		{"POST /api/runs/r1/approve", `{"cal": "c9"}`, 400, `"cal"`},
		{"POST /api/runs/r1/approve", `{"call": "c9"}`, 409, "c9"},
		{"POST /api/runs/r1/retry", "", 409, "r1"},
		{"POST /api/runs/r1/handoff", `{"to": "nobody"}`, 409, "nobody"},
		{"POST /api/runs/r1/fork", `{"hop": 7}`, 409, "no hop 7"},
		{"POST /api/runs/r1/fork", "", 400, "hop must be"},
		{"POST /api/runs", `{"team": "crew", "task": "Go", "id": 1.5}`, 400, `bad run id "1.5"`},
		{"POST /api/runs", `{"team": "crew", "task": "Go", "id": true}`, 400, "not the JSON"},
		{"GET /api/runs/r1/cancel", "", 404, "no GET /api/runs/r1/cancel"},
	} {
		got := r.send(c.line, c.body, r.signed()...)
		var answer struct{ Error string }
		if err := json.Unmarshal([]byte(got.body), &answer); err != nil || got.status != c.status || !strings.Contains(answer.Error, c.cause) {
			t.Errorf("%s %.60s: got %d %s, want %d with %q", c.line, c.body, got.status, got.body, c.status, c.cause)
		}
	}
}

func TestANumberWillDoAsAnID(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew("hello")
	const id = "12345678901234567890123"
	Equal(t, "id", call[baton.Status](r, "POST /api/runs", `{"team": "crew", "task": "Go", "id": `+id+`}`).ID, id)
}

// listen reads an event stream to its end, and calls see with each event and its id.
func (r *rig) listen(id string, see func(string, baton.Event), headers ...string) {
	response := r.open("GET /api/runs/"+id+"/events", "", r.signed(headers...)...)
	defer response.Body.Close()
	Equal(r, "type", response.Header.Get("Content-Type"), "text/event-stream")
	var eventID string
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		switch name, value, _ := strings.Cut(lines.Text(), ": "); name {
		case "event":
			Equal(r, "the named event", value, "end")
			return
		case "id":
			eventID = value
		case "data":
			var e baton.Event
			Must(0, json.Unmarshal([]byte(value), &e))(r)
			see(eventID, e)
		}
	}
	r.Error("the stream had no end event")
}

func TestEventsStreamLiveResumeAndKeepTextAsText(t *testing.T) {
	r := newRig(t, Options{})
	r.serveCrew(hostile)
	r.parked("r1", "Write "+hostile)
	var ids []string
	var live, resumed, stored []uint64
	r.listen("r1", func(id string, e baton.Event) {
		ids, live = append(ids, id), append(live, e.Seq)
		switch d := e.Data.(type) {
		case events.ApprovalRequested: // so that all the rest happens while the stream is open
			call[baton.Approval](r, "POST /api/runs/r1/approve", "")
		case events.ModelReplied:
			Equal(t, "the reply", d.Content, hostile)
		}
	})
	r.listen("r1", func(_ string, e baton.Event) { resumed = append(resumed, e.Seq) }, "Last-Event-ID", ids[2])
	for _, e := range Must(r.bus.Events(r.ctx, "r1"))(t) {
		stored = append(stored, e.Seq)
	}
	if !slices.Equal(live, stored) || !slices.Equal(resumed, stored[3:]) {
		t.Errorf("stored %v, streamed %v, resumed %v", stored, live, resumed)
	}
	for _, path := range []string{"/api/runs", "/api/runs/r1", "/api/runs/r1/events"} {
		got := r.send("GET "+path, "", r.signed()...)
		Equal(t, path+" may be sniffed", got.header.Get("X-Content-Type-Options"), "nosniff")
		Equal(t, path+" has what a terminal acts on", strings.ContainsAny(got.body, "\x1b\u202e"), false)
	}
}

func TestACursorKeepsEachBranchApart(t *testing.T) {
	at := Must(parseCursor("3,b1:9"))(t)
	event := func(branch string, seq uint64) baton.Event {
		return baton.Event{Address: events.Address{Branch: branch}, Seq: seq}
	}
	Equal(t, "below the floor", at.advance(event("main", 3)), false)
	Equal(t, "seen on its branch", at.advance(event("b1", 9)), false)
	Equal(t, "earlier, but on another branch", at.advance(event("b2", 5)), true)
	Equal(t, "id", at.String(), "3,b1:9,b2:5")
}
