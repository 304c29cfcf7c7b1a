package coordinator_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// runOf sends a task, and returns the id that its sender works out.
func runOf(r *Rig, conn *nats.Conn, m *nats.Msg) string {
	var ack struct{ Seq uint64 }
	NoError(r.T, json.Unmarshal(Must(conn.RequestMsgWithContext(r.Ctx, m))(r.T).Data, &ack))
	return fmt.Sprint("t", ack.Seq)
}

func structured(team, source, id string) *nats.Msg {
	return &nats.Msg{Subject: "baton.task." + team,
		Data: fmt.Appendf(nil, `{"specversion": "1.0", "type": "x", "source": %q, "id": %q, "data": {"task": "pack it"}}`, source, id)}
}

func binary(team, source, id string) *nats.Msg {
	return &nats.Msg{Subject: "baton.task." + team, Data: []byte(`{"task": "pack it"}`),
		Header: nats.Header{"ce-specversion": {"1.0"}, "ce-type": {"x"}, "ce-source": {source}, "ce-id": {id}}}
}

func TestACloudEventIsOneTaskUnderItsFirstID(t *testing.T) {
	r := NewBareRig(t)
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	conn, firsts := plain(r), map[string]string{}
	const distinct = 40
	for i := range distinct {
		first := runOf(r, conn, structured("t", "shop", fmt.Sprint("order ", i)))
		firsts[first] = first
		firsts[runOf(r, conn, binary("T", "shop", fmt.Sprint("order%20", i)))] = first
	}
	early := make(chan string)
	go func() {
		s, _ := r.Wait(r.Ctx, runOf(r, conn, binary("t", "mall", "order%200")))
		early <- s.State.Task
	}()
	r.StartCoordinator()
	r.StartCoordinator()
	Equal(t, "the task of another source", <-early, "pack it")
	for id, first := range firsts {
		Equal(t, "waited for "+id, r.Ends(id, events.Completed).ID, first)
		Equal(t, "the status of "+id, Must(r.Status(r.Ctx, id))(t).ID, first)
	}
	late := r.Ends(runOf(r, conn, structured("t", "shop", "order 0")), events.Completed)
	Equal(t, "a repeat after the end", firsts[late.ID], late.ID)
	Contains(t, r.Ends(runOf(r, conn, structured("other", "shop", "order 0")), events.Failed).Error, "unknown team")
	Equal(t, "runs", len(Must(r.Runs(r.Ctx, baton.Filter{}))(t)), distinct+2)
}

func TestEventsSayTheirContentTypeAndKeepTheReleasedSequence(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, Pair, provider.Echo{}))
	conn := plain(r)
	stored := Must(conn.SubscribeSync("baton.stored.>"))(t)
	NoError(t, conn.Flush())
	for _, e := range Must(r.Events(r.Ctx, r.Ends(r.Send("Go"), events.Completed).ID))(t) {
		var printed struct{ Sequence string }
		NoError(t, json.Unmarshal(Must(e.MarshalJSON())(t), &printed))
		Equal(t, "sequence", printed.Sequence, fmt.Sprint(e.Seq))
	}
	Equal(t, "content type", Must(stored.NextMsgWithContext(r.Ctx))(t).Header.Get("Content-Type"), "application/cloudevents+json")
}
