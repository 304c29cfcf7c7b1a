package team

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/baton/pkg/handoff"
)

const campaign = `coordination:
  task: Port the plugins
  agents:
    - id: audio
      scope: Sound plugins
      owns: [plugins/audio/, "*.wav"]
      status: in_progress
    - id: Video 2
      status: done
  shared_state:
    ported: [mixer, "007", 12345678901234567890123]
    build: {number: 1.50, green: true, owner: null}
  conflict_zones:
    - path: registry.json
      rule: Ask before you regenerate this
    - path: NEWS.md
      rule: append_only
`

func rewritten(t *testing.T, c Coordination) Coordination {
	t.Helper()
	data, err := c.YAML()
	wantEqual(t, err, nil)
	again, err := ParseCoordination(data)
	if err != nil {
		t.Fatalf("%v in\n%s", err, data)
	}
	return again
}

func TestCoordination(t *testing.T) {
	want := Coordination{
		Task: "Port the plugins",
		Agents: []Assignment{
			{ID: "audio", Scope: "Sound plugins", Owns: []string{"plugins/audio/", "*.wav"}, Status: "in_progress"},
			{ID: "Video 2", Status: "done"},
		},
		SharedState: handoff.Object{}.
			With("ported", json.RawMessage(`["mixer","007",12345678901234567890123]`)).
			With("build", json.RawMessage(`{"number":1.50,"green":true,"owner":null}`)),
		ConflictZones: []Zone{{"registry.json", Exclusive, "Ask before you regenerate this"}, {"NEWS.md", AppendOnly, ""}},
	}
	untidy := strings.NewReplacer("\n", "\r\n", "task:", "Task:", "in_progress", "In Progress", "append_only", "Append-only", `"007"`, "007")
	for _, text := range []string{campaign, "\ufeff" + untidy.Replace(campaign), strings.TrimPrefix(campaign, "coordination:\n")} {
		got, err := ParseCoordination([]byte(text))
		wantEqual(t, err, nil)
		wantEqual(t, got, want)
	}
	text, err := want.YAML()
	wantEqual(t, err, nil)
	wantEqual(t, string(text), campaign)
	if want.Agents[0].Completed() || !want.Agents[1].Completed() || !(Assignment{Status: "Completed"}).Completed() {
		t.Error("Completed misreads a status")
	}
}

func TestCoordinationFaults(t *testing.T) {
	_, err := ParseCoordination([]byte("coordination:\n  agents:\n    - {id: a, onws: [x]}\n    - {id: A, owns: [/x]}\n  shared_state: [1]"))
	wantFaults(t, err,
		"line 1: coordination.task: is required",
		`line 3: coordination.agents[0]: unknown key "onws"; did you mean "owns"?`,
		`line 4: coordination.agents[1].id: there is already an entry "A"`,
		`line 4: coordination.agents[1].owns[0]: "/x" must be relative`,
		"line 5: coordination.shared_state: expected keys with values, found a list")
}

func TestAnyTextSurvivesBeingWritten(t *testing.T) {
	pieces := strings.Split("a|no|null|true|1|1e3|: | #|- |\n|\r|\t|\x1b|\x00|\"|'|\\|*|&|!|{|]|,|<<|~|日本|\u2028|\ufeff|😀| |...|---", "|")
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		value := "[" + quote(text()) + ",{" + quote(text()) + ":" + quote(text()) + "},[],{},-1E5]"
		c := Coordination{
			Task:        "t" + text() + "t",
			Agents:      []Assignment{{ID: "a", Scope: strings.TrimSpace(text())}},
			SharedState: handoff.Object{}.With(text(), json.RawMessage(value)),
		}
		wantEqual(t, rewritten(t, c), c)
		if t.Failed() {
			return
		}
	}
}
