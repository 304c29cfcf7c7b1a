package run

import (
	"encoding/json"
	"testing"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// sim is a run to which a test appends by hand.
type sim struct {
	t    *testing.T
	team team.Team
	run  *Run
	log  []events.Event
	now  time.Time
}

func newSim(t *testing.T) *sim {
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
	s := &sim{t: t, team: crew, run: New("r"), now: time.Unix(1e9, 0).UTC()}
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
	return Rules{Team: s.team, Agent: agent}
}

func TestTheTimeTriggerCountsOnlyWork(t *testing.T) {
	s := newSim(t)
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
		if task, _ := ParseTask(nil, body, 1); events.CheckID(task.ID) != nil {
			t.Errorf("the id %q cannot name a run", task.ID)
		}
	})
}
