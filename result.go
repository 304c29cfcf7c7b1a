package baton

import (
	"encoding/json"
	"fmt"

	"example.com/baton/internal/shape"
)

// OutputOf returns the schema of T, for an [Agent]'s Output. A field is required unless its json tag has omitempty
// or omitzero, and its jsonschema tag describes it. It panics if T has no schema, as a channel or a recursive type has none.
func OutputOf[T any]() json.RawMessage {
	schema, err := shape.Of[T]()
	if err != nil {
		panic(fmt.Errorf("baton.OutputOf: %w", err))
	}
	encoded, _ := json.Marshal(schema) // one that comes from a type always encodes
	return encoded
}

// ResultOf decodes a run's result. Its error says why there is none.
func ResultOf[T any](s Status) (result T, err error) {
	switch {
	case s.Error != "":
		return result, fmt.Errorf("run %s has no result (%s): %s", s.ID, s.Status, s.Error)
	case s.Result == nil:
		return result, fmt.Errorf("run %s has no result (%s): no agent with an output schema has given one", s.ID, s.Status)
	}
	err = json.Unmarshal(s.Result, &result)
	return result, err
}
