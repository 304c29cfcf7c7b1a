package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/baton/internal/arguments"
	"example.com/baton/internal/shape"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// endingSpec returns a tool that ends the turn. For an agent with an output schema, it takes a result.
func (r Rules) endingSpec(name, description string, fields []field) events.ToolSpec {
	s := spec(name, description, fields, "summary")
	if r.Agent.Output != nil {
		s.Parameters = withResult(s.Parameters, r.Agent.Output)
	}
	return s
}

// withResult returns a tool's parameters with a required result in front.
func withResult(parameters, output json.RawMessage) json.RawMessage {
	var tool, properties, schema, result handoff.Object
	_ = tool.UnmarshalJSON(parameters) // both are objects: one is ours, and the team has checked the other
	_ = schema.UnmarshalJSON(bytes.ReplaceAll(output, []byte(`"$ref":"#"`), []byte(`"$ref":"#/properties/result"`)))
	for key, value := range schema.All() {
		switch key {
		case "$defs", "definitions": // references start at the root
			tool = tool.With(key, value)
		case "$schema", "$id":
		default:
			result = result.With(key, value)
		}
	}
	encoded, _ := result.MarshalJSON()
	properties = properties.With("result", encoded)
	var own handoff.Object
	given, _ := tool.Get("properties")
	_ = own.UnmarshalJSON(given)
	for key, value := range own.All() {
		properties = properties.With(key, value)
	}
	encoded, _ = properties.MarshalJSON()
	encoded, _ = tool.With("properties", encoded).With("required", json.RawMessage(`["result","summary"]`)).MarshalJSON()
	return encoded
}

// checkedResult returns an agent's result as it is recorded, or how it does not fit the agent's output schema.
func (r Rules) checkedResult(given json.RawMessage) (json.RawMessage, error) {
	if r.Agent.Output == nil {
		return nil, nil
	}
	if len(given) == 0 {
		return nil, errors.New("result is required")
	}
	fault := shape.Check(r.Agent.Output, given)
	if fault == nil {
		return given, nil
	}
	// Small models give an object as a string, or one item for a list.
	var mended struct {
		Result json.RawMessage `json:"result"`
	}
	call := slices.Concat([]byte(`{"result":`), given, []byte("}"))
	err := json.Unmarshal(arguments.Repair(r.endingSpec("", "", nil).Parameters, call), &mended)
	if err != nil || shape.Check(r.Agent.Output, mended.Result) != nil {
		return nil, fmt.Errorf("the result does not fit its schema: %w", fault)
	}
	return mended.Result, nil
}

// withResultNoted returns a state that shows a result to the agents that come after.
func (b *Branch) withResultNoted(s handoff.State, result json.RawMessage) handoff.State {
	note := handoff.Note{Title: "Result of " + b.Agent, Text: string(result)}
	s, _ = s.Merge(handoff.Update{Notes: []handoff.Note{note}}, b.Agent, b.Progress.Fixed) // it retires nothing
	return s
}
