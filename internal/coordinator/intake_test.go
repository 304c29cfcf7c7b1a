package coordinator_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// plain connects as any NATS client would.
func plain(r *Rig) *nats.Conn {
	url := Must(os.ReadFile(filepath.Join(r.DataDir, "bus.url")))(r.T)
	conn := Must(nats.Connect(strings.TrimSpace(string(url))))(r.T)
	r.T.Cleanup(conn.Close)
	return conn
}

// publish returns the sequence that the message was stored at.
func publish(r *Rig, conn *nats.Conn, subject, body string) uint64 {
	r.T.Helper()
	var ack struct{ Seq uint64 }
	NoError(r.T, json.Unmarshal(Must(conn.RequestWithContext(r.Ctx, subject, []byte(body)))(r.T).Data, &ack))
	return ack.Seq
}

// endOf waits for a run that may not exist yet.
func endOf(r *Rig, id string) baton.Status {
	r.T.Helper()
	return baton.Status(AwaitNth[events.RunEnded](r, id, 1))
}

func TestTasksInEveryFormAreAdmittedOrRejectedWithTheirCause(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	conn := plain(r)
	done := Must(conn.SubscribeSync("baton.log.*._done.>"))(t)
	cases := []struct{ team, body, id, task, cause string }{
		{team: "t", body: "\uFEFFplain text\r\n", task: "plain text"},
		{team: "T", body: `{"task": "json", "id": "mine", "constraints": ["c"]}`, id: "mine", task: "json"},
		{team: "t", body: `{"task": "number", "id": 12345678901234567890}`, id: "12345678901234567890", task: "number"},
		{team: "t", body: `{"specversion": "1.0", "id": "x", "type": "t", "source": "s", "data": {"task": "event", "id": "ce"}}`, id: "ce", task: "event"},
		{team: "t", body: `{"specversion": "1.0", "id": "x", "type": "t", "source": "s", "data": "event text"}`, task: "event text"},
		{team: "t", body: " ", cause: "empty"},
		{team: "t", body: `{"id": "blank"}`, id: "blank", cause: "empty"},
		{team: "t", body: `{"task": "cut`, cause: "broken JSON"},
		{team: "t", body: `{"task": "x", "id": "typed", "risks": 3}`, id: "typed", cause: "risks"},
		{team: "t", body: `{"task": "x", "id": "a.b >"}`, cause: "bad run id"},
		{team: "nobody", body: "x", cause: "unknown team"},
		{team: "a.b", body: "x", cause: "unknown team"},
	}
	for _, c := range cases {
		if seq := publish(r, conn, "baton.task."+c.team, c.body); c.id == "" {
			c.id = fmt.Sprint("t", seq)
		}
		s := endOf(r, c.id)
		if c.cause != "" {
			Equal(t, c.body, s.Status, events.Failed)
			Contains(t, s.Error, c.cause)
		} else {
			Equal(t, c.body, string(s.Status)+" "+s.State.Task, "completed "+c.task)
			Equal(t, "unknown keys", s.State.Extra.Len(), 0)
		}
		var e struct{ Data struct{ ID, Status string } }
		NoError(t, json.Unmarshal(Must(done.NextMsgWithContext(r.Ctx))(t).Data, &e))
		Equal(t, "on _done", e.Data.ID+" "+e.Data.Status, c.id+" "+string(s.Status))
	}
	Equal(t, "listed runs", len(Must(r.Runs(r.Ctx, baton.Filter{}))(t)), len(cases))
}

func TestTheSameIDIsTheSameRun(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	task := baton.Task{Team: "t", ID: "once", Text: "Do it"}
	first := Must(r.SubmitAndWait(r.Ctx, task))(t)
	Equal(t, "the end of the second submission", Must(r.SubmitAndWait(r.Ctx, task))(t).Updated, first.Updated)
	task.Text = "Do something else"
	if _, err := r.Submit(r.Ctx, task); !errors.Is(err, baton.ErrIDTaken) {
		t.Errorf("another task under the same id gave %v", err)
	}
	Equal(t, "events", len(r.Types("once")), 3)
	if _, err := r.Wait(r.Ctx, "never"); !errors.Is(err, baton.ErrNotFound) {
		t.Errorf("waiting for an unknown run gave %v", err)
	}
}

func TestATaskWaitsForACoordinator(t *testing.T) {
	r := NewBareRig(t)
	id := r.Send("Early")
	Equal(t, "waiting for", Must(r.Status(r.Ctx, id))(t).WaitingFor, "a coordinator")
	Equal(t, "listed", Must(r.Runs(r.Ctx, baton.Filter{Open: true}))(t)[0].ID, id)
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	r.StartCoordinator()
	r.Ends(id, events.Completed)
}

func TestMalformedEventsAreRecordedAndBlockNothing(t *testing.T) {
	r, g := NewRig(t), NewGate()
	r.StartWorker(g.Worker(t, Gated, ThroughTheGate()))
	conn, live := plain(r), r.Send("Wait")
	<-g.Entered

	publish(r, conn, "baton.log.t.a.junk.main", "not an event")
	publish(r, conn, "baton.log.t._.hollow.main", `{"specversion":"1.0","id":"1","source":"s","type":"baton.handoff","data":{"state":{}}}`)
	misplaced := publish(r, conn, "baton.log.t.a.b@d.main", "x")
	publish(r, conn, "baton.log.t.a."+live+".main", "{")
	publish(r, conn, "baton.log.t._done."+live+".main", `{"specversion":"1.0","id":"1","source":"s","type":"baton.run.completed","data":{"hops":1}}`)
	Contains(t, endOf(r, "junk").Error, "malformed event", "not a CloudEvent")
	Contains(t, endOf(r, "hollow").Error, "task")
	Contains(t, endOf(r, fmt.Sprint("e", misplaced)).Error, "bad run id")
	Equal(t, "status of the live run", Must(r.Status(r.Ctx, live))(t).Status, events.Running)

	close(g.Open)
	s := r.Ends(live, events.Completed)
	Equal(t, "output", s.Output, "done")
	Contains(t, strings.Join(s.Warnings, "\n"), "not a CloudEvent", "without the branch's fence")
}

func TestALoopOfExternalAgentsEndsAtMaxHops(t *testing.T) {
	r := NewRig(t)
	NoError(t, r.Register(r.Ctx, NewWorker(t, "agents: [{name: a, external: true}]\nlimits: {max_hops: 3}", nil).Team))
	conn, id := plain(r), r.Send("Go round")
	last := Must(r.Events(r.Ctx, id))(t)[0]
	for range 3 {
		last.Data = events.Handoff{State: last.Data.(events.Handoff).State}
		reply := Must(conn.RequestMsgWithContext(r.Ctx, &nats.Msg{Subject: last.Subject(), Data: Must(last.MarshalJSON())(t), Header: nats.Header{
			"Nats-Expected-Last-Subject-Sequence":         {fmt.Sprint(last.Seq)},
			"Nats-Expected-Last-Subject-Sequence-Subject": {events.BranchFilter(id, events.MainBranch)},
		}}))(t)
		var ack struct{ Seq uint64 }
		NoError(t, json.Unmarshal(reply.Data, &ack))
		last.Seq = ack.Seq
	}
	s := r.Ends(id, events.Failed)
	Contains(t, s.Error, "max_hops")
	Equal(t, "hops", s.Hops, 4)
}
