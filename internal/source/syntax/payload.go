package syntax

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// These print as JSON has them, and not as Go would.
type (
	object   map[string]any
	list     []any
	fraction float64
)

func (o object) String() string   { return toJSON(o) }
func (l list) String() string     { return toJSON(l) }
func (f fraction) String() string { return toJSON(float64(f)) }

func toJSON(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON, or is a template's constant
	return strings.TrimSpace(out.String())
}

// Payload is an event's data, as templates and conditions see it.
type Payload struct{ value any }

// ParsePayload reads JSON, or else takes the text as it is. What starts with { must be JSON.
func ParsePayload(text string) (Payload, error) {
	if !json.Valid([]byte(text)) {
		if strings.HasPrefix(text, "{") {
			return Payload{}, fmt.Errorf("broken JSON: %w", json.Unmarshal([]byte(text), new(any)))
		}
		return Payload{text}, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return Payload{printable(value)}, err
}

// printable makes null the empty text, and numbers such as a template can compare.
func printable(value any) any {
	switch v := value.(type) {
	case nil:
		return ""
	case map[string]any:
		for key, member := range v {
			v[key] = printable(member)
		}
		return object(v)
	case []any:
		for i, item := range v {
			v[i] = printable(item)
		}
		return list(v)
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		if f, err := v.Float64(); err == nil && strings.ContainsAny(v.String(), ".eE") {
			return fraction(f)
		}
	}
	return value
}

// Texts returns the values at a path such as labels.severity, as text. Each item of a list on the way counts.
func (p Payload) Texts(path string) (texts []string) {
	var add func(values []any)
	add = func(values []any) {
		for _, value := range values {
			if items, ok := value.(list); ok {
				add(items)
			} else {
				texts = append(texts, fmt.Sprint(value))
			}
		}
	}
	add(find(p.value, path))
	return texts
}

// find also finds keys with dots in them, as labels of Kubernetes have.
func find(value any, path string) (found []any) {
	if path == "" {
		return []any{value}
	}
	switch v := value.(type) {
	case object:
		for end := 1; end <= len(path); end++ {
			if member, ok := v[path[:end]]; ok && (end == len(path) || path[end] == '.') {
				found = append(found, find(member, strings.TrimPrefix(path[end:], "."))...)
			}
		}
	case list:
		first, rest, _ := strings.Cut(path, ".")
		if i, err := strconv.Atoi(first); err == nil && i >= 0 && i < len(v) {
			return find(v[i], rest)
		}
		for _, item := range v {
			found = append(found, find(item, path)...)
		}
	}
	return found
}
