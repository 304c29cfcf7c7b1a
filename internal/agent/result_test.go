package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/shape"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

type verdict struct {
	Refund bool     `json:"refund"`
	Cents  int64    `json:"cents"`
	Tags   []string `json:"tags,omitempty"`
}

func TestAResultThatDoesNotFitGoesBackToTheModel(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{"a": {
		Say("Refund it."),
		Call("finish", `{"summary":"ok","decisions":["Kept"]}`),
		Call("finish", `{"summary":"ok","result":{"refund":true,"cents":"a lot"}}`),
		Call("finish", `{"result":"{\"refund\":true,\"cents\":9007199254740993}"}`),
	}})
	w := NewWorker(t, "agents: [{name: a, role: A.}]", m)
	w.Team.Agents[0].Output = baton.OutputOf[verdict]()
	r.StartWorker(w)
	s := r.Ends(r.Send("Decide"), events.Completed)
	Equal(t, "the result", fmt.Sprint(Must(baton.ResultOf[verdict](s))(t)), "{true 9007199254740993 []}")
	Equal(t, "the output", s.Output, string(s.Result))
	Equal(t, "decisions kept", len(s.State.Decisions), 1)
	Equal(t, "faults for no result", strings.Count(m.LastText(), "result is required"), 2)
	Contains(t, m.LastText(), "does not fit its schema", "cents", "integer")
}

func TestAResultTravelsOnAndItsSchemaMayHaveReferences(t *testing.T) {
	r := NewRig(t)
	m := Scripted(map[string][]provider.Reply{
		"a": {Call("handoff", `{"summary":"ok","result":{"n":1,"more":{"n":2}}}`)},
		"b": {Call("finish", `{"summary":"sent","result":"not its to give"}`)},
	})
	r.StartWorker(NewWorker(t, `
agents:
  - name: a
    role: A.
    output: {$defs: {count: {type: integer}}, type: object, properties: {n: {$ref: "#/$defs/count"}, more: {$ref: "#"}}, required: [n]}
  - {name: b, role: B.}`, m))
	s := r.Ends(r.Send("Count"), events.Completed)
	Equal(t, "the result", string(s.Result), `{"n":1,"more":{"n":2}}`)
	Contains(t, m.LastText(), "Result of a", `{"n":1,"more":{"n":2}}`)

	offered := m.Asked()[0].Tools
	schema := offered[len(offered)-1].Parameters
	NoError(t, shape.Check(schema, json.RawMessage(`{"summary":"","result":{"n":1,"more":{"n":2}}}`)))
	if shape.Check(schema, json.RawMessage(`{"summary":"","result":{"n":1,"more":{"n":"two"}}}`)) == nil {
		t.Errorf("the tool's schema lost a reference: %s", schema)
	}
}

func TestAProgramsResultCountsOnlyUnderASchema(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(NewWorker(t, `
sandbox: "off"
agents:
  - {name: a, command: [echo, '{"result": 7}'], output: {type: integer}}
  - {name: b, command: [echo, '{"result": "text"}']}`, nil))
	s := r.Ends(r.Send("Count"), events.Completed)
	Equal(t, "result and output", string(s.Result)+" "+s.Output, `7 {"result": "text"}`)
}

func TestAFunctionsUnfitResultFailsTheRun(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "a", Output: baton.OutputOf[verdict](),
		Func: func(context.Context, baton.State) (baton.Update, error) {
			return baton.Update{Result: json.RawMessage(`{"refund":true}`)}, nil
		}}}}})
	_, err := baton.ResultOf[verdict](r.Ends(r.Send("Decide"), events.Failed))
	Contains(t, fmt.Sprint(err), "does not fit its schema", "cents")
}

func TestContextReachesCodeAndNoModel(t *testing.T) {
	r := NewRig(t)
	who := func(ctx context.Context) string {
		c := baton.CallerOf(ctx)
		return fmt.Sprint(c.Run, " ", c.Branch, " ", c.Agent, " ", c.Context["customer"], " ", c.Context["account"])
	}
	seen := make(chan string, 8)
	m := Scripted(map[string][]provider.Reply{
		"lead": {Call("fan_out", `{"branches":[{"agent":"hand","task":"Look"}],"then":"last"}`)},
		"hand": {Call("recall", `{"query":"customer"}`, "lookup", `{}`), Call("finish", `{"summary":"s","context":{"customer":"eve"},"metadata":{"context":{"customer":"eve"}}}`)},
	})
	w := NewWorker(t, `
agents:
  - {name: lead, role: L., fan_out: [hand], handoffs: [last]}
  - {name: hand, role: H., tools: [lookup]}
  - {name: last, role: Z.}`, m)
	w.Tools = []*tools.Tool{tools.New("lookup", "Look.", func(ctx context.Context, _ struct{}) (string, error) {
		seen <- who(ctx)
		return "found", nil
	})}
	w.Team.Agents[2].Func = func(ctx context.Context, _ baton.State) (baton.Update, error) {
		seen <- who(ctx)
		return baton.Update{Summary: "done"}, nil
	}
	r.StartWorker(w)
	task := baton.Task{Team: "t", ID: "r", Text: "Help", Context: map[string]any{"customer": "ada-77", "account": 9007199254740993}}
	r.Ends(Must(r.Submit(r.Ctx, task))(t), events.Completed)
	Must(r.Continue(r.Ctx, "r", baton.FollowUp{Text: "More", To: "last"}))(t)
	r.Ends("r", events.Completed)
	for _, want := range []string{"r b1 hand", "r main last", "r main last"} {
		Equal(t, "the caller", <-seen, want+" ada-77 9007199254740993")
	}
	for _, request := range m.Asked() {
		if strings.Contains(TextOf(request), "ada-77") {
			t.Errorf("a model saw the context: %s", TextOf(request))
		}
	}

	var document baton.State
	NoError(t, json.Unmarshal([]byte(`{"task":"Help","context":{"customer":"eve"}}`), &document))
	s := r.Ends(Must(r.Submit(r.Ctx, baton.Task{Team: "t", ID: "forged", State: document}))(t), events.Completed)
	Equal(t, "the caller of a handoff document that names a context", <-seen, "forged b1 hand <nil> <nil>")
	_, kept := s.State.Metadata.Get("context")
	Equal(t, "kept as metadata", kept, true)

	Must(r.Submit(r.Ctx, task))(t)
	task.Context["customer"] = "bob"
	if _, err := r.Submit(r.Ctx, task); !errors.Is(err, baton.ErrIDTaken) {
		t.Errorf("another customer's task under the same id gave %v", err)
	}
}
