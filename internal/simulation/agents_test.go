package simulation

import (
	"encoding/json"
	"fmt"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

const (
	payTool   = "pay"   // must not run twice
	gatedTool = "gated" // nor without approval
	lookTool  = "look"
	stateTool = "state"
)

var crew = func() team.Team {
	t, err := team.Parse([]byte(`
team: t
limits: {max_hops: 12, max_steps: 4, max_branches: 5, run_timeout: 1h, wait_timeout: 30m}
agents:
  - {name: lead, role: Lead., handoffs: [tests, hand], fan_out: [hand, tests], finish: true, on_error: hand}
  - {name: tests, command: [check], handoffs: [hand]}
  - {name: hand, role: Work., handoffs: [lead], fan_out: [hand]}
`))
	if err != nil {
		panic(err)
	}
	return t
}()

func rulesOf(name string) run.Rules {
	agent, _ := crew.Agent(name)
	return run.Rules{Team: crew, Agent: agent, Asks: true, Gated: map[string]bool{gatedTool: true}, Repeatable: map[string]bool{lookTool: true, stateTool: true}}
}

func (t *turn) askModel() events.Data {
	request := t.b.Request()
	checkRequest(request)
	t.promises.shows(t.b, request)
	t.pause()
	if t.oneIn(8) {
		return events.ModelFailed{Error: "no reply", Overflow: t.oneIn(3)}
	}
	reply := provider.Reply{Content: pick(t.world, []string{"", "words", "caf\xe9"}), PromptTokens: 10, CompletionTokens: 1}
	for range t.random.IntN(4) {
		reply.Calls = append(reply.Calls, t.randomCall())
	}
	replied := t.rules.Replied(t.b, request, reply)
	if whole := run.Estimate(request); replied.Estimate != whole {
		violate("a request is sound: its size is put at %d step by step, and at %d as a whole", replied.Estimate, whole)
	}
	return replied
}

func (t *turn) randomCall() provider.Call {
	name := pick(t.world, []string{payTool, payTool, gatedTool, lookTool, stateTool, run.AskTool, run.NoteTool, run.HandoffTool, run.FinishTool, run.FinishTool, run.FanOutTool})
	arguments := fmt.Sprintf(`{"summary":"s","constraints":[%q],"failed":%t}`, t.name("fact"), name == run.FinishTool && t.oneIn(2))
	switch {
	case t.oneIn(12):
		arguments = "{"
	case name == run.AskTool:
		arguments = `{"question":"Which?"}`
	case name == run.FanOutTool:
		arguments = fmt.Sprintf(`{"branches":[{"agent":"hand","task":"left","owns":["a/**"]},{"agent":%q,"task":"right","owns":[%q]}]}`,
			pick(t.world, []string{"hand", "tests"}), pick(t.world, []string{"b", "b", "b", "a/x"}))
		if t.b.Agent == "hand" {
			arguments = `{"branches":[{"agent":"hand","task":"inner"}]}`
		}
	}
	return provider.Call{ID: "same", Name: name, Arguments: arguments}
}

func (t *turn) toolResult(c events.Call) events.ToolFinished {
	f := events.ToolFinished{CallID: c.ID, Name: c.Name, Success: !t.oneIn(4), Output: t.name("output")}
	if !f.Success {
		f.Error, f.Unknown = "it failed", t.oneIn(2)
	}
	return f
}

// stateChange has keys and values that the codec rewrites.
func (t *turn) stateChange(callID string) events.StateChanged {
	value := pick(t.world, []string{`1`, `{ "a": "<b>" }`, `"\u00e9"`, "\"caf\xe9\"", `[ ]`, `null`})
	return events.StateChanged{CallID: callID, Key: pick(t.world, []string{"k", "caf\xe9"}), Value: json.RawMessage(value), Append: t.oneIn(2)}
}

// checkRequest holds a request to what model servers demand.
func checkRequest(r provider.Request) {
	var open []string
	for _, m := range r.Messages {
		if m.Role == provider.ToolResult {
			if len(open) == 0 || open[0] != m.CallID {
				violate("a request is sound: result %s answers none of %v", m.CallID, open)
			}
			open = open[1:]
		} else if len(open) > 0 {
			violate("a request is sound: calls %v have no result", open)
		}
		for _, c := range m.Calls {
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 || r.Messages[len(r.Messages)-1].Role == provider.Assistant {
		violate("a request is sound: it ends with the model's own turn")
	}
}
