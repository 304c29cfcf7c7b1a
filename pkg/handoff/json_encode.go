package handoff

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MarshalJSON writes every field, so that a reader in another language needs
// no defaults. Only "retired" is left out when it is empty.
func (s State) MarshalJSON() ([]byte, error) {
	return s.AppendJSON(make([]byte, 0, s.sizeHint())), nil
}

// AppendJSON appends what [State.MarshalJSON] returns. Unlike json.Marshal, it
// does not scan its own output again.
func (s State) AppendJSON(b []byte) []byte {
	b = append(b, '{')
	for _, key := range stateKeys {
		if key != "retired" || len(s.Retired) > 0 {
			b = appendMember(b, key, s.field(key))
		}
	}
	for _, m := range s.Extra.members {
		if s.field(m.key) == nil {
			b = append(appendKey(append(b, ','), m.key), m.value...)
		}
	}
	return append(b, '}')
}

func (s *State) sizeHint() int {
	size := 512 + len(s.Task) + len(s.Summary) + len(s.Reason) + 128*(len(s.Evidence.Files)+len(s.Evidence.Commands))
	for _, list := range s.lists() {
		for _, item := range *list {
			size += len(item) + 4
		}
	}
	for _, d := range s.Decisions {
		size += len(d.Decision) + len(d.Rationale) + 56
	}
	for _, n := range s.Notes {
		size += len(n.Title) + len(n.Text) + 32
	}
	return size + size/16
}

// appendMember appends a key and its value to an object that is still open.
func appendMember(b []byte, key string, value any) []byte {
	return appendValue(appendKey(appendComma(b), key), value)
}

func appendComma(b []byte) []byte {
	if b[len(b)-1] == '{' {
		return b
	}
	return append(b, ',')
}

func appendKey(b []byte, key string) []byte { return append(appendString(b, key), ':') }

// appendText appends a member unless its text is empty.
func appendText(b []byte, key, text string) []byte {
	if text == "" {
		return b
	}
	return appendString(appendKey(appendComma(b), key), text)
}

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case *string:
		return appendString(b, *v)
	case *bool:
		return strconv.AppendBool(b, *v)
	case *[]string:
		return appendList(b, *v, appendString)
	case *[]Decision:
		return appendList(b, *v, func(b []byte, d Decision) []byte {
			b = appendString(append(b, `{"decision":`...), d.Decision)
			b = appendString(append(b, `,"rationale":`...), d.Rationale)
			return closeRecord(appendText(b, "by", d.By), d.unknown)
		})
	case *[]Note:
		return appendList(b, *v, func(b []byte, n Note) []byte {
			b = appendString(append(b, `{"title":`...), n.Title)
			return closeRecord(appendString(append(b, `,"text":`...), n.Text), n.unknown)
		})
	case *[]Retirement:
		return appendList(b, *v, func(b []byte, r Retirement) []byte {
			b = appendString(append(b, `{"item":`...), r.Item)
			b = appendString(append(b, `,"why":`...), r.Why)
			return closeRecord(appendText(b, "by", r.By), r.unknown)
		})
	case *Evidence:
		return appendEvidence(b, v)
	case *Object:
		b = append(b, '{')
		for _, m := range v.members {
			b = append(appendKey(appendComma(b), m.key), m.value...)
		}
		return append(b, '}')
	}
	panic("handoff: a field of a type that cannot be encoded")
}

func appendEvidence(b []byte, e *Evidence) []byte {
	b = appendText(appendText(append(b, '{'), "branch", e.Branch), "head", e.Head)
	if len(e.Files) > 0 {
		b = append(appendComma(b), `"files":{`...)
		for _, path := range slices.Sorted(maps.Keys(e.Files)) {
			b = appendString(appendKey(appendComma(b), path), e.Files[path])
		}
		b = append(b, '}')
	}
	if len(e.Written) > 0 {
		b = appendList(append(appendComma(b), `"written":`...), e.Written, appendString)
	}
	if len(e.Commands) > 0 {
		b = appendList(append(appendComma(b), `"commands":`...), e.Commands, func(b []byte, c Command) []byte {
			b = appendText(appendString(append(b, `{"command":`...), c.Command), "cwd", c.Cwd)
			return closeRecord(strconv.AppendInt(append(b, `,"exit_code":`...), int64(c.ExitCode), 10), c.unknown)
		})
	}
	return closeRecord(b, e.unknown)
}

func closeRecord(b []byte, unknown unknownKeys) []byte {
	if unknown != "" {
		b = append(appendComma(b), unknown[1:]...)
	}
	return append(b, '}')
}

func appendList[T any](b []byte, list []T, item func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, v := range list {
		if i > 0 {
			b = append(b, ',')
		}
		b = item(b, v)
	}
	return append(b, ']')
}

// appendString escapes only what JSON demands, as HandoffKit does.
func appendString(b []byte, text string) []byte {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	b = append(b, '"')
	start := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b = append(b, text[start:i]...)
		start = i + 1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			b = append(b, '\\', `"\bfnrt`[short])
		} else {
			b = append(b, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(append(b, text[start:]...), '"')
}
