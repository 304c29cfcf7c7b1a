package handoff

import (
	"errors"
	"strconv"
)

// unknownKeys holds the members of a nested JSON object that no field took, as
// `,"key":value` pairs. It is a string so that its struct stays comparable.
type unknownKeys string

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

func decodeState(data []byte) (State, Form, error) {
	var s State
	form := FormHandoffKit
	unknown, err := decodeObject(data, "a state", func(key string) any {
		field := s.field(key)
		if field != nil && !isKitKey(key) {
			form = FormJSON
		}
		return field
	}, false)
	s.Extra = Object{}.merged(unknown)
	if err == nil && form == FormHandoffKit {
		s = s.unpackKit()
	}
	return s, form, err
}

// UnmarshalJSON reads an object or a plain string.
func (d *Decision) UnmarshalJSON(data []byte) error { return decodeOne(data, "decision", d) }

// decodeObject reads a whole JSON object into the fields that field points to,
// and returns the members that it has no place for. With keepEmpty, an empty
// list stays distinct from an absent one.
func decodeObject(data []byte, what string, field func(key string) any, keepEmpty bool) ([]member, error) {
	d := decoder{scan(data), keepEmpty}
	if !d.take('{') {
		d.raw()
		if err := d.finish(); err != nil {
			return nil, err
		}
		return nil, errors.New(what + " must be a JSON object")
	}
	var unknown []member
	var faults ValidationError
	for n := 0; d.more(n, '}'); n++ {
		key := d.key()
		if target := field(key); target == nil {
			unknown = append(unknown, member{key, d.raw()})
		} else if !d.value(target) {
			faults.add(key, "must be "+describeType(target))
		}
	}
	if err := d.finish(); err != nil {
		return nil, err
	}
	return unknown, faults.orNil()
}

func decodeOne(data []byte, name string, target any) error {
	d := decoder{scanner: scan(data)}
	ok := string(data) == "null" || d.value(target)
	if err := d.finish(); err != nil && string(data) != "null" {
		return err
	}
	if !ok {
		return errors.New(name + " must be " + describeType(target))
	}
	return nil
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

// decoder reads typed values. Each method consumes one value, and reports
// whether it had the right type, so that every fault can be named in one pass.
type decoder struct {
	scanner
	keepEmpty bool
}

func (d *decoder) value(target any) bool {
	switch v := target.(type) {
	case *string:
		return d.text(v)
	case *bool:
		raw := d.raw()
		*v = raw == "true"
		return *v || raw == "false" || raw == "null"
	case *[]string:
		return decodeList(d, v, (*decoder).text)
	case *Decision:
		*v = Decision{}
		return d.decision(v)
	case *[]Decision:
		return decodeList(d, v, (*decoder).decision)
	case *[]Note:
		return decodeList(d, v, (*decoder).note)
	case *[]Retirement:
		return decodeList(d, v, (*decoder).retirement)
	case *Evidence:
		return d.evidence(v)
	case *Object:
		var members []member
		ok := d.object(func(key string) bool {
			members = append(members, member{key, d.raw()})
			return true
		})
		*v = Object{}.merged(members)
		return ok
	}
	panic("handoff: a field of a type that cannot be decoded")
}

func (d *decoder) text(v *string) bool {
	if d.peek() != '"' {
		*v = ""
		return d.raw() == "null"
	}
	*v = d.string()
	return true
}

func decodeList[T any](d *decoder, list *[]T, item func(*decoder, *T) bool) bool {
	*list = nil
	if !d.take('[') {
		return d.raw() == "null"
	}
	ok := true
	for n := 0; d.more(n, ']'); n++ {
		if n == 0 {
			*list = make([]T, 0, 4)
		}
		var zero T
		*list = append(*list, zero)
		null := d.peek() == 'n'
		ok = item(d, &(*list)[n]) && !null && ok
	}
	if *list == nil && d.keepEmpty {
		*list = []T{}
	}
	*list = (*list)[:len(*list):len(*list)] // a caller's append must not write into a shared array
	return ok
}

func (d *decoder) object(member func(key string) bool) bool {
	if !d.take('{') {
		return d.raw() == "null"
	}
	ok := true
	for n := 0; d.more(n, '}'); n++ {
		ok = member(d.key()) && ok
	}
	return ok
}

// record is object for a struct: member reports whether it knew the key.
func (d *decoder) record(unknown *unknownKeys, member func(key string) (ok, known bool)) bool {
	var rest []byte
	ok := d.object(func(key string) bool {
		ok, known := member(key)
		if !known {
			rest = append(appendKey(append(rest, ','), key), d.raw()...)
		}
		return ok || !known
	})
	*unknown = unknownKeys(rest)
	return ok
}

// texts reads a record of strings, or a plain string as the first of them.
func (d *decoder) texts(unknown *unknownKeys, keys []string, fields ...*string) bool {
	if d.peek() == '"' {
		return d.text(fields[0])
	}
	return d.record(unknown, func(key string) (ok, known bool) {
		for i := range keys {
			if keys[i] == key {
				return d.text(fields[i]), true
			}
		}
		return false, false
	})
}

func (d *decoder) decision(v *Decision) bool {
	return d.texts(&v.unknown, []string{"decision", "rationale", "by"}, &v.Decision, &v.Rationale, &v.By)
}

func (d *decoder) note(v *Note) bool {
	return d.texts(&v.unknown, []string{"text", "title"}, &v.Text, &v.Title)
}

func (d *decoder) retirement(v *Retirement) bool {
	return d.texts(&v.unknown, []string{"item", "why", "by"}, &v.Item, &v.Why, &v.By)
}

func (d *decoder) command(v *Command) bool {
	return d.record(&v.unknown, func(key string) (ok, known bool) {
		switch key {
		case "command":
			return d.text(&v.Command), true
		case "cwd":
			return d.text(&v.Cwd), true
		case "exit_code":
			raw := d.raw()
			code, err := strconv.Atoi(raw)
			v.ExitCode = code
			return err == nil || raw == "null", true
		}
		return false, false
	})
}

func (d *decoder) evidence(v *Evidence) bool {
	*v = Evidence{}
	return d.record(&v.unknown, func(key string) (ok, known bool) {
		switch key {
		case "branch":
			return d.text(&v.Branch), true
		case "head":
			return d.text(&v.Head), true
		case "written":
			return decodeList(d, &v.Written, (*decoder).text), true
		case "commands":
			return decodeList(d, &v.Commands, (*decoder).command), true
		case "files":
			return d.object(func(path string) bool {
				if v.Files == nil {
					v.Files = map[string]string{}
				}
				var hash string
				ok := d.text(&hash)
				v.Files[path] = hash
				return ok
			}), true
		}
		return false, false
	})
}
