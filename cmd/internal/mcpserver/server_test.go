package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

func TestOffersItsToolsWithTheFieldsOfTheRuntime(t *testing.T) {
	a := newRepository(t).inProcess("a")
	Contains(t, a.InitializeResult().Instructions, "Call handoff when", "Call resume before")
	var names []string
	var offered, runtime struct{ Properties map[string]json.RawMessage }
	for tool, err := range a.Tools(a.ctx, nil) {
		NoError(t, err)
		if names = append(names, tool.Name); tool.Name == "handoff" {
			schema, _ := json.Marshal(tool.InputSchema)
			NoError(t, json.Unmarshal(schema, &offered))
		}
	}
	if got := strings.Join(names, " "); got != "answer approve claim continue deny handoff list note recall release resume say status submit" {
		t.Errorf("tools: %s", got)
	}
	rules := run.Rules{Agent: team.Agent{Handoffs: []string{"next"}, Finish: new(false)}}
	NoError(t, json.Unmarshal(rules.Specs(&run.Branch{}, 128_000)[0].Parameters, &runtime))
	for field := range runtime.Properties {
		if offered.Properties[field] == nil {
			t.Errorf("handoff lacks %s", field)
		}
	}
}

func TestWorkPassesFromOneAssistantToAnother(t *testing.T) {
	r := newRepository(t)
	a, b := r.inProcess("first"), r.inProcess("second")
	r.write("export.go", "package a")
	a.call("note", `{"constraints":["Do not change the public API"],"decisions":["Use tabs"]}`, `"feature/x"`)
	a.call("handoff", `{"task":"Add CSV export","summary":"Columns are chosen","next_steps":["Write the dates"],"important_files":["export.go"],
		"decisions":[{"decision":"Use encoding/csv","rationale":"No new dependency"}],"metadata":{"ticket":12345678901234567890}}`,
		"Add CSV export", "Columns are chosen", "Write the dates", "decisions 2, constraints 1", "baton show feature/x")
	Lacks(t, b.call("resume", `{}`, "Do not change the public API", "Use encoding/csv", "12345678901234567890"), "has changed")

	r.write("export.go", "package b")
	b.call("resume", `{}`, "export.go has changed")
	b.call("handoff", `{"task":"Another","summary":"Dates work","retire":[{"item":"Use tabs","why":"Spreadsheets"}]}`, `still "Add CSV export"`)
	Lacks(t, a.call("resume", `{}`, "Dates work", "Use encoding/csv"), "has changed", "Columns are chosen")
	a.call("recall", `{"query":"tabs"}`, "Spreadsheets")
	a.call("list", `{}`, `"feature/x", by second`, "Add CSV export")

	a.call("handoff", `{"task":"Add PDF export","summary":"Nothing yet","fresh":true}`)
	Lacks(t, b.call("resume", `{}`, "Add PDF export"), "public API")

	r.write(".git/HEAD", "ref: refs/heads/main\n")
	b.call("resume", `{}`, "Nothing is saved", `"feature/x"`)
	b.call("resume", `{"name":"feature/x"}`, "Add PDF export", "main")
}

func TestResumeKeepsToItsBudget(t *testing.T) {
	r := newRepository(t)
	a := r.inProcess("a")
	u := handoff.Update{Summary: strings.Repeat("Much was done. ", 300)}
	for i := range 200 {
		u.Decisions = append(u.Decisions, handoff.Decision{Decision: fmt.Sprint("Choice number ", i), Rationale: "It is simpler"})
		u.ImportantFiles = append(u.ImportantFiles, fmt.Sprint("file", i))
	}
	arguments, _ := json.Marshal(u)
	a.call("handoff", string(arguments))
	for _, name := range u.ImportantFiles[:30] {
		r.write(name, "new")
	}
	for _, budget := range []int{100, 150, 500, 2000} {
		if text := a.call("resume", fmt.Sprintf(`{"tokens":%d}`, budget)); handoff.EstimateTokens(text) > budget {
			t.Errorf("%d tokens for a budget of %d:\n%s", handoff.EstimateTokens(text), budget, text)
		}
	}
	var constraints []string
	for i := range 50 {
		constraints = append(constraints, fmt.Sprintf("Never touch table %d of the billing schema", i))
	}
	arguments, _ = json.Marshal(handoff.Update{Constraints: constraints})
	a.call("note", string(arguments))
	a.call("resume", `{"tokens":100}`, constraints...)
	a.call("recall", `{"query":"Choice number 7"}`, "Choice number 7")
}

