package handoff

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scanner walks JSON text in one pass. It exists because encoding/json matches
// keys without regard to case, drops unknown ones and stops at the first wrong
// type, and because every handoff is decoded: a string without escapes is a
// slice of the input, not a copy.
type scanner struct {
	text   string
	at     int
	broken bool // a syntax error was met; every later read fails
}

func scan(data []byte) scanner {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	return scanner{text: string(data)}
}

// peek returns the first byte of the next token, or 0 if there is none.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text) && !s.broken; s.at++ {
		if c := s.text[s.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.broken = true
	}
}

// more reports whether the object or array has an element after its first n.
func (s *scanner) more(n int, closer byte) bool {
	if s.take(closer) {
		return false
	}
	if n > 0 {
		s.expect(',')
	}
	return !s.broken
}

func (s *scanner) key() string {
	key := s.string()
	s.expect(':')
	return key
}

func (s *scanner) string() string {
	s.expect('"')
	escaped := false
	for start, i := s.at, s.at; i < len(s.text) && !s.broken; i++ {
		switch c := s.text[i]; {
		case c > '\\':
		case c == '"':
			s.at = i + 1
			if escaped {
				return s.unquote(s.text[start-1 : i+1])
			}
			return s.text[start:i]
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			s.broken = true
		}
	}
	s.broken = true
	return ""
}

// unquote resolves the common escapes itself, and leaves the rest to encoding/json.
func (s *scanner) unquote(quoted string) string {
	var out strings.Builder
	out.Grow(len(quoted))
	for rest := quoted[1 : len(quoted)-1]; ; {
		before, after, found := strings.Cut(rest, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if i := strings.IndexByte(`"\/bfnrt`, after[0]); i >= 0 {
			out.WriteByte("\"\\/\b\f\n\r\t"[i])
			rest = after[1:]
			continue
		}
		code, err := strconv.ParseUint(after[1:min(5, len(after))], 16, 16)
		if after[0] != 'u' || len(after) < 5 || err != nil || !utf8.ValidRune(rune(code)) {
			var text string
			s.broken = json.Unmarshal([]byte(quoted), &text) != nil
			return text
		}
		out.WriteRune(rune(code))
		rest = after[5:]
	}
}

// raw returns the next value, whatever it is, as compact JSON.
func (s *scanner) raw() string {
	s.peek()
	start := s.at
	for depth := 0; s.at < len(s.text) && !s.broken; {
		c := s.text[s.at]
		if depth == 0 && (c == ',' || c == '}' || c == ']') {
			break
		}
		switch c {
		case '"':
			s.string()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		s.at++
	}
	var compact bytes.Buffer
	if s.broken || json.Compact(&compact, []byte(s.text[start:s.at])) != nil {
		s.broken = true
	}
	return compact.String()
}

// finish returns the syntax error, if any, in the words of encoding/json.
func (s *scanner) finish() error {
	if s.peek(); !s.broken && s.at == len(s.text) {
		return nil
	}
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal([]byte(s.text), new(json.RawMessage)), &syntax) {
		return errors.New("invalid JSON")
	}
	at := max(0, min(int(syntax.Offset), len(s.text))-1)
	line := 1 + strings.Count(s.text[:at], "\n")
	if strings.HasPrefix(s.text[at:], "NaN") || strings.HasPrefix(s.text[at:], "Infinity") {
		return fmt.Errorf("invalid JSON on line %d: NaN and Infinity are not JSON numbers; write null or a string", line)
	}
	return fmt.Errorf("invalid JSON on line %d: %w", line, syntax)
}
