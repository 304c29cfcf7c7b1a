package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/baton/pkg/handoff"
)

var noon = time.Date(2026, 3, 9, 12, 0, 0, 5, time.UTC)

func sample(d Data) Event {
	return Event{Address: Address{"team", "coder", "r1", "main"}, ID: "id", Time: noon, Agent: "architect",
		Traceparent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", Seq: 1<<53 + 1, Data: d}
}

func marshal(t *testing.T, e Event) []byte {
	t.Helper()
	wire, err := e.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return wire
}

// filled returns a payload of the same type with every field set.
func filled(empty Data) Data {
	v := reflect.New(reflect.TypeOf(empty)).Elem()
	fill(v)
	if ended, ok := empty.(RunEnded); ok {
		v.FieldByName("Status").SetString(string(ended.Status))
	}
	return v.Interface().(Data)
}

func fill(v reflect.Value) {
	const big = `12345678901234567890123`
	for _, special := range []any{noon, json.RawMessage(big), handoff.Object{}.With("n", json.RawMessage(big)), Running, PhaseTrigger} {
		if v.Type() == reflect.TypeOf(special) {
			v.Set(reflect.ValueOf(special))
			return
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() && f.Tag.Get("json") != "-" {
				fill(v.Field(i))
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(1.5)
	case reflect.Uint32, reflect.Uint64:
		v.SetUint(7)
	default:
		v.SetInt(7)
	}
}

func TestEveryPayloadSurvivesTheWire(t *testing.T) {
	for _, empty := range Payloads() {
		sent := sample(filled(empty))
		var got Event
		if err := got.UnmarshalJSON(marshal(t, sent)); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", empty.Type(), err, got, sent)
		}
	}
}

func TestTextStaysOnOneLineAndAsWritten(t *testing.T) {
	wire := marshal(t, sample(TurnBlocked{Reason: "a < b\n\"é\""}))
	if bytes.ContainsRune(wire, '\n') || !bytes.Contains(wire, []byte(`a < b\n\"é\"`)) {
		t.Errorf("got %s", wire)
	}
}

func decode(rest string) (e Event, err error) {
	err = e.UnmarshalJSON([]byte(`{"specversion": "1.0", "id": "1", "source": "/x", ` + rest + `}`))
	return e, err
}

func TestWhatOtherWritersMaySend(t *testing.T) {
	for rest, want := range map[string]Data{
		`"type": "baton.run.failed", "data": {"status": "completed", "error": "no"}`: RunEnded{Status: Failed, Error: "no"},
		`"type": "baton.turn.requeued"`:                                              TurnRequeued{},
		`"type": "baton.turn.blocked", "data": {"reason": "r", "later": 1}`:          TurnBlocked{Reason: "r"},
		`"type": "com.example.other", "data":[1]`:                                    Unknown{Name: "com.example.other", Raw: []byte("[1]")},
		`"type": "baton.handoff", "dataref": "r/h", "data": {}`:                      Unknown{Name: "baton.handoff"},
		`"type": "baton.run.completed", "dataref": "r/h", "data": {"output": "o"}`:   RunEnded{Status: Completed, Output: "o"},
	} {
		if e, err := decode(rest); err != nil || !reflect.DeepEqual(e.Data, want) {
			t.Errorf("%s: got %+v, %v", rest, e.Data, err)
		}
	}
}

func TestBadEventsNameTheirFault(t *testing.T) {
	const state = `"state": {"task": "t", "from_agent": "a", "to_agent": "b"}`
	for rest, want := range map[string]string{
		`"type": ""`: "not a CloudEvent",
		`"type"`:     "not a CloudEvent",
		`"type": "baton.handoff", "data": {"state": {"task": "t"}}`:                                                "from_agent",
		`"type": "baton.state.changed", "data": {"key": "k"}`:                                                      "a key and a value",
		`"type": "baton.fanout", "data": {` + state + `, "branches": [{"id": "main", "agent": "a", "task": "t"}]}`: "an id of its own",
		`"type": "baton.fanout", "data": {` + state + `, "then": "a.b"}`:                                           "then",
	} {
		if _, err := decode(rest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rest, err, want)
		}
	}
	if _, err := decode(`"type": "baton.handoff", "batonformat": 3`); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestSubjects(t *testing.T) {
	a := Address{"team", Done, "r1", MainBranch}
	for subject, want := range map[string]bool{a.Subject(): true, a.Notice(): true, a.Subject() + ".x": false, "baton.task.team._done.r1.main": false} {
		if got, ok := ParseSubject(subject); ok != want || ok && got != a {
			t.Errorf("%s: got %v, %v", subject, got, ok)
		}
	}
	for id, want := range map[string]bool{"Run_1-a": true, strings.Repeat("a", 64): true, strings.Repeat("a", 65): false, "": false, "a.b": false, "*": false, ">": false, "é": false} {
		if err := CheckID(id); (err == nil) != want {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func FuzzDecodedEventsEncode(f *testing.F) {
	for _, empty := range Payloads() {
		wire, _ := sample(filled(empty)).MarshalJSON()
		f.Add(wire)
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		var e Event
		if e.UnmarshalJSON(wire) != nil {
			return
		}
		if _, foreign := e.Data.(Unknown); !foreign {
			if _, err := EncodeData(e.Data); err != nil {
				t.Error(err)
			}
		}
	})
}
