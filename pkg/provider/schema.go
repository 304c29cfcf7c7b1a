package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/sashabaranov/go-openai"
)

func functionOf(t Tool) openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.parameters()}
}

// portableSchemas has what [portable] made of each schema, since every request of an agent repeats the same few.
var portableSchemas = struct {
	sync.Mutex
	of map[string]json.RawMessage
}{of: map[string]json.RawMessage{}}

// parameters returns the tool's schema in a form that every server takes. The caller must not change it.
func (t Tool) parameters() json.RawMessage {
	const most = 1000
	portableSchemas.Lock()
	defer portableSchemas.Unlock()
	if known, ok := portableSchemas.of[string(t.Parameters)]; ok {
		return known
	}
	if len(portableSchemas.of) == most {
		clear(portableSchemas.of)
	}
	made := portable(bytes.Clone(t.Parameters))
	portableSchemas.of[string(t.Parameters)] = made
	return made
}

func portable(raw json.RawMessage) json.RawMessage {
	var given schema
	if len(raw) > 0 && (json.Unmarshal(raw, &given) != nil || given["properties"] != nil) {
		return rewrite(raw, spellOutAny)
	}
	// OpenAI wants properties even of a tool without arguments.
	full := schema{"type": jsonText("object"), "properties": json.RawMessage("{}")}
	maps.Copy(full, given)
	return jsonText(full)
}

type schema map[string]json.RawMessage

// spellOutAny replaces the schema true, which Go's any becomes. llama-server and
// Ollama both refuse it.
func spellOutAny(raw json.RawMessage) json.RawMessage {
	if string(raw) == "true" {
		return json.RawMessage(`{"description":"Any JSON value."}`)
	}
	return raw
}

// describeConstraints repeats in the description the keywords that Ollama drops
// before a model sees them.
func describeConstraints(raw json.RawMessage) json.RawMessage {
	var s schema
	_ = json.Unmarshal(raw, &s) // what is no object has no keywords
	var notes []string
	for _, keyword := range []string{"default", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"} {
		if value, ok := s[keyword]; ok {
			notes = append(notes, fmt.Sprintf("%s: %s", keyword, value))
		}
	}
	if notes == nil {
		return raw
	}
	var description string
	_ = json.Unmarshal(s["description"], &description) // there may be none
	s["description"] = jsonText(strings.TrimSpace(description + " (" + strings.Join(notes, ", ") + ")"))
	return jsonText(s)
}

// rewrite applies edit to a schema and to all schemas inside it.
func rewrite(raw json.RawMessage, edit func(json.RawMessage) json.RawMessage) json.RawMessage {
	inner := func(_ string, child json.RawMessage) json.RawMessage { return rewrite(child, edit) }
	return edit(mapMembers(raw, func(keyword string, value json.RawMessage) json.RawMessage {
		switch keyword {
		case "items":
			return rewrite(value, edit)
		case "properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems":
			return mapMembers(value, inner)
		}
		return value
	}))
}

// mapMembers replaces each member of a JSON object or array. It keeps their
// order, which is the order in which a model will write the arguments.
func mapMembers(raw json.RawMessage, replace func(key string, value json.RawMessage) json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	open, _ := decoder.Token()
	if open != json.Delim('{') && open != json.Delim('[') {
		return raw
	}
	var out []byte
	copied := 0
	for decoder.More() {
		var key string
		if open == json.Delim('{') {
			token, _ := decoder.Token() // an error shows again below
			key, _ = token.(string)
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return raw
		}
		end := int(decoder.InputOffset())
		out = append(append(out, raw[copied:end-len(value)]...), replace(key, value)...)
		copied = end
	}
	return append(out, raw[copied:]...)
}
