// Package shape makes and checks the JSON Schemas of tools' arguments and of agents' results.
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// encodedAs lists the types whose JSON form is not what their kind suggests.
var encodedAs = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[big.Int]():         {Type: "integer"},
	reflect.TypeFor[json.Number]():     {Type: "number"},
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
}

// Of returns the schema of a type's JSON form.
func Of[T any]() (*jsonschema.Schema, error) {
	s, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: encodedAs})
	simplify(s, true)
	return s, err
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

// Compile makes a schema ready for use. It fetches no reference from elsewhere.
func Compile(schema json.RawMessage) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(schema, &s); err != nil {
		return nil, err
	}
	return s.Resolve(nil)
}

// Usable returns what is wrong with a schema that a person wrote. It also finds the slips that
// would make a schema refuse everything, or check nothing.
func Usable(schema json.RawMessage) error {
	compiled, err := Compile(schema)
	if err != nil {
		return err
	}
	root := compiled.Schema()
	if len(root.Extra) > 0 && root.Type == "" && root.Types == nil && root.Properties == nil && root.Ref == "" {
		return fmt.Errorf("%.80q is no keyword: fields go under properties, with type: object", slices.Min(slices.Collect(maps.Keys(root.Extra))))
	}
	if err := compiled.Validate(nil); err != nil && strings.Contains(err.Error(), "cannot validate version") {
		return err
	}
	return checkTypes(root)
}

var types = []string{"", "object", "array", "string", "number", "integer", "boolean", "null"}

func checkTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if !slices.Contains(types, name) {
			return fmt.Errorf("%.80q is no type: the types are%s", name, strings.Join(types, " "))
		}
	}
	inner := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.AllOf, s.AnyOf, s.OneOf)
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	for _, part := range inner {
		if err := checkTypes(part); err != nil {
			return err
		}
	}
	return nil
}

// Check returns how a value does not fit a schema, if it does not.
func Check(schema, value json.RawMessage) error {
	compiled, err := Compile(schema)
	if err != nil {
		return err
	}
	var decoded any
	if err := json.Unmarshal(value, &decoded); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if err := compiled.Validate(decoded); err != nil {
		return errors.New(Explain(err, compiled.Schema()))
	}
	return nil
}

// Explain shortens a validation error, which may quote a huge value, and adds
// the names that the schema takes.
func Explain(err error, s *jsonschema.Schema) string {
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
