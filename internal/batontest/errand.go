package batontest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// Errand is a team whose run has tools, shared state, an approval, a handoff and a fan-out.
// Its tools count their effects by call id.
type Errand struct {
	baton.Worker
	Model *Model

	mu      sync.Mutex
	effects map[string]int
}

func NewErrand(t *testing.T, settings string) *Errand {
	e := &Errand{effects: map[string]int{}, Model: Scripted(map[string][]provider.Reply{
		"planner": {
			Call("effect", `{}`, "state_append", `{"key":"log","value":"planned"}`),
			Call("pay", `{}`),
			Call("handoff", `{"summary":"paid","decisions":["pay first"]}`),
		},
		"lead": {
			Call("fan_out", `{"branches":[{"agent":"left","task":"go left"},{"agent":"right","task":"go right"}]}`),
			Say("all done"),
		},
		"left":  {Call("effect", `{}`), Call("finish", `{"summary":"went left","decisions":["keep left"]}`)},
		"right": {Call("state_append", `{"key":"log","value":"right"}`), Say("went right")},
	})}
	e.Worker = NewWorker(t, settings+`
agents:
  - {name: planner, role: Plan., tools: [effect, pay, state_append], require_approval: [pay]}
  - {name: lead, role: Lead., fan_out: [left, right], handoffs: [], finish: true}
  - {name: left, role: Left., tools: [effect]}
  - {name: right, role: Right., tools: [state_append]}
`, e.Model)
	for _, name := range []string{"effect", "pay"} {
		e.Tools = append(e.Tools, tools.New(name, "Has an effect.", func(ctx context.Context, _ struct{}) (string, error) {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.effects[tools.CallID(ctx)]++
			return "done", nil
		}))
	}
	return e
}

func (e *Errand) EffectsOf(id, callID string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.effects[id+"/"+callID]
}

// Effects returns the counts of all calls so far.
func (e *Errand) Effects() map[string]int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.effects)
}

// Serving returns the errand's worker for some of its agents.
func (e *Errand) Serving(agents ...string) baton.Worker {
	w := e.Worker
	w.Agents = agents
	return w
}

// ParkedErrand starts a run, and waits until it asks for approval.
func ParkedErrand(r *Rig, id string) string {
	r.T.Helper()
	Must(r.Submit(r.Ctx, baton.Task{Team: "t", ID: id, Text: "Run the errand"}))(r.T)
	AwaitNth[events.ApprovalRequested](r, id, 1)
	return id
}

// FinishErrand approves what the run asks, and checks how it ends.
func FinishErrand(r *Rig, id string) {
	r.T.Helper()
	NoError(r.T, r.Follow(r.Ctx, id, func(e baton.Event) bool {
		if _, asks := e.Data.(events.ApprovalRequested); asks {
			if _, err := r.Approve(r.Ctx, id, ""); !errors.Is(err, baton.ErrRefused) {
				NoError(r.T, err)
			}
		}
		return true
	}))
	s := r.Ends(id, events.Completed)
	var decisions []string
	for _, d := range s.State.Decisions {
		decisions = append(decisions, d.Decision)
	}
	Equal(r.T, "the end of "+id, fmt.Sprint(s.Output, s.Hops, decisions), "all done5 [pay first keep left]")
	Equal(r.T, "the shared state of "+id, SharedText(r, id), `log=["planned","right"] `)
}
