package handoff

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestJSONFormsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyState.Draw(t, "state")
		wantState(t, parsed(t, string(s.AppendJSON(nil))), s)
		kit, warnings, err := s.HandoffKit()
		if err != nil || len(warnings) != s.Extra.Len() {
			t.Fatalf("%q, %v", warnings, err)
		}
		s.Extra = Object{}
		wantState(t, parsed(t, string(kit)), s)
	})
}

func TestHandoffKitMayEditWhatItKnows(t *testing.T) {
	s := workedState(t)
	kit, _, _ := s.HandoffKit()
	doc, err := Parse([]byte(strings.Replace(string(kit), `"Use encoding/csv"`, `"Use tabs"`, 1)))
	if err != nil || doc.Form != FormHandoffKit {
		t.Fatalf("%s, %v", doc.Form, err)
	}
	s.Decisions[0] = Decision{Decision: "Use tabs"}
	wantState(t, doc.State, s)
}

func TestHandoffKitSurvivesSortedKeysAndFloats(t *testing.T) {
	const kit = `{"from_agent":"a","metadata":{"baton":{"constraints":["Keep the API"],"baton_format":%s}},"task":"t","to_agent":"b"}`
	for format, restored := range map[string]bool{"1": true, "1.0": true, "2": false, "10": false} {
		doc, err := Parse(fmt.Appendf(nil, kit, format))
		if err != nil || (len(doc.State.Constraints) == 1) != restored || (len(doc.Remarks) == 0) != restored {
			t.Errorf("format %s: constraints %q, remarks %q, %v", format, doc.State.Constraints, doc.Remarks, err)
		}
	}
}

func TestAMisspeltKeyIsRemarkedOn(t *testing.T) {
	doc, _ := Parse([]byte(`{"task":"t","from_agent":"a","to_agent":"b","nextSteps":["Ship"]}`))
	wantText(t, strings.Join(doc.Remarks, "\n"), []string{`"nextSteps" is no field`}, nil)
}

func TestUnknownKeysAndNumbersSurvive(t *testing.T) {
	got := stateOf(t, `{"Task":1.0,"decisions":[{"decision":"d","votes":3}],"evidence":{"ci":true},"metadata":{"z":12345678901234567890123,"a":null}}`)
	wantText(t, string(got.AppendJSON(nil)), []string{`"task":""`, `"Task":1.0`, `"votes":3`, `{"ci":true}`, `{"z":12345678901234567890123,"a":null}`}, nil)
}

func TestEveryFaultIsNamed(t *testing.T) {
	_, err := Parse([]byte(`{"risks":["a",null],"task":5,"from_agent":" ","to_agent":"b","notes":[{"text":1}],"evidence":[]}`))
	var faults *ValidationError
	if !errors.As(err, &faults) || !slices.Equal(faults.Fields, []string{"task", "from_agent", "risks", "notes", "evidence"}) {
		t.Errorf("got %v", err)
	}
	for input, want := range map[string]string{
		"{\n\"task\": }": "line 2", "// a state\n{}": "line 1", `{"a":NaN}`: "NaN", `[{}]`: "must be a JSON object", "null": "must be a JSON object",
		" \n": "empty", strings.Repeat("a", MaxSize+1): "limit of 8 MiB",
	} {
		if _, err := Parse([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", input, err, want)
		}
	}
}

func TestItemsAroundAFaultAreKept(t *testing.T) {
	doc, err := Parse([]byte(`{"task":"t","from_agent":"a","to_agent":"b","risks":["Wind",5,"Rain"],"summary":"s"}`))
	if err == nil || !slices.Equal(doc.State.Risks, []string{"Wind", "", "Rain"}) || doc.State.Summary != "s" {
		t.Errorf("got %+v, %v", doc.State, err)
	}
}

func TestInvalidUTF8IsWrittenAsOneReplacement(t *testing.T) {
	s := State{Task: "a\xff\xfe<b>", Notes: []Note{{Text: "\xff"}}, Metadata: Object{}.With("\xff", []byte(`"\ud800"`))}
	wantText(t, string(s.AppendJSON(nil)), []string{"\"a\ufffd<b>\"", "\"text\":\"\ufffd\"", "{\"\ufffd\":\"\\ud800\"}"}, nil)
}

// JSON v2 allows 10,000 levels, and AppendJSON cannot return an error.
func TestWhatWasReadCanBeWrittenAtAnyDepth(t *testing.T) {
	for depth := 9995; depth <= 10001; depth++ {
		object := `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
		s := parsed(t, "## Evidence\n```json\n"+object+"\n```\n## Notes\nText\n#### Other Keys\n```json\n"+object+"\n```")
		s.Metadata = s.Metadata.With("deep", []byte(object))
		var d Decision
		if err := d.UnmarshalJSON([]byte(object)); err != nil && depth < 9998 {
			t.Errorf("depth %d: %v", depth, err)
		}
		s.Decisions = []Decision{d}
		if got := strings.Count(string(s.AppendJSON(nil)), strings.Repeat("]", depth-1)); got < 3 {
			t.Errorf("depth %d: %d values were written", depth, got)
		}
	}
}

func TestUpdateTellsEmptyFromAbsent(t *testing.T) {
	want := Update{To: "b", Pending: []string{}, Retire: []Retirement{{Item: "i", Why: "w"}}, Failed: true}
	data, _ := json.Marshal(want)
	var got Update
	if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %+v, %v", data, got, err)
	}
	err := json.Unmarshal([]byte(`{"next_steps":"one","failed":"yes"}`), &got)
	if err == nil || err.Error() != "next_steps must be a list of strings; failed must be true or false" {
		t.Errorf("got %v", err)
	}
}

// The decoder must agree with encoding/json on what is JSON, and on what a string says.
func FuzzJSON(f *testing.F) {
	f.Add(workedState(f).AppendJSON(nil))
	f.Add([]byte(`{"task":"\u00e9\ud83d\ude80\ud800\/\n","x":[1e3,{"y":"]"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s State
		err := s.UnmarshalJSON(data)
		var fields map[string]json.RawMessage
		isObject := json.Unmarshal(data, &fields) == nil && fields != nil
		if accepted := err == nil || errors.As(err, new(*ValidationError)); accepted != isObject && string(data) != "null" {
			t.Fatalf("got %v, though encoding/json says %v", err, isObject)
		}
		var task string
		if err == nil && utf8.Valid(data) && json.Unmarshal(fields["task"], &task) == nil && task != s.Task {
			t.Fatalf("got %q, want %q", s.Task, task)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	s := workedState(b)
	b.ReportAllocs()
	for b.Loop() {
		data, _ := s.MarshalJSON()
		b.SetBytes(int64(len(data)))
	}
}

func BenchmarkDecode(b *testing.B) {
	data := workedState(b).AppendJSON(nil)
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if err := new(State).UnmarshalJSON(data); err != nil {
			b.Fatal(err)
		}
	}
}
