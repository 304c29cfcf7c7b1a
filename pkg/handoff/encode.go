package handoff

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON writes every field, so that a reader in another language needs
// no defaults. Only "retired" is left out when it is empty.
func (s State) MarshalJSON() ([]byte, error) { return s.AppendJSON(nil), nil }

// AppendJSON appends what [State.MarshalJSON] returns.
//
// Deprecated: Only Baton's runtime needs this. Use [State.MarshalJSON].
func (s State) AppendJSON(b []byte) []byte {
	// Metadata and unknown keys are JSON already, and may be nested as deeply as the library allows, so they are added as text.
	type plainState State
	fields := marshal(&struct {
		*plainState
		Metadata struct{} `json:"metadata,omitzero"` // hides the state's
	}{plainState: (*plainState)(&s)})
	b = append(slices.Grow(b, len(fields)+len(`,"metadata":{}`)), fields[:len(fields)-len("}")]...)
	b = s.Metadata.appendJSON(append(b, `,"metadata":`...))
	for _, m := range s.Extra.members {
		if s.field(m.key) == nil {
			b = m.appendJSON(append(b, ','))
		}
	}
	return append(b, '}')
}

// record is a struct in JSON: its tagged fields, and then the keys that none of them took.
//
//nolint:staticcheck // SA5008 does not know this JSON package's embed option
type record[T any] struct {
	Fields  *T             `json:",embed"`
	Unknown jsontext.Value `json:",embed"`
}

// Within a state, a decision's rationale and a note's title are written even when empty.
type (
	decisionJSON struct {
		Decision  string `json:"decision"`
		Rationale string `json:"rationale"`
		By        string `json:"by,omitempty"`
		unknown   unknownKeys
	}
	noteJSON struct {
		Title   string `json:"title"`
		Text    string `json:"text"`
		unknown unknownKeys
	}
)

var (
	// verbatim lets through any value that a user gave, as it was spelt.
	verbatim = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

	records = json.JoinMarshalers(
		json.MarshalToFunc(func(e *jsontext.Encoder, d *Decision) error { return encodeRecord(e, (*decisionJSON)(d), d.unknown) }),
		json.MarshalToFunc(func(e *jsontext.Encoder, n *Note) error { return encodeRecord(e, (*noteJSON)(n), n.unknown) }),
		json.MarshalToFunc(func(e *jsontext.Encoder, r *Retirement) error { return encodeRecord(e, r, r.unknown) }),
		json.MarshalToFunc(func(e *jsontext.Encoder, c *Command) error { return encodeRecord(e, c, c.unknown) }),
		json.MarshalToFunc(func(e *jsontext.Encoder, v *Evidence) error { return encodeRecord(e, v, v.unknown) }),
	)
	repairedText = json.MarshalToFunc(func(e *jsontext.Encoder, text *string) error { return e.WriteToken(jsontext.String(validUTF8(*text))) })

	// Repairing each string is slow, so it is done only once the strict way has failed.
	strict    = json.JoinOptions(verbatim, json.Deterministic(true), json.WithMarshalers(records), jsontext.AllowInvalidUTF8(false))
	repairing = json.JoinOptions(verbatim, json.Deterministic(true), json.WithMarshalers(json.JoinMarshalers(records, repairedText)))
)

func encodeRecord[T any](e *jsontext.Encoder, fields *T, unknown unknownKeys) error {
	return json.MarshalEncode(e, &record[T]{fields, jsontext.Value(unknown)})
}

// encode returns the JSON of a field, given a pointer to it.
func encode(field any) string {
	if o, ok := field.(*Object); ok {
		return string(o.appendJSON(nil))
	}
	return string(marshal(field))
}

// encodeUnlessEmpty returns "" for a field that holds nothing at all, not even blank text.
func encodeUnlessEmpty(field any) string {
	text := encode(field)
	if text == `""` || text == "[]" || text == "{}" {
		return ""
	}
	return text
}

func marshal(value any) []byte {
	data, err := json.Marshal(value, strict)
	if err != nil {
		data, err = json.Marshal(value, repairing)
	}
	if err != nil {
		panic("handoff: " + err.Error()) // a state holds only text, numbers and checked JSON
	}
	return data
}

// validUTF8 puts one replacement character for each run of invalid bytes.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
