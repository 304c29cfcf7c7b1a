package run

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

// sim plays worker, model, tools and operator against the pure core.
type sim struct {
	t      *testing.T
	random *rand.Rand
	team   team.Team
	run    *Run
	log    []events.Event
	now    time.Time
	ran    map[string]int
	noted  []string
}

func newSim(t *testing.T, seed uint64) *sim {
	crew, err := team.Parse([]byte(`
team: t
limits: {max_hops: 12, max_steps: 8}
agents:
  - {name: a, role: A., on_error: b}
  - {name: b, role: B., handoffs: [a]}
`))
	if err != nil {
		t.Fatal(err)
	}
	s := &sim{t: t, random: rand.New(rand.NewPCG(seed, 0)), team: crew, run: New("r"), now: time.Unix(1e9, 0).UTC(), ran: map[string]int{}}
	first, _ := RosterOf(crew).Start(handoff.State{Task: "task", Constraints: []string{"fixed"}}, nil, s.now)
	s.run.Main().Team = "t"
	s.append(first)
	return s
}

// append folds the event as a reader would get it: through its wire form.
func (s *sim) append(d events.Data) {
	s.now = s.now.Add(time.Second)
	e := s.run.Main().Event(d)
	e.ID, e.Time, e.Seq = "id", s.now, uint64(len(s.log)+1)
	wire, err := json.Marshal(e)
	if err == nil {
		err = json.Unmarshal(wire, &e)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.log = append(s.log, e)
	s.run.Apply(e)
}

func (s *sim) rules() Rules {
	agent, _ := s.team.Agent(s.run.Main().Agent)
	return Rules{Team: s.team, Agent: agent, Gated: map[string]bool{"gated": true}}
}

func (s *sim) reply() (r provider.Reply) {
	for range s.random.IntN(4) {
		fact := fmt.Sprintf(`{"summary":"s%d","constraints":["rule %[1]d"]}`, s.random.Int())
		names := []string{"plain", "plain", "gated", NoteTool, HandoffTool, FinishTool}
		r.Calls = append(r.Calls, provider.Call{ID: "same", Name: names[s.random.IntN(len(names))], Arguments: []string{fact, fact, "{"}[s.random.IntN(3)]})
	}
	r.Content = []string{"", "words"}[s.random.IntN(2)]
	return r
}

// step does one thing. Now and then that is a takeover or an operator's request.
func (s *sim) step() {
	b, rules := s.run.Main(), s.rules()
	if b.Turn.Parked {
		open := b.Turn.Approvals()
		s.append(events.ApprovalDecided{CallID: open[s.random.IntN(len(open))].ID, Approved: s.random.IntN(2) == 0})
		return
	}
	if b.Turn.Holder == nil || s.random.IntN(15) == 0 {
		s.append(events.TurnStarted{Prompt: new(rules.Prompt(b, Surroundings{Window: 3000}))})
		return
	}
	if s.random.IntN(40) == 0 {
		s.append(events.HandoffRequested{})
	}
	switch a := rules.Next(b, s.run.Total(), s.now).(type) {
	case Record:
		s.append(a.Data)
	case AskModel:
		request := b.Request()
		s.checkPairs(request)
		s.append(rules.Replied(b, request, s.reply()))
	case AskApproval:
		var ask events.ApprovalRequested
		for _, c := range a.Calls {
			ask.Approvals = append(ask.Approvals, events.Approval{ID: c.ID})
		}
		s.append(ask)
	case RunTool:
		if c := b.Turn.find(a.Call.ID); c.Name == "gated" && (c.Decision == nil || !c.Decision.Approved) {
			s.t.Fatalf("%s runs without approval", c.ID)
		}
		s.append(events.ToolStarted{CallID: a.Call.ID})
		if s.ran[a.Call.ID]++; s.random.IntN(8) > 0 { // else the worker dies here
			s.append(events.ToolFinished{CallID: a.Call.ID, Success: s.random.IntN(3) > 0, Output: "output"})
		}
	case End:
		s.append(rules.Seal(s.run, b, a, s.now))
	default:
		s.t.Fatalf("unexpected %T", a)
	}
	s.noted = append(s.noted, b.State.Constraints...)
}

func (s *sim) checkPairs(r provider.Request) {
	var open []string
	for _, m := range r.Messages {
		if m.Role == provider.ToolResult {
			if len(open) == 0 || open[0] != m.CallID {
				s.t.Fatalf("result %s answers none of %v", m.CallID, open)
			}
			open = open[1:]
		} else if len(open) > 0 {
			s.t.Fatalf("calls %v have no result", open)
		}
		for _, c := range m.Calls {
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 || r.Messages[len(r.Messages)-1].Role == provider.Assistant {
		s.t.Fatalf("the request ends with the model's own turn")
	}
}

// fromCheckpoint folds only what a worker that starts now would read.
func (s *sim) fromCheckpoint() *Branch {
	start := len(s.log) - 1
	for !Checkpoint(s.log[start], false) {
		start--
	}
	return Fold("r", s.log[start:]).Main()
}

func TestRandomRunsKeepThePromises(t *testing.T) {
	ends := map[events.Stage]int{}
	for seed := range uint64(150) {
		s := newSim(t, seed)
		for steps := 0; !s.run.Main().Ended(); steps++ {
			if s.step(); steps > 5000 {
				t.Fatalf("seed %d: the run does not end", seed)
			}
			if steps%7 == 0 && !reflect.DeepEqual(s.fromCheckpoint(), s.run.Main()) {
				t.Fatalf("seed %d: a fold from the checkpoint differs from the live one at event %d", seed, len(s.log))
			}
		}
		status := s.run.Status()
		ends[status.Status]++
		for id, times := range s.ran {
			if times > 1 {
				t.Errorf("seed %d: call %s ran %d times", seed, id, times)
			}
		}
		for _, constraint := range s.noted {
			if !slices.Contains(status.State.Constraints, constraint) {
				t.Fatalf("seed %d: %q was forgotten", seed, constraint)
			}
		}
	}
	if ends[events.Completed] == 0 || ends[events.Failed] == 0 {
		t.Errorf("the runs should end in both ways, and ended %v", ends)
	}
}

func TestTheTimeTriggerCountsOnlyWork(t *testing.T) {
	s := newSim(t, 0)
	b, rules := s.run.Main(), s.rules()
	claim := events.TurnStarted{Prompt: &events.Prompt{Window: 1000}}
	s.append(claim)
	s.now = s.now.Add(20 * time.Minute)
	s.append(events.TurnReleased{})
	s.now = s.now.Add(time.Hour)
	s.append(claim)
	if action := rules.Next(b, s.run.Total(), s.now.Add(3*time.Minute)); action != (AskModel{}) {
		t.Errorf("after 23 of 30 minutes: %v", action)
	}
	if record, _ := rules.Next(b, s.run.Total(), s.now.Add(4*time.Minute)).(Record); record.Data.(events.Trigger).Kind != events.TimeTrigger {
		t.Errorf("after 24 of 30 minutes: %v", record)
	}
}

func FuzzParseTask(f *testing.F) {
	for _, seed := range []string{"text", `{"task":"t","id":7}`, `{"specversion":"1.0","data":{"task":"t"}}`, `{"specversion":1,"data_base64":"eyJ9"}`, `{"id":[`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if task, _ := ParseTask(body, 1); events.CheckID(task.ID) != nil {
			t.Errorf("the id %q cannot name a run", task.ID)
		}
	})
}
