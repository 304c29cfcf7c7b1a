package handoff

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is a JSON object that keeps the order of its keys and the spelling of
// its numbers. It is immutable, and its zero value is empty.
type Object struct{ members []member }

type member struct {
	key   string
	value string // compact, valid JSON
}

// Len returns the number of keys.
func (o Object) Len() int { return len(o.members) }

// IsZero reports whether o has no keys.
func (o Object) IsZero() bool { return len(o.members) == 0 }

// Get returns the value of key.
func (o Object) Get(key string) (json.RawMessage, bool) {
	if i := o.index(key); i >= 0 {
		return json.RawMessage(o.members[i].value), true
	}
	return nil, false
}

// With returns a copy of o in which key has the given value. An empty value
// is stored as null, and one that is not JSON as a string.
func (o Object) With(key string, value json.RawMessage) Object {
	text := "null"
	if valid := validBytes(value); json.Valid(valid) {
		text = compact(valid)
	} else if len(value) > 0 {
		text = encode(new(string(value)))
	}
	return o.merged([]member{{key, text}})
}

// All yields the keys and values in order.
func (o Object) All() iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		for _, m := range o.members {
			if !yield(m.key, json.RawMessage(m.value)) {
				return
			}
		}
	}
}

// Equal reports whether both have the same keys and values in the same order.
func (o Object) Equal(other Object) bool { return slices.Equal(o.members, other.members) }

// MarshalJSON writes the keys in order.
func (o Object) MarshalJSON() ([]byte, error) { return o.appendJSON(nil), nil }

// UnmarshalJSON reads an object or null. A repeated key takes its last value.
func (o *Object) UnmarshalJSON(data []byte) error { return decodeValue(data, "value", o) }

func (o Object) appendJSON(b []byte) []byte {
	b = append(b, '{')
	for i, m := range o.members {
		if i > 0 {
			b = append(b, ',')
		}
		b = m.appendJSON(b)
	}
	return append(b, '}')
}

func (m member) appendJSON(b []byte) []byte {
	b, _ = jsontext.AppendQuote(b, validUTF8(m.key)) // only invalid UTF-8 fails
	return append(append(b, ':'), m.value...)
}

// compact takes the spaces out of valid JSON.
func compact(value []byte) string {
	text, _ := jsontext.AppendFormat(nil, value, verbatim)
	return string(text)
}

func (o Object) index(key string) int {
	return slices.IndexFunc(o.members, func(m member) bool { return m.key == key })
}

// merged returns o with the members set: a known key in its place, a new one at the end.
func (o Object) merged(members []member) Object {
	if len(members) == 0 {
		return o
	}
	all := make([]member, 0, len(o.members)+len(members))
	places := make(map[string]int, cap(all))
	for _, list := range [][]member{o.members, members} {
		for _, m := range list {
			if i, ok := places[m.key]; ok {
				all[i] = m
				continue
			}
			places[m.key] = len(all)
			all = append(all, m)
		}
	}
	return Object{all}
}

func (o Object) without(key string) Object {
	return Object{}.merged(slices.DeleteFunc(slices.Clone(o.members), func(m member) bool { return m.key == key }))
}

// unknownKeys is the JSON object of the members that no field of a struct took, or "" if
// there are none. It is a string so that the struct stays comparable.
type unknownKeys string

// unknownKeysOf refuses members that would pass the library's limit on nesting once they are inside a state.
func unknownKeysOf(members []member) (keys unknownKeys, ok bool) {
	if len(members) == 0 {
		return "", true
	}
	object := string(Object{members}.appendJSON(nil))
	if !json.Valid([]byte("[[[" + object + "]]]")) {
		return "", false
	}
	return unknownKeys(object), true
}
