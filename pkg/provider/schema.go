package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// parameters returns the tool's schema with the properties key that OpenAI
// demands even of a tool without arguments.
func (t Tool) parameters() json.RawMessage {
	var schema map[string]json.RawMessage
	if len(t.Parameters) > 0 && (json.Unmarshal(t.Parameters, &schema) != nil || schema["properties"] != nil) {
		return t.Parameters
	}
	full := map[string]json.RawMessage{"type": jsonText("object"), "properties": json.RawMessage("{}")}
	maps.Copy(full, schema)
	return jsonText(full)
}

func functionOf(t Tool) openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.parameters()}
}

// droppedByOllama are keywords that a model behind Ollama never gets to see.
var droppedByOllama = []string{"default", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"}

// forOllama rewrites a schema for Ollama, which refuses the schema true ("any
// value") and drops constraints. Those move into the description.
func forOllama(raw json.RawMessage) json.RawMessage {
	var schema map[string]json.RawMessage
	if json.Unmarshal(raw, &schema) != nil || schema == nil {
		return json.RawMessage("{}")
	}
	var properties map[string]json.RawMessage
	if json.Unmarshal(schema["properties"], &properties) == nil {
		for name, property := range properties {
			properties[name] = forOllama(property)
		}
		schema["properties"] = jsonText(properties)
	}
	var choices []json.RawMessage
	if json.Unmarshal(schema["anyOf"], &choices) == nil {
		for i, choice := range choices {
			choices[i] = forOllama(choice)
		}
		schema["anyOf"] = jsonText(choices)
	}

	var notes []string
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if slices.Contains(droppedByOllama, keyword) {
			notes = append(notes, fmt.Sprintf("%s: %s", keyword, schema[keyword]))
		}
	}
	if len(notes) > 0 {
		var description string
		_ = json.Unmarshal(schema["description"], &description) // there may be none
		schema["description"] = jsonText(strings.TrimSpace(description + " (" + strings.Join(notes, ", ") + ")"))
	}
	return jsonText(schema)
}
