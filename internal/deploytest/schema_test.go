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
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func published(t *testing.T, name string) func(data []byte) {
	t.Helper()
	var schema jsonschema.Schema
	NoError(t, json.Unmarshal(Must(os.ReadFile(root+"/docs/schemas/"+name+".schema.json"))(t), &schema))
	resolved := Must(schema.Resolve(nil))(t)
	return func(data []byte) {
		t.Helper()
		var value any
		NoError(t, json.Unmarshal(data, &value))
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%.500s\ndoes not match the %s schema: %.1000s", data, name, err)
		}
	}
}

// logMatchesSchema validates every stored message as it is on the wire, and returns their types.
func logMatchesSchema(ctx context.Context, t *testing.T, b *bus.Bus) (types string) {
	t.Helper()
	validate := published(t, "event")
	NoError(t, b.Scan(ctx, bus.LogStream, bus.Range{}, func(m jetstream.Msg, _ *jetstream.MsgMetadata) error {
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
	id := Must(c.Submit(ctx, baton.Task{Team: "gated", Text: "write", State: baton.State{Plan: strings.Repeat("p", 600<<10)}}))(t)
	await[events.ApprovalRequested](ctx, t, c, id)
	validateStatus := published(t, "status")
	validateStatus(Must(json.Marshal(Must(c.Status(ctx, id))(t)))(t))
	Must(c.Cancel(ctx, id))(t)
	Must(c.Retry(ctx, id))(t)
	Must(c.Approve(ctx, id, ""))(t)
	s := ends(ctx, t, c, id, events.Completed)
	validateStatus(Must(json.Marshal(s))(t))
	published(t, "state")(Must(json.Marshal(s.State))(t))
	ends(ctx, t, c, Must(c.Submit(ctx, baton.Task{Team: "nobody", Text: "work"}))(t), events.Failed)

	b := Must(bus.Open(ctx, bus.Options{URL: url}))(t)
	defer b.Close()
	Contains(t, logMatchesSchema(ctx, t, b), "handoff", "turn.started", "model.replied", "tool.started", "tool.finished", "fanout", "branch.finished",
		"branches.reserved", "state.changed", "approval.requested", "approval.decided", "run.cancelled", "run.retried", "run.completed", "run.failed")
}
