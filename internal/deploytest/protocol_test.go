package deploytest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestProtocolPageNamesEveryEventType(t *testing.T) {
	page := shippedText(t, "docs/protocol.md")
	for _, payload := range events.Payloads() {
		Contains(t, page, "`"+payload.Type()+"`")
	}
}

// The worker here is the page's own examples, sent with a plain NATS client.
func TestProtocolPageTakesATurnWithFiles(t *testing.T) {
	ctx, url := begin(t), startWith(t, "").ClientURL()
	examples := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(shippedText(t, "docs/protocol.md"), -1)
	handoff, claim := examples[0][1], examples[1][1]
	published(t, "event")([]byte(handoff))

	c := connect(ctx, t, baton.Options{URL: url})
	serve(ctx, t, c, `{team: coding, workspace: per_run, agents: [{name: counter, external: true}, {name: reviewer, role: Read., tools: [read_file]}]}`,
		script{"reviewer": {call("read_file", `{"path": "count.txt"}`), say("read")}})
	Must(c.Submit(ctx, baton.Task{Team: "coding", ID: "r1", Text: "Add CSV export"}))(t)

	conn := Must(nats.Connect(url))(t)
	defer conn.Close()
	js := Must(jetstream.New(conn))(t)
	const filter = "baton.log.*.*.r1.main"
	last := Must(Must(js.Stream(ctx, "BATON_LOG"))(t).GetLastMsgForSubject(ctx, filter))(t).Sequence
	send := func(to, event string) {
		last = Must(js.Publish(ctx, "baton.log.coding."+to+".r1.main", []byte(event), jetstream.WithExpectLastSequenceForSubject(last, filter)))(t).Sequence
	}
	record := func(to, kind, data string) {
		send(to, fmt.Sprintf(`{"specversion": "1.0", "id": "e%d", "source": "/baton/coding", "type": %q, "agent": "counter", "data": %s}`, last, kind, data))
	}
	store := func(blob []byte) string {
		hash := fmt.Sprintf("%x", sha256.Sum256(blob))
		Must(Must(js.ObjectStore(ctx, "BATON_OBJECTS"))(t).Put(ctx, jetstream.ObjectMeta{Name: "r1/" + hash}, bytes.NewReader(blob)))(t)
		return hash
	}
	stage := func() events.Stage { return Must(c.Status(ctx, "r1"))(t).Status }

	record("_", "baton.turn.started", claim)
	Equal(t, "once claimed", stage(), events.Running)
	record("counter", "baton.turn.released", `{}`)
	Equal(t, "once given back", stage(), events.Queued)
	record("_", "baton.turn.started", claim)
	record("_", "baton.tool.started", `{"call_id": "x1", "tool_name": "count"}`)
	tree := store(fmt.Appendf(nil, `{"version":1,"entries":[{"name":"count.txt","kind":"file","mode":420,"size":6,"hash":%q}]}`, store([]byte("three\n"))))
	record("_", "baton.tool.finished", fmt.Sprintf(`{"call_id": "x1", "tool_name": "count", "success": true, "result": "", "tree": %q}`, tree))
	send("reviewer", handoff)

	Equal(t, "hops", ends(ctx, t, c, "r1", events.Completed).Hops, 2)
	history := Must(c.Events(ctx, "r1"))(t)
	var read string
	for _, e := range history {
		if call, ok := e.Data.(events.ToolFinished); ok && e.Agent == "reviewer" {
			read += call.Output
		}
	}
	Contains(t, read, "three")
	var patch strings.Builder
	NoError(t, c.Diff(ctx, "r1", &patch))
	Contains(t, patch.String(), "+three")
}
