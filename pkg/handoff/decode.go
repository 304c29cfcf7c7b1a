package handoff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// UnmarshalJSON replaces s. It checks types only, so that a task may still
// lack a sender and a receiver; wrong types give a [*ValidationError].
// Keys are case-sensitive, and null counts as left out.
func (s *State) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	state, _, err := decodeState(data)
	*s = state
	return err
}

// UnmarshalJSON reads an object or a plain string.
func (d *Decision) UnmarshalJSON(data []byte) error { return decodeValue(data, "decision", d) }

func decodeState(data []byte) (State, Form, error) {
	var s State
	form := FormHandoffKit
	unknown, err := decodeFields(data, "a state", false, func(key string) any {
		field := s.field(key)
		if field != nil && !isKitKey(key) {
			form = FormJSON
		}
		return field
	})
	s.Extra = Object{}.merged(unknown)
	if err == nil && form == FormHandoffKit {
		s = s.unpackKit()
	}
	return s, form, err
}

// decodeFields reads an object into what field points to for each key, and returns the
// members that have no field. With keepEmpty, an empty list differs from an absent one.
func decodeFields(data []byte, what string, keepEmpty bool, field func(key string) any) (unknown []member, err error) {
	var faults ValidationError
	isObject, err := decode(data, keepEmpty, func(d *decoder) bool {
		isObject := d.PeekKind() == '{'
		unknown = d.members(func(key string) bool {
			target := field(key)
			if target != nil && !d.value(target) {
				faults.add(key, "must be "+describeType(target))
			}
			return target != nil
		})
		return isObject
	})
	switch {
	case err != nil:
		return nil, err
	case !isObject:
		return nil, errors.New(what + " must be a JSON object")
	}
	return unknown, faults.orNil()
}

// decodeValue reads the JSON of one field. Null leaves it as it is.
func decodeValue(data []byte, name string, target any) error {
	if string(data) == "null" {
		return nil
	}
	ok, err := decode(data, false, func(d *decoder) bool { return d.value(target) })
	if err == nil && !ok {
		return errors.New(name + " must be " + describeType(target))
	}
	return err
}

// decoder fills fields from the library's tokens. It reads on past a value of the wrong
// type, so that every fault is named and the items around it are kept.
type decoder struct {
	jsontext.Decoder
	keepEmpty bool
	faults    int   // how many values had the wrong type
	err       error // the first syntax error
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decode lets read consume the one value in data. Its error is one of syntax.
func decode(data []byte, keepEmpty bool, read func(*decoder) bool) (ok bool, err error) {
	data = validBytes(data)
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(data), verbatim)
	d.keepEmpty, d.err = keepEmpty, nil
	ok = read(d)
	if d.err != nil || len(bytes.Trim(data[d.InputOffset():], " \t\r\n")) > 0 {
		return false, syntaxError(data)
	}
	return ok, nil
}

// value reads into a pointer to a field, and reports whether all of it had the right type.
func (d *decoder) value(target any) bool {
	before := d.faults
	switch v := target.(type) {
	case *string:
		*v = ""
		if d.expect('"') {
			*v = d.token().String()
		}
	case *bool:
		*v = d.PeekKind() == 't'
		if *v || d.expect('f') { // true and false are two kinds of token
			d.token()
		}
	case *int:
		*v = 0
		if d.expect('0') {
			n, err := strconv.Atoi(d.token().String())
			*v = n
			if err != nil {
				d.faults++
			}
		}
	case *[]string:
		decodeList(d, v)
	case *[]Decision:
		decodeList(d, v)
	case *[]Note:
		decodeList(d, v)
	case *[]Retirement:
		decodeList(d, v)
	case *[]Command:
		decodeList(d, v)
	case *Decision:
		*v = Decision{}
		v.unknown = d.recordOrText([]string{"decision", "rationale", "by"}, &v.Decision, &v.Rationale, &v.By)
	case *Note:
		v.unknown = d.recordOrText([]string{"text", "title"}, &v.Text, &v.Title)
	case *Retirement:
		v.unknown = d.recordOrText([]string{"item", "why", "by"}, &v.Item, &v.Why, &v.By)
	case *Command:
		v.unknown = d.record([]string{"command", "cwd", "exit_code"}, &v.Command, &v.Cwd, &v.ExitCode)
	case *Evidence:
		*v = Evidence{}
		v.unknown = d.record([]string{"branch", "head", "files", "written", "commands"}, &v.Branch, &v.Head, &v.Files, &v.Written, &v.Commands)
	case *map[string]string:
		d.members(func(key string) bool {
			if *v == nil {
				*v = map[string]string{}
			}
			var text string
			d.value(&text)
			(*v)[key] = text
			return true
		})
	case *json.RawMessage:
		value, err := d.ReadValue()
		*v, d.err = json.RawMessage(compact(value)), cmp.Or(d.err, err)
		return true
	case *Object:
		*v = Object{}.merged(d.members(func(string) bool { return false }))
	default:
		panic("handoff: a field of a type that cannot be decoded")
	}
	return d.faults == before
}

