package handoff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// kitKeys are HandoffKit's nine keys, in its order.
var kitKeys = []string{"task", "from_agent", "to_agent", "summary", "decisions", "important_files", "errors", "next_steps", "metadata"}

func isKitKey(key string) bool { return slices.Contains(kitKeys, key) }

// What HandoffKit has no key for travels in a parcel under metadata.baton. Its
// format member tells it from a user's own value of that name.
const (
	parcelKey    = "baton"
	formatKey    = "baton_format"
	displacedKey = "displaced" // holds the user's own metadata.baton
)

// isParcel allows for programs that sort keys, or write every number as a float.
func isParcel(value json.RawMessage) bool {
	var o Object
	if !bytes.Contains(value, []byte(formatKey)) || o.UnmarshalJSON(value) != nil {
		return false
	}
	format, _ := o.Get(formatKey)
	return string(format) == "1" || string(format) == "1.0"
}

// HandoffKit writes s as the Python library HandoffKit does. Fields that it
// lacks go under metadata.baton, where [Parse] finds them again. Unknown
// top-level keys are dropped, with a warning each. The state must be valid.
func (s State) HandoffKit() (data []byte, warnings []string, err error) {
	if err := s.Validate(); err != nil {
		return nil, nil, err
	}
	for key := range s.Extra.All() {
		warnings = append(warnings, fmt.Sprintf("dropped the key %q, which HandoffKit does not know", key))
	}
	s.Metadata = s.packKit()
	var decisions []string
	for _, d := range s.Decisions {
		decisions = append(decisions, d.Decision)
	}
	var kit Object
	for _, key := range kitKeys {
		field := s.field(key)
		if key == "decisions" {
			field = &decisions
		}
		kit.members = append(kit.members, member{key, encode(field)})
	}
	var out bytes.Buffer
	if err := json.Indent(&out, kit.appendJSON(nil), "", "  "); err != nil {
		return nil, nil, fmt.Errorf("write metadata: %w", err)
	}
	return out.Bytes(), warnings, nil
}

// packKit returns the metadata, with a parcel if one is needed.
func (s *State) packKit() Object {
	parcel := []member{{formatKey, "1"}}
	for _, key := range stateKeys {
		if isKitKey(key) {
			continue
		}
		if value := encodeUnlessEmpty(s.field(key)); value != "" {
			parcel = append(parcel, member{key, value})
		}
	}
	if slices.ContainsFunc(s.Decisions, func(d Decision) bool { return d != Decision{Decision: d.Decision} }) {
		parcel = append(parcel, member{"decisions", encode(&s.Decisions)})
	}
	own, taken := s.Metadata.Get(parcelKey)
	if len(parcel) == 1 && !isParcel(own) {
		return s.Metadata
	}
	if taken {
		parcel = append(parcel, member{displacedKey, string(own)})
	}
	return s.Metadata.With(parcelKey, Object{parcel}.appendJSON(nil))
}

// unpackKit undoes packKit. A parcel that it cannot read in full stays in the metadata.
func (s State) unpackKit() State {
	parcel, _ := s.Metadata.Get(parcelKey)
	if !isParcel(parcel) {
		return s
	}
	whole := s
	var detailed []Decision
	rest, err := decodeFields(parcel, parcelKey, false, func(key string) any {
		if key == "decisions" {
			return &detailed
		} else if isKitKey(key) {
			return nil
		}
		return whole.field(key)
	})
	rest = slices.DeleteFunc(rest, func(m member) bool { return m.key == formatKey })
	switch {
	case err != nil:
		return s
	case len(rest) == 0:
		whole.Metadata = s.Metadata.without(parcelKey)
	case len(rest) == 1 && rest[0].key == displacedKey:
		whole.Metadata = s.Metadata.merged([]member{{parcelKey, rest[0].value}})
	default:
		return s
	}
	// HandoffKit may have changed the list since, so the list decides and the parcel adds detail.
	details := map[string][]Decision{}
	for _, d := range detailed {
		details[d.Decision] = append(details[d.Decision], d)
	}
	whole.Decisions = slices.Clone(s.Decisions)
	for i, d := range whole.Decisions {
		if same := details[d.Decision]; len(same) > 0 && d == (Decision{Decision: d.Decision}) {
			whole.Decisions[i], details[d.Decision] = same[0], same[1:]
		}
	}
	return whole
}
