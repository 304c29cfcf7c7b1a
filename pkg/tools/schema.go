package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// argumentError marks a fault in a call's arguments, as opposed to its work.
type argumentError struct{ error }

// encodedAs lists the types whose JSON form is not what their kind suggests.
var encodedAs = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[big.Int]():         {Type: "integer"},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}

func schemaOf[In any]() (json.RawMessage, error) {
	s, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: encodedAs})
	if err != nil {
		return nil, err
	}
	simplify(s, true)
	if s.Type != "object" && s.Type != "" {
		return nil, fmt.Errorf("its arguments must be a struct or a map, not %v", reflect.TypeFor[In]())
	}
	s.Type = "object"
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{} // some servers insist on the key
	}
	return json.Marshal(s)
}

// simplify drops "null" from lists and optional values. It costs tokens, and
// some model servers refuse a list of types.
func simplify(s *jsonschema.Schema, optional bool) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && s.Types[0] == "null" && (optional || s.Types[1] == "array") {
		s.Type, s.Types = s.Types[1], nil
	}
	for name, p := range s.Properties {
		simplify(p, !slices.Contains(s.Required, name))
	}
	simplify(s.Items, false)
	simplify(s.AdditionalProperties, false)
}

func compile(schema json.RawMessage) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return nil, err
	}
	return s.Resolve(nil)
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
		return argumentError{errors.New(explain(err, schema.Schema()))}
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

// explain shortens a validation error, which may quote a huge value, and adds
// the names that the tool takes.
func explain(err error, s *jsonschema.Schema) string {
	text := strings.NewReplacer("validating root: ", "", "validating /properties/", "").Replace(err.Error())
	if runes := []rune(text); len(runes) > 300 {
		text = string(runes[:150]) + "..." + string(runes[len(runes)-150:])
	}
	var names []string
	for name := range s.Properties {
		if !slices.Contains(s.Required, name) {
			name += "?"
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return text
	}
	slices.Sort(names)
	return fmt.Sprintf("%s (it takes %s)", text, strings.Join(names, ", "))
}

func decode[In any](arguments json.RawMessage) (in In, err error) {
	d := json.NewDecoder(bytes.NewReader(arguments))
	d.UseNumber()
	if err := d.Decode(&in); err != nil {
		return in, argumentError{err}
	}
	return in, nil
}