func TestResumeStartsCold(t *testing.T) {
	r := newRepository(t)
	a := r.inProcess("a")
	a.call("resume", `{}`, "Start from what the user asks")
	r.write("PLAN.md", "# Add CSV export\n- [x] Choose the columns\n- [ ] Write the dates\n")
	a.call("resume", `{}`, "Cold start from PLAN.md", "Add CSV export", "Write the dates")
	a.call("list", `{}`, "No handoff is saved")
}

func TestBadCallsSayWhatIsWrongAndSaveNothing(t *testing.T) {
	a := newRepository(t).inProcess("a")
	for _, c := range [][3]string{
		{"handoff", `{"constraints":["x"]}`, "give a summary"},
		{"handoff", `{"summary":"x","constrains":["x"]}`, `no argument "constrains"`},
		{"handoff", `{"summary":"x","next_steps":7}`, "next_steps"},
		{"handoff", `{"summary":"x","fresh":"yes"}`, "fresh has the wrong type"},
		{"handoff", `{"summary":"x","retire":[{"item":"unheard of"}]}`, "no such item"},
		{"note", `{}`, "something to record"},
		{"note", `{"risks":["x"],"fresh":true}`, `no argument "fresh"`},
		{"resume", `{"tokens":5}`, "at least 100"},
		{"recall", `{}`, "give a query"},
		{"recall", `{"query":"x"}`, "no saved handoff"},
		{"claim", `{}`, "give the paths"},
		{"claim", `{"paths":["../x"]}`, "../x"},
		{"submit", `{"task":"x"}`, "no team is registered"},
		{"status", `{"id":"r1"}`, "r1"},
		{"list", `[]`, "JSON object"},
	} {
		a.refused(c[0], c[1], c[2])
	}
	a.call("list", `{}`, "No handoff is saved", "You hold no paths")
}

// asking is a model that wants to write one file.
type asking struct{}

func (asking) Complete(_ context.Context, r provider.Request) (provider.Reply, error) {
	if r.Origin.Replies > 0 {
		return provider.Reply{Content: "The file is written"}, nil
	}
	return provider.Reply{Calls: []provider.Call{{ID: "c", Name: "write_file", Arguments: `{"path":"a.txt","content":"x"}`}}}, nil
}

func TestSubmittedRunWaitsForAPerson(t *testing.T) {
	r := newRepository(t)
	c, a := r.connect(), r.inProcess("a")
	a.call("submit", `{"team":"absent","task":"Wait"}`, "No worker serves this team")

	file, err := team.Parse([]byte("team: t\nagents: [{name: a, role: Write., tools: [write_file], require_approval: true}]"))
	NoError(t, err)
	serving, stop := context.WithCancel(r.ctx)
	ready, done := make(chan struct{}), make(chan error, 1)
	go func() {
		done <- c.Serve(serving, baton.Worker{Team: file, Workspace: r.dir, Providers: map[string]provider.Provider{"default": asking{}}, Ready: func() { close(ready) }})
	}()
	defer func() { stop(); NoError(t, <-done) }()
	<-ready

	a.call("handoff", `{"task":"Write a file","summary":"Planned","constraints":["Keep it short"]}`)
	Lacks(t, a.call("submit", `{"from":"feature/x","id":"r1"}`, "run r1 to team t"), "No worker")
	NoError(t, c.Follow(r.ctx, "r1", func(e baton.Event) bool {
		_, asks := e.Data.(events.ApprovalRequested)
		return !asks
	}))
	a.call("status", `{"id":"r1"}`, "is waiting", "a.txt", "baton approve r1")
	_, err = c.Approve(r.ctx, "r1", "")
	NoError(t, err)
	a.call("status", `{"id":"r1","wait":45}`, "is completed", "The file is written")
	a.call("status", `{}`, "Run r1 of team t is completed", "team absent is queued")
	s, err := c.Status(r.ctx, "r1")
	NoError(t, err)
	Contains(t, fmt.Sprint(s.State.Constraints), "Keep it short")
}

func TestUnderstandsTheShapesThatModelsSend(t *testing.T) {
	a := newRepository(t).inProcess("a")
	a.call("handoff", `{"summary":"Dough is made","next_steps":"[\"Bake\", \"Serve\"]","constraints":"No nuts","fresh":"true"}`)
	for _, sent := range []string{`{"tokens":"500"}`, `{"tokens":500.0}`, `"{\"tokens\":500}"`} {
		Lacks(t, a.call("resume", sent, "Bake", "Serve", "No nuts"), `"Bake"`)
	}
}
