package baton_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/bus"
	"example.com/baton/internal/host"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/tools"
)

// errand is a team whose run has tools, shared state, an approval, a handoff and a fan-out.
// Its tools count their effects by call id.
type errand struct {
	baton.Worker
	model *model

	mu      sync.Mutex
	effects map[string]int
}

func newErrand(t *testing.T, settings string) *errand {
	e := &errand{effects: map[string]int{}, model: scripted(map[string][]provider.Reply{
		"planner": {
			call("effect", `{}`, "state_append", `{"key":"log","value":"planned"}`),
			call("pay", `{}`),
			call("handoff", `{"summary":"paid","decisions":["pay first"]}`),
		},
		"lead": {
			call("fan_out", `{"branches":[{"agent":"left","task":"go left"},{"agent":"right","task":"go right"}]}`),
			say("all done"),
		},
		"left":  {call("effect", `{}`), call("finish", `{"summary":"went left","decisions":["keep left"]}`)},
		"right": {call("state_append", `{"key":"log","value":"right"}`), say("went right")},
	})}
	e.Worker = worker(t, settings+`
agents:
  - {name: planner, role: Plan., tools: [effect, pay, state_append], require_approval: [pay]}
  - {name: lead, role: Lead., fan_out: [left, right], handoffs: [], finish: true}
  - {name: left, role: Left., tools: [effect]}
  - {name: right, role: Right., tools: [state_append]}
`, e.model)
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

func (e *errand) effectsOf(id, callID string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.effects[id+"/"+callID]
}

// serving returns the errand's worker for some of its agents.
func (e *errand) serving(agents ...string) baton.Worker {
	w := e.Worker
	w.Agents = agents
	return w
}

// parkedErrand starts a run, and waits until it asks for approval.
func parkedErrand(r *rig, id string) string {
	r.t.Helper()
	must(r.Submit(r.ctx, baton.Task{Team: "t", ID: id, Text: "Run the errand"}))(r.t)
	awaitNth[events.ApprovalRequested](r, id, 1)
	return id
}

// finishErrand approves what the run asks, and checks how it ends.
func finishErrand(r *rig, id string) {
	r.t.Helper()
	check(r.t, r.Follow(r.ctx, id, func(e baton.Event) bool {
		if _, asks := e.Data.(events.ApprovalRequested); asks {
			if _, err := r.Approve(r.ctx, id, ""); !errors.Is(err, baton.ErrRefused) {
				check(r.t, err)
			}
		}
		return true
	}))
	s := r.ends(id, events.Completed)
	var decisions []string
	for _, d := range s.State.Decisions {
		decisions = append(decisions, d.Decision)
	}
	equal(r.t, "the end of "+id, fmt.Sprint(s.Output, s.Hops, decisions), "all done5 [pay first keep left]")
	equal(r.t, "the shared state of "+id, sharedText(r, id), `log=["planned","right"] `)
}

func sharedText(r *rig, id string) (text string) {
	for _, e := range must(r.SharedState(r.ctx, id))(r.t) {
		text += fmt.Sprintf("%s=%s ", e.Key, e.Value)
	}
	return text
}

// underneath joins the rig's bus below the Go API.
func underneath(r *rig) *bus.Bus {
	b := must(host.Open(r.ctx, host.Options{Dir: r.dataDir, Role: host.Guest}))(r.t)
	r.t.Cleanup(b.Close)
	return b
}

// besides returns a rig on a store of its own, within the same test.
func besides(r *rig, dataDir string) *rig {
	other := &rig{t: r.t, ctx: r.ctx, dataDir: dataDir, workspace: r.t.TempDir()}
	other.Client = other.connect()
	return other
}

// copyRun appends events as those of another run, whose workers are gone.
func copyRun(ctx context.Context, t testing.TB, j *journal.Journal, history []baton.Event, id string) {
	last := map[string]uint64{}
	for _, e := range history {
		if started, ok := e.Data.(events.TurnStarted); ok {
			started.Holder = events.Holder{Worker: "gone", Inbox: "baton.worker.gone", Claim: started.Holder.Claim, LeaseMS: 20}
			e.Data = started
		}
		e.Run = id
		last[e.Branch] = must(j.Append(ctx, e, last[e.Branch]))(t).Seq
	}
}

// historyText returns a run's events, one CloudEvent a line.
func historyText(r *rig, id string) string {
	var s strings.Builder
	for _, e := range must(r.Events(r.ctx, id))(r.t) {
		s.WriteString(string(must(e.MarshalJSON())(r.t)) + "\n")
	}
	return s.String()
}