func decodeList[T any](d *decoder, list *[]T) {
	*list = nil
	if !d.expect('[') {
		return
	}
	var items []T
	if d.keepEmpty {
		items = []T{}
	}
	d.token()
	for d.more(']') {
		if d.PeekKind() == 'n' {
			d.faults++
		}
		items = append(items, *new(T))
		d.value(&items[len(items)-1])
	}
	*list = slices.Clip(items) // a caller's append must not write into a shared array
}

// record reads an object into the fields that stand for the keys.
func (d *decoder) record(keys []string, fields ...any) unknownKeys {
	unknown, ok := unknownKeysOf(d.members(func(key string) bool {
		i := slices.Index(keys, key)
		if i >= 0 {
			d.value(fields[i])
		}
		return i >= 0
	}))
	if !ok {
		d.faults++
	}
	return unknown
}

// recordOrText also takes a plain string, as the first field.
func (d *decoder) recordOrText(keys []string, fields ...any) unknownKeys {
	if d.PeekKind() != '"' {
		return d.record(keys, fields...)
	}
	d.value(fields[0])
	return ""
}

// members reads an object. It returns the members whose value take did not read.
func (d *decoder) members(take func(key string) bool) (rest []member) {
	if !d.expect('{') {
		return nil
	}
	d.token()
	for d.more('}') {
		if key := d.token().String(); !take(key) {
			rest = append(rest, member{key, compact(d.raw())})
		}
	}
	return rest
}

// expect reports whether the next value is of this kind. It skips any other, which is a fault unless it is null.
func (d *decoder) expect(kind jsontext.Kind) bool {
	next := d.PeekKind()
	if next == kind {
		return true
	}
	if next != 'n' {
		d.faults++
	}
	d.raw()
	return false
}

// more reports whether an object or a list goes on. If not, it reads the end.
func (d *decoder) more(end jsontext.Kind) bool {
	if d.PeekKind() == end {
		d.token()
		return false
	}
	return d.err == nil
}

func (d *decoder) token() jsontext.Token {
	token, err := d.ReadToken()
	d.err = cmp.Or(d.err, err)
	return token
}

func (d *decoder) raw() jsontext.Value {
	value, err := d.ReadValue()
	d.err = cmp.Or(d.err, err)
	return value
}

func describeType(target any) string {
	switch target.(type) {
	case *string:
		return "a string"
	case *bool:
		return "true or false"
	case *[]string:
		return "a list of strings"
	case *Decision:
		return `a string or a {"decision", "rationale"} object`
	case *[]Decision:
		return `a list of strings or of {"decision", "rationale"} objects`
	case *[]Note:
		return `a list of {"title", "text"} objects`
	case *[]Retirement:
		return `a list of {"item", "why"} objects`
	case *Evidence:
		return "an object with branch, head, files, written and commands"
	}
	return "an object"
}

// syntaxError says what is wrong with data. It wraps the SyntaxError of encoding/json, which callers may look for.
func syntaxError(data []byte) error {
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
		return errors.New("invalid JSON")
	}
	at := max(0, min(int(syntax.Offset), len(data))-1)
	line := 1 + bytes.Count(data[:at], []byte("\n"))
	if bytes.HasPrefix(data[at:], []byte("NaN")) || bytes.HasPrefix(data[at:], []byte("Infinity")) {
		return fmt.Errorf("invalid JSON on line %d: NaN and Infinity are not JSON numbers; write null or a string", line)
	}
	return fmt.Errorf("invalid JSON on line %d: %w", line, syntax)
}

// validBytes is validUTF8 for bytes. It copies only if it must.
func validBytes(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return []byte(validUTF8(string(data)))
}
