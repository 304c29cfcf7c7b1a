package events

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/baton/pkg/handoff"
)

var update = flag.Bool("update", false, "rewrite docs/schemas")

type schema = jsonschema.Schema

// definitions collects a schema for each struct that is reached, by its name in Go.
// Objects stay open, since a later release may add fields.
type definitions map[string]*schema

func (defs definitions) of(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[json.RawMessage]():
		return &schema{}
	case reflect.TypeFor[handoff.Object]():
		return &schema{Type: "object"}
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[Stage]():
		return &schema{Enum: []any{Queued, Running, Waiting, Completed, Failed, Cancelled}}
	case reflect.TypeFor[TriggerKind]():
		return &schema{Enum: []any{ContextTrigger, PhaseTrigger, ErrorsTrigger, TimeTrigger, RequestTrigger}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return defs.of(t.Elem())
	case reflect.Slice:
		return &schema{Types: []string{"array", "null"}, Items: defs.of(t.Elem())}
	case reflect.Map:
		return &schema{Type: "object", AdditionalProperties: defs.of(t.Elem())}
	case reflect.Struct:
		name := t.Name()
		if t == reflect.TypeFor[handoff.Command]() {
			name = "EvidenceCommand"
		}
		if defs[name] == nil {
			defs[name] = defs.object(t)
		}
		return &schema{Ref: "#/$defs/" + name}
	}
	return &schema{Type: map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Uint64: "integer", reflect.Float64: "number",
	}[t.Kind()]}
}

func (defs definitions) object(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		s.Properties[key], s.PropertyOrder = defs.of(f.Type), append(s.PropertyOrder, key)
		if options == "" {
			s.Required = append(s.Required, key)
		}
	}
	// These are read more freely than they are written.
	switch t {
	case reflect.TypeFor[handoff.State]():
		s.Required = []string{"task", "from_agent", "to_agent"}
		for _, key := range s.Required {
			s.Properties[key].Pattern = `\S`
		}
	case reflect.TypeFor[handoff.Decision]():
		s.Type, s.Types = "", []string{"object", "string"}
	case reflect.TypeFor[RunEnded]():
		s.Required = nil
	}
	return s
}

func eventSchema(defs definitions) *schema {
	text := func(description string) *schema {
		return &schema{Type: "string", MinLength: new(1), Description: description}
	}
	s := &schema{Type: "object", Required: []string{"specversion", "id", "source", "type", "run", "branch"}, Properties: map[string]*schema{
		"specversion":     {Const: new(any("1.0"))},
		"id":              text("Unique to this append."),
		"source":          text("/baton/TEAM"),
		"type":            text("Decides what data holds. A reader skips a type that it does not know."),
		"subject":         text("The NATS subject, baton.log.TEAM.TO.RUN.BRANCH."),
		"time":            {Type: "string", Format: "date-time"},
		"datacontenttype": {Const: new(any("application/json"))},
		"run":             {Type: "string", Pattern: `^[A-Za-z0-9_-]{1,64}$`},
		"branch":          {Type: "string", Pattern: `^[A-Za-z0-9_-]{1,64}$`},
		"agent":           {Type: "string", Description: "Whose work the event is about."},
		"batonformat":     {Type: "integer", Maximum: new(float64(NewestFormat))},
		"priority":        text("The run's, high or low, on an event that gives an agent work."),
		"teamversion":     text("The version of the team as the writer had it, on the event with which a worker takes a turn."),
		"traceparent":     text("W3C trace context."),
		"dataref":         text("RUN/SHA256: the object that holds the real data."),
		"sequence":        {Type: "string", Pattern: `^\d+$`, Description: "The place in the stream. Only printed events have it."},
	}}
	for _, d := range Payloads() {
		s.AllOf = append(s.AllOf, &schema{
			If:   &schema{Properties: map[string]*schema{"type": {Const: new(any(d.Type()))}}, Not: &schema{Required: []string{"dataref"}}},
			Then: &schema{Required: []string{"data"}, Properties: map[string]*schema{"data": defs.of(reflect.TypeOf(d))}},
		})
	}
	return s
}

// schemas returns the published files by name. Each stands alone.
func schemas(t *testing.T) map[string][]byte {
	files := map[string][]byte{}
	for name, build := range map[string]func(definitions) *schema{
		"event":  eventSchema,
		"state":  func(defs definitions) *schema { return defs.object(reflect.TypeFor[handoff.State]()) },
		"status": func(defs definitions) *schema { return defs.object(reflect.TypeFor[Status]()) },
	} {
		defs := definitions{}
		s := build(defs)
		s.Schema, s.Title, s.Defs = "https://json-schema.org/draft/2020-12/schema", "Baton "+name, defs
		data, err := json.MarshalIndent(s, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		files[name] = append(data, '\n')
	}
	return files
}

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for name, want := range schemas(t) {
		path := "../../docs/schemas/" + name + ".schema.json"
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is out of date: run go test ./pkg/events -update", path)
		}
	}
}

func eventValidator(t *testing.T) func([]byte) error {
	var s schema
	if err := json.Unmarshal(schemas(t)["event"], &s); err != nil {
		t.Fatal(err)
	}
	// Closed, the schema also notices a key that custom JSON writes and the Go type lacks.
	for _, def := range s.Defs {
		def.AdditionalProperties = &schema{Not: &schema{}}
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(data []byte) error {
		var value any
		if err := json.Unmarshal(data, &value); err != nil {
			return err
		}
		return resolved.Validate(value)
	}
}

func TestEveryFieldMatchesTheSchema(t *testing.T) {
	validate := eventValidator(t)
	for _, empty := range Payloads() {
		if err := validate(marshal(t, sample(filled(empty)))); err != nil {
			t.Errorf("%s: %v", empty.Type(), err)
		}
	}
}

func TestSchemaAgreesWithTheDecoder(t *testing.T) {
	validate := eventValidator(t)
	for rest, valid := range map[string]bool{
		`"baton.handoff", "data": {"state": {"task": "t", "from_agent": "a", "to_agent": "b", "decisions": ["plain"]}}`: true,
		`"baton.handoff", "data": {"state": {"task": " ", "from_agent": "a", "to_agent": "b"}}`:                         false,
		`"baton.handoff", "data": {}`:                         false,
		`"baton.handoff", "data": {}, "dataref": "r/hash"`:    true,
		`"baton.run.completed", "data": {"output": "done"}`:   true,
		`"baton.run.completed", "data": {"output": 1}`:        false,
		`"baton.run.completed", "data": {}, "batonformat": 3`: false,
		`"com.example.other", "data": [1]`:                    true,
	} {
		wire := []byte(`{"specversion": "1.0", "id": "1", "source": "/x", "run": "r", "branch": "main", "type": ` + rest + `}`)
		if bySchema, byGo := validate(wire), new(Event).UnmarshalJSON(wire); (bySchema == nil) != valid || (byGo == nil) != valid {
			t.Errorf("%s\nschema: %v\ndecoder: %v", rest, bySchema, byGo)
		}
	}
}

func TestEveryTypeIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range slices.DeleteFunc(Payloads(), func(d Data) bool { return bytes.Contains(page, []byte("`"+d.Type()+"`")) }) {
		t.Errorf("docs/protocol.md lacks %s", d.Type())
	}
}
