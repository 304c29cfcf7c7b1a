package team

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/handoff"
)

// A field is a struct field that has a key in the file.
type field struct {
	reflect.StructField
	key      string
	required bool
}

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key != "-" && f.Tag.Get("file") != "-" {
			fields = append(fields, field{f, key, options == ""})
		}
	}
	return fields
}

// decode fills target from a document, and goes on past each fault so that one
// report names them all. The faults that it returns know every value's line.
func decode(root *node, dir string, target any) *faults {
	f := &faults{lines: map[place]int{}, unread: map[place]bool{}, written: map[place]string{}}
	decoder{faults: f, dir: dir}.value("", root, reflect.ValueOf(target).Elem())
	return f
}

type decoder struct {
	*faults
	dir    string // where the files that it names are
	expand bool   // whether ${VAR} is replaced here
}

func (d decoder) refuse(at place, format string, args ...any) {
	d.add(at, format, args...)
	d.unread[at] = true
}

func (d decoder) value(at place, n *node, v reflect.Value) {
	if n.kind == null {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Approval:
		if all, err := parseBool(n.text); err == nil {
			target.All = all
		} else if n.kind == list {
			d.value(at, n, reflect.ValueOf(&target.Tools).Elem())
		} else {
			d.refuse(at, "must be true, false or a list of tools, as in [run_command]")
		}
		return
	case *json.RawMessage:
		*target = d.schema(at, n)
		return
	case *handoff.Object:
		if d.expect(at, n, mapping) {
			*target = n.object()
		}
		return
	case *Provider, *MCPServer, *Receiver:
		d.expand = true
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(at, n, v.Elem())
	case reflect.Struct:
		d.structure(at, n, v)
	case reflect.Map:
		d.named(at, n, v)
	case reflect.Slice:
		d.list(at, n, v)
	default:
		d.scalar(at, n, v)
	}
}

func (d decoder) expect(at place, n *node, kind nodeKind) bool {
	if n.kind != kind {
		names := map[nodeKind]string{scalar: "a single value", list: "a list", mapping: "keys with values"}
		d.refuse(at, "expected %s, found %s", names[kind], names[n.kind])
	}
	return n.kind == kind
}

func (d decoder) structure(at place, n *node, v reflect.Value) {
	if !d.expect(at, n, mapping) {
		return
	}
	fields := fieldsOf(v.Type())
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	given, meant := map[string]child{}, map[string]child{}
	for _, c := range n.children {
		i := slices.IndexFunc(keys, func(key string) bool { return sameWord(key, c.key) })
		if i < 0 {
			d.unknownKey(at, c, keys, meant)
		} else if first, twice := given[keys[i]]; twice {
			d.addOnLine(c.line, at, "%q is given twice, first on line %d", keys[i], first.line)
		} else {
			given[keys[i]] = c
		}
	}
	maps.Copy(meant, given)
	for _, f := range fields {
		c, ok := meant[f.key]
		d.lines[at.key(f.key)] = c.line
		if !ok || c.value.kind == null {
			if f.required {
				d.refuse(at.key(f.key), "is required")
			}
			continue
		}
		inner := d
		// These name variables. Expanding one would put a secret where its name belongs.
		inner.expand = d.expand && f.key != "api_key_env" && f.key != "secret_env" && f.key != "env"
		inner.value(at.key(f.key), c.value, v.FieldByIndex(f.Index))
		switchOffZero(v, v.FieldByIndex(f.Index))
	}
}

// unknownKey also reads a near miss as the key that was meant, so that one
// typing error gives one fault.
func (d decoder) unknownKey(at place, c child, keys []string, meant map[string]child) {
	best, near := nearest(word(c.key), keys)
	if !near {
		d.addOnLine(c.line, at, "unknown key %.80q; the nearest known key is %q", c.key, best)
		return
	}
	d.addOnLine(c.line, at, "unknown key %.80q; did you mean %q?", c.key, best)
	meant[best] = c
	d.unread[at.key(best)] = true
}

// switchOffZero turns a file's "0: no limit" into Go's Unlimited.
func switchOffZero(parent, v reflect.Value) {
	if t := parent.Type(); v.IsZero() && (t == reflect.TypeFor[Limits]() || t == reflect.TypeFor[Triggers]()) {
		v.Set(reflect.ValueOf(Unlimited).Convert(v.Type()))
	}
}

func (d decoder) named(at place, n *node, v reflect.Value) {
	if !d.expect(at, n, mapping) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, c := range n.children {
		d.lines[at.key(lower(c.key))] = c.line
		entry := reflect.New(v.Type().Elem()).Elem()
		d.value(at.key(lower(c.key)), c.value, entry)
		v.SetMapIndex(reflect.ValueOf(c.key), entry)
	}
}

func (d decoder) list(at place, n *node, v reflect.Value) {
	items := n.children
	if n.kind == scalar && v.Type().Elem().Kind() == reflect.String {
		// One word can only be one item. More could be one item or several.
		if strings.ContainsAny(n.text, ", \t\n") {
			d.refuse(at, "expected a list, as in [first, second]")
			return
		}
		items = []child{{line: n.line, value: n}}
	} else if !d.expect(at, n, list) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, c := range items {
		d.lines[at.item(i)] = c.line
		if c.value.kind == null {
			d.refuse(at.item(i), "is empty")
		}
		d.value(at.item(i), c.value, v.Index(i))
	}
}

func (d decoder) scalar(at place, n *node, v reflect.Value) {
	if !d.expect(at, n, scalar) {
		return
	}
	text, err := n.text, error(nil)
	if d.expand {
		d.written[at] = text
		if text, err = expand(text); err != nil {
			d.refuse(at, "%v", err)
			return
		}
	}
	var parsed any = text
	switch trimmed := strings.TrimSpace(text); v.Interface().(type) {
	case bool:
		parsed, err = parseBool(trimmed)
	case int:
		parsed, err = parseInt(trimmed)
	case float64:
		parsed, err = parseNumber(trimmed)
	case time.Duration:
		parsed, err = parseDuration(trimmed)
	}
	if err != nil {
		// The text is quoted as written: expanded, it may be a secret.
		d.refuse(at, "%.80q %v", n.text, err)
		return
	}
	v.Set(reflect.ValueOf(parsed).Convert(v.Type()))
}
