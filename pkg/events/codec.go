package events

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Payloads go through encoding/json/v2, since the first version scans a state three more times on each handoff.
// A tool's output need not be UTF-8, and a model's arguments may repeat a key.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// EncodeData returns the JSON of a payload.
//
// Deprecated: Only Baton's runtime needs this. Use [Event.MarshalJSON].
func EncodeData(d Data) ([]byte, error) {
	data, err := json.Marshal(d, lenient)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", d.Type(), err)
	}
	return data, nil
}

// DecodeData reads the payload of an event of the given type.
//
// Deprecated: Only Baton's runtime needs this. Use [Event.UnmarshalJSON].
func DecodeData(eventType string, data []byte) (Data, error) {
	kind, ok := kinds[eventType]
	if !ok {
		return Unknown{Name: eventType, Raw: data}, nil
	}
	if len(data) == 0 {
		data = []byte("{}")
	}
	d, err := kind.decode(data)
	if err != nil {
		return nil, fmt.Errorf("the data of %s: %w", eventType, err)
	}
	return d, nil
}

func unmarshal[D Data](data []byte) (d D, err error) {
	err = json.Unmarshal(data, &d, lenient)
	return d, err
}
