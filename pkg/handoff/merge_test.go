package handoff

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func stateOf(t testing.TB, text string) State {
	t.Helper()
	var s State
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func merged(t testing.TB, s State, by, update string) State {
	t.Helper()
	var u Update
	if err := json.Unmarshal([]byte(update), &u); err != nil {
		t.Fatal(err)
	}
	s, err := s.Merge(u, by, 1)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantState(t interface {
	Helper()
	Fatalf(string, ...any)
}, got, want State) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %s\nwant %s", got.AppendJSON(nil), want.AppendJSON(nil))
	}
}

const ledger = `{"task":"T","summary":"old","phase":"plan","pending":["dates","quotes"],"next_steps":["n"],
	"constraints":["given","added"],"decisions":["csv"],"metadata":{"a":1,"b":2}}`

func TestMerge(t *testing.T) {
	s := stateOf(t, ledger)
	got := merged(t, s, "coder", `{"task":"other","summary":"new","completed":["dates","dates"," "],"next_steps":[],
		"constraints":["given ","third"],"metadata":{"a":3,"c":4},"retire":[{"item":"Added","why":"moot"}],
		"decisions":[{"decision":"csv","rationale":"simple"},{"decision":"csv","rationale":"known"},"utf-8"]}`)
	wantState(t, got, stateOf(t, `{"task":"T","summary":"new","phase":"plan","completed":["dates"],"pending":["quotes"],
		"constraints":["given","third"],"metadata":{"a":3,"b":2,"c":4},"retired":[{"item":"Added","why":"moot","by":"coder"}],
		"decisions":[{"decision":"csv","rationale":"simple; known"},{"decision":"utf-8","by":"coder"}]}`))
	wantState(t, s, stateOf(t, ledger))
	wantState(t, merged(t, got, "coder", `{"retire":[{"item":"added","why":"again"}]}`), got)
}

func TestRefusedRetirementChangesNothing(t *testing.T) {
	s := stateOf(t, ledger)
	for item, want := range map[string]string{"given": "came with the task", " GIVEN": "came with the task", "x": "no such item", "": "needs the text"} {
		got, err := s.Merge(Update{Summary: "new", Retire: []Retirement{{Item: "csv"}, {Item: item}}}, "coder", 1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", item, err, want)
		}
		wantState(t, got, stateOf(t, ledger))
	}
}

func TestJoin(t *testing.T) {
	s := stateOf(t, ledger)
	s.Evidence.Commands = []Command{{Command: "make"}}
	a := merged(t, s, "a", `{"summary":"A","completed":["dates"],"decisions":["tabs"],"metadata":{"a":9},"retire":[{"item":"added","why":"moot"}]}`)
	a.Evidence = Evidence{Written: []string{"a.go"}, Commands: []Command{{Command: "make"}, {Command: "test", ExitCode: 1}}}
	b := merged(t, s, "b", `{"pending":["dates","docs"],"next_steps":["review"],"risks":["slow"]}`)
	wantState(t, s.Join(a, b), stateOf(t, `{"task":"T","summary":"old","phase":"plan","completed":["dates"],"pending":["quotes","docs"],
		"next_steps":["n","review"],"constraints":["given"],"decisions":["csv",{"decision":"tabs","by":"a"}],"risks":["slow"],
		"metadata":{"a":9,"b":2},"retired":[{"item":"added","why":"moot","by":"a"}],
		"evidence":{"written":["a.go"],"commands":[{"command":"make"},{"command":"test","exit_code":1}]}}`))
}

func TestFingerprintSeesOnlyContent(t *testing.T) {
	s := stateOf(t, ledger)
	s.Evidence.Commands = []Command{{Command: "test", ExitCode: 1}}
	same := s
	same.From, same.To, same.Date, same.Reason = "a", "b", "today", "again"
	same.Evidence.Commands = []Command{{Command: "test", ExitCode: 1}, {Command: "test", ExitCode: 1}}
	if same.Fingerprint() != s.Fingerprint() {
		t.Error("a repeat changed the fingerprint")
	}
	same.Evidence.Commands[1].ExitCode = 0
	for _, other := range []State{same, merged(t, s, "a", `{"risks":["r"]}`), merged(t, s, "a", `{"metadata":{"a":2}}`)} {
		if other.Fingerprint() == s.Fingerprint() {
			t.Errorf("the fingerprint missed a change: %s", other.AppendJSON(nil))
		}
	}
}

func TestMissing(t *testing.T) {
	got := stateOf(t, `{"summary":" ","decisions":["d"],"risks":[""]}`).Missing([]string{"summary", "decisions", "risks"})
	if !reflect.DeepEqual(got, []string{"summary", "risks"}) {
		t.Errorf("got %v", got)
	}
}
