package baton_test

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
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// plain connects as any NATS client would.
func (r *rig) plain() *nats.Conn {
	url := must(os.ReadFile(filepath.Join(r.dataDir, "bus.url")))(r.t)
	conn := must(nats.Connect(strings.TrimSpace(string(url))))(r.t)
	r.t.Cleanup(conn.Close)
	return conn
}

// publish returns the sequence that the message was stored at.
func (r *rig) publish(conn *nats.Conn, subject, body string) uint64 {
	r.t.Helper()
	var ack struct{ Seq uint64 }
	check(r.t, json.Unmarshal(must(conn.RequestWithContext(r.ctx, subject, []byte(body)))(r.t).Data, &ack))
	return ack.Seq
}

// endOf waits for a run that may not exist yet.
func (r *rig) endOf(id string) baton.Status {
	r.t.Helper()
	return baton.Status(awaitNth[events.RunEnded](r, id, 1))
}

func TestTasksInEveryFormAreAdmittedOrRejectedWithTheirCause(t *testing.T) {
	r := newRig(t)
	r.serve(worker(t, pair, provider.Echo{}))
	conn := r.plain()
	done := must(conn.SubscribeSync("baton.log.*._done.>"))(t)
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
		if seq := r.publish(conn, "baton.task."+c.team, c.body); c.id == "" {
			c.id = fmt.Sprint("t", seq)
		}
		s := r.endOf(c.id)
		if c.cause != "" {
			equal(t, c.body, s.Status, events.Failed)
			contains(t, s.Error, c.cause)
		} else {
			equal(t, c.body, string(s.Status)+" "+s.State.Task, "completed "+c.task)
			equal(t, "unknown keys", s.State.Extra.Len(), 0)
		}
		var e struct{ Data struct{ ID, Status string } }
		check(t, json.Unmarshal(must(done.NextMsgWithContext(r.ctx))(t).Data, &e))
		equal(t, "on _done", e.Data.ID+" "+e.Data.Status, c.id+" "+string(s.Status))
	}
	equal(t, "listed runs", len(must(r.Runs(r.ctx, baton.Filter{}))(t)), len(cases))
}

func TestTheSameIDIsTheSameRun(t *testing.T) {
	r := newRig(t)
	r.serve(worker(t, pair, provider.Echo{}))
	task := baton.Task{Team: "t", ID: "once", Text: "Do it"}
	first := must(r.SubmitAndWait(r.ctx, task))(t)
	equal(t, "the end of the second submission", must(r.SubmitAndWait(r.ctx, task))(t).Updated, first.Updated)
	task.Text = "Do something else"
	if _, err := r.Submit(r.ctx, task); !errors.Is(err, baton.ErrIDTaken) {
		t.Errorf("another task under the same id gave %v", err)
	}
	equal(t, "events", len(r.types("once")), 3)
	if _, err := r.Wait(r.ctx, "never"); !errors.Is(err, baton.ErrNotFound) {
		t.Errorf("waiting for an unknown run gave %v", err)
	}
}

func TestATaskWaitsForACoordinator(t *testing.T) {
	r := newBareRig(t)
	id := r.submit("Early")
	equal(t, "waiting for", must(r.Status(r.ctx, id))(t).WaitingFor, "a coordinator")
	equal(t, "listed", must(r.Runs(r.ctx, baton.Filter{Open: true}))(t)[0].ID, id)
	r.serve(worker(t, pair, provider.Echo{}))
	r.coordinate()
	r.ends(id, events.Completed)
}

func TestMalformedEventsAreRecordedAndBlockNothing(t *testing.T) {
	r, g := newRig(t), newGate()
	r.serve(g.worker(t, gated, throughTheGate()))
	conn, live := r.plain(), r.submit("Wait")
	<-g.entered

	r.publish(conn, "baton.log.t.a.junk.main", "not an event")
	r.publish(conn, "baton.log.t._.hollow.main", `{"specversion":"1.0","id":"1","source":"s","type":"baton.handoff","data":{"state":{}}}`)
	misplaced := r.publish(conn, "baton.log.t.a.b@d.main", "x")
	r.publish(conn, "baton.log.t.a."+live+".main", "{")
	r.publish(conn, "baton.log.t._done."+live+".main", `{"specversion":"1.0","id":"1","source":"s","type":"baton.run.completed","data":{"hops":1}}`)
	contains(t, r.endOf("junk").Error, "malformed event", "not a CloudEvent")
	contains(t, r.endOf("hollow").Error, "task")
	contains(t, r.endOf(fmt.Sprint("e", misplaced)).Error, "bad run id")
	equal(t, "status of the live run", must(r.Status(r.ctx, live))(t).Status, events.Running)

	close(g.open)
	s := r.ends(live, events.Completed)
	equal(t, "output", s.Output, "done")
	contains(t, strings.Join(s.Warnings, "\n"), "not a CloudEvent", "without the branch's fence")
}

func TestALoopOfExternalAgentsEndsAtMaxHops(t *testing.T) {
	r := newRig(t)
	check(t, r.Register(r.ctx, worker(t, "agents: [{name: a, external: true}]\nlimits: {max_hops: 3}", nil).Team))
	conn, id := r.plain(), r.submit("Go round")
	last := must(r.Events(r.ctx, id))(t)[0]
	for range 3 {
		last.Data = events.Handoff{State: last.Data.(events.Handoff).State}
		reply := must(conn.RequestMsgWithContext(r.ctx, &nats.Msg{Subject: last.Subject(), Data: must(last.MarshalJSON())(t), Header: nats.Header{
			"Nats-Expected-Last-Subject-Sequence":         {fmt.Sprint(last.Seq)},
			"Nats-Expected-Last-Subject-Sequence-Subject": {events.BranchFilter(id, events.MainBranch)},
		}}))(t)
		var ack struct{ Seq uint64 }
		check(t, json.Unmarshal(reply.Data, &ack))
		last.Seq = ack.Seq
	}
	s := r.ends(id, events.Failed)
	contains(t, s.Error, "max_hops")
	equal(t, "hops", s.Hops, 4)
}
