package team

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/baton/pkg/handoff"
)

// Schema returns the JSON Schema of the team file, for editors. It describes
// the usual spelling; [Parse] also takes other letter case, and checks what a
// schema cannot, such as references between agents.
func Schema() []byte {
	s := schemaOf(reflect.TypeFor[Team](), false)
	s.Schema = "http://json-schema.org/draft-07/schema#" // the newest that YAML editors know in full
	s.Title = "Baton team file"
	s.Description = "A team of agents, and the rules that they work under."
	s.Properties["team"].Pattern = validName.String()
	s.Properties["sources"].Items.OneOf = requireEach("subject", "webhook", "schedule")
	s.Properties["sources"].Items.Properties["runs_per_minute"].Minimum = new(1.0)
	s.Properties["agents"].MinItems = new(1)
	s.Properties["triggers"].Properties["context"].Maximum = new(1.0)
	s.Properties["triggers"].Properties["time"].Maximum = new(1.0)
	s.Properties["mcp_servers"].AdditionalProperties.OneOf = requireEach("command", "url")
	agent := s.Properties["agents"].Items
	agent.Properties["name"].Pattern = validName.String()
	agent.AnyOf = requireEach("role", "acp", "command", "external")
	agent.Properties["acp"].Type, agent.Properties["acp"].Types = "", []string{"string", "array"}
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(err) // the schema is fixed, and a test writes it
	}
	return append(data, '\n')
}

func requireEach(keys ...string) []*jsonschema.Schema {
	var schemas []*jsonschema.Schema
	for _, key := range keys {
		schemas = append(schemas, &jsonschema.Schema{Required: []string{key}})
	}
	return schemas
}

// schemaOf mirrors the decoder. Where values are expanded, any may be a ${VAR}.
func schemaOf(t reflect.Type, expanded bool) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[Approval]():
		return &jsonschema.Schema{Types: []string{"boolean", "array"}, Items: &jsonschema.Schema{Type: "string"}}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Types: []string{"object", "string"}}
	case reflect.TypeFor[handoff.Object]():
		return &jsonschema.Schema{Type: "object"}
	case reflect.TypeFor[time.Duration]():
		duration := &jsonschema.Schema{Types: []string{"string", "integer"}, Pattern: `^(0|(\d+d)?([\d.]+(h|m|s|ms))*)$`, Minimum: new(0.0), Maximum: new(0.0)}
		return orVariable(duration, expanded)
	case reflect.TypeFor[Provider](), reflect.TypeFor[MCPServer](), reflect.TypeFor[Receiver]():
		expanded = true
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), expanded)
	case reflect.Struct:
		return objectSchema(t, expanded)
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem(), expanded)}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem(), expanded)}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return orVariable(&jsonschema.Schema{Type: "integer", Minimum: new(0.0)}, expanded)
	case reflect.Float64:
		return orVariable(&jsonschema.Schema{Type: "number", Minimum: new(0.0)}, expanded)
	}
	return &jsonschema.Schema{Type: "string"}
}

func objectSchema(t reflect.Type, expanded bool) *jsonschema.Schema {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for _, f := range fieldsOf(t) {
		property := schemaOf(f.Type, expanded)
		if known := choices[f.key]; known != nil && property.Type == "array" {
			property.Items = enum(known)
		} else if known != nil && property.Type == "string" {
			property = orVariable(enum(known), expanded)
		}
		if f.key == "command" || f.key == "acp" { // as in [sleep, 5]
			property.Items = &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
		}
		property.Description = descriptions[t.Name()][f.key]
		s.Properties[f.key] = property
		s.PropertyOrder = append(s.PropertyOrder, f.key)
		if f.required {
			s.Required = append(s.Required, f.key)
		}
	}
	return s
}

func enum(values []string) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, value)
	}
	return s
}

func orVariable(s *jsonschema.Schema, expanded bool) *jsonschema.Schema {
	if !expanded {
		return s
	}
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "string", Pattern: `\$\{`}}}
}
