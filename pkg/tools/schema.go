package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"example.com/baton/internal/shape"
)

// argumentError marks a fault in a call's arguments, as opposed to its work.
type argumentError struct{ error }

func schemaOf[In any]() (json.RawMessage, error) {
	s, err := shape.Of[In]()
	if err != nil {
		return nil, err
	}
	if s.Type != "object" && s.Type != "" {
		return nil, fmt.Errorf("its arguments must be a struct or a map, not %v", reflect.TypeFor[In]())
	}
	s.Type = "object"
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{} // some servers insist on the key
	}
	return json.Marshal(s)
}

// validate checks a copy of the arguments. The tool decodes the original
// text, so its numbers never pass through a float64.
func validate(schema *jsonschema.Resolved, arguments json.RawMessage) error {
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return argumentError{fmt.Errorf("not valid JSON: %w", err)}
	}
	if _, ok := value.(map[string]any); !ok {
		return argumentError{errors.New("they must be a JSON object")}
	}
	dropNulls(schema.Schema(), value)
	if err := schema.Validate(value); err != nil {
		return argumentError{errors.New(shape.Explain(err, schema.Schema()))}
	}
	return nil
}

// dropNulls treats null as "not given", which is how models mean it.
func dropNulls(s *jsonschema.Schema, value any) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(s.Items, item)
		}
	case map[string]any:
		for name, p := range s.Properties {
			if value[name] == nil && !slices.Contains(s.Required, name) {
				delete(value, name)
			}
			dropNulls(p, value[name])
		}
	}
}

func decode[In any](arguments json.RawMessage) (in In, err error) {
	d := json.NewDecoder(bytes.NewReader(arguments))
	d.UseNumber()
	if err := d.Decode(&in); err != nil {
		return in, argumentError{err}
	}
	return in, nil
}
