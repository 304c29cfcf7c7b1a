package deploytest

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/pkg/events"
)

func published(t *testing.T, name string) func(data []byte) {
	t.Helper()
	var schema jsonschema.Schema
	check(t, json.Unmarshal(must(os.ReadFile(root+"/docs/schemas/"+name+".schema.json"))(t), &schema))
	resolved := must(schema.Resolve(nil))(t)
	return func(data []byte) {
		t.Helper()
		var value any
		check(t, json.Unmarshal(data, &value))
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%.500s\ndoes not match the %s schema: %.1000s", data, name, err)
		}
	}
}

// logMatchesSchema validates every stored message as it is on the wire, and returns their types.
func logMatchesSchema(ctx context.Context, t *testing.T, b *bus.Bus) (types string) {
	t.Helper()
	validate := published(t, "event")
	check(t, b.Scan(ctx, bus.LogStream, bus.Range{}, func(m jetstream.Msg, _ *jetstream.MsgMetadata) error {
		validate(m.Data())
		var e struct{ Type string }
		err := json.Unmarshal(m.Data(), &e)
		types += e.Type + " "
		return err
	}))
	return types
}

func TestRealRunsMatchTheSchemas(t *testing.T) {
	ctx, url := begin(t), startWith(t, "").ClientURL()
	c := connect(ctx, t, baton.Options{URL: url})
	works(ctx, t, c)
	serve(ctx, t, c, gated, gatedScript)
	id := must(c.Submit(ctx, baton.Task{Team: "gated", Text: "write", State: baton.State{Plan: strings.Repeat("p", 600<<10)}}))(t)
	await[events.ApprovalRequested](ctx, t, c, id)
	validateStatus := published(t, "status")
	validateStatus(must(json.Marshal(must(c.Status(ctx, id))(t)))(t))
	must(c.Cancel(ctx, id))(t)
	must(c.Retry(ctx, id))(t)
	must(c.Approve(ctx, id, ""))(t)
	s := ends(ctx, t, c, id, events.Completed)
	validateStatus(must(json.Marshal(s))(t))
	published(t, "state")(must(json.Marshal(s.State))(t))
	ends(ctx, t, c, must(c.Submit(ctx, baton.Task{Team: "nobody", Text: "work"}))(t), events.Failed)

	b := must(bus.Open(ctx, bus.Options{URL: url}))(t)
	defer b.Close()
	contains(t, logMatchesSchema(ctx, t, b), "handoff", "turn.started", "model.replied", "tool.started", "tool.finished", "fanout", "branch.finished",
		"branches.reserved", "state.changed", "approval.requested", "approval.decided", "run.cancelled", "run.retried", "run.completed", "run.failed")
}
