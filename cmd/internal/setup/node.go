package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// node is a value in a JSON document that keeps its layout. One that is absent has no Value.
type node struct {
	*hujson.Value
	indent, step string // of its line, and of one level
}

func (n node) child(value *hujson.Value) node { return node{value, n.indent + n.step, n.step} }

func (n node) object() (o *hujson.Object) {
	if n.Value != nil {
		o, _ = n.Value.Value.(*hujson.Object)
	}
	return o
}

func (n node) array() (a *hujson.Array) {
	if n.Value != nil {
		a, _ = n.Value.Value.(*hujson.Array)
	}
	return a
}

func (n node) decoded() (value any) {
	if n.Value != nil {
		standard := n.Clone()
		standard.Standardize()
		_ = json.Unmarshal(standard.Pack(), &value) // it was parsed once
	}
	return value
}

// index finds the last member of a name, which is the one that counts.
func (n node) index(name string) int {
	if o := n.object(); o != nil {
		for i, m := range slices.Backward(o.Members) {
			if key, _ := m.Name.Value.(hujson.Literal); key.String() == name {
				return i
			}
		}
	}
	return -1
}

func (n node) member(name string) node {
	if i := n.index(name); i >= 0 {
		return n.child(&n.object().Members[i].Value)
	}
	return node{}
}

func (n node) elements() (all []node) {
	if a := n.array(); a != nil {
		for i := range a.Elements {
			all = append(all, n.child(&a.Elements[i]))
		}
	}
	return all
}

// ensure returns a member of an object, which gets the initial value if it is new.
func (n node) ensure(name, initial string) node {
	if o := n.object(); n.index(name) < 0 {
		key := hujson.Value{BeforeExtra: n.makeRoom(&o.AfterExtra, len(o.Members)), Value: hujson.String(name)}
		value := parsed(" " + initial)
		if last := len(o.Members) - 1; last >= 0 && o.Members[last].Value.AfterExtra != nil {
			value.AfterExtra = hujson.Extra{} // stands for a trailing comma
		}
		o.Members = append(o.Members, hujson.ObjectMember{Name: key, Value: value})
	}
	return n.member(name)
}

func (n node) push(value string) {
	a := n.array()
	a.Elements = append(a.Elements, parsed(string(n.makeRoom(&a.AfterExtra, len(a.Elements)))+value))
}

var lineComment = regexp.MustCompile(`^[ \t]*(//.*|/\*.*\*/[ \t]*)\n`)

// makeRoom returns the space before a new last item, and puts the bracket after a first one on a line of its own.
func (n node) makeRoom(end *hujson.Extra, items int) hujson.Extra {
	if items == 0 && len(*end) == 0 {
		*end = hujson.Extra("\n" + n.indent)
	}
	// A comment at the end of a line stays on it.
	comment := lineComment.Find(*end)
	*end = (*end)[max(0, len(comment)-1):]
	return hujson.Extra(cmp.Or(string(comment), "\n") + n.indent + n.step)
}

func parsed(text string) hujson.Value {
	value, _ := hujson.Parse([]byte(text)) // Baton's own
	return value
}

func (n node) drop(name string) {
	o, i := n.object(), n.index(name)
	before, comma := o.Members[i].Name.BeforeExtra, o.Members[i].Value.AfterExtra != nil
	o.Members = slices.Delete(o.Members, i, i+1)
	next := &o.AfterExtra
	if i < len(o.Members) {
		next = &o.Members[i].Name.BeforeExtra
	} else if i > 0 {
		endList(&o.Members[i-1].Value, comma)
	}
	closeGap(before, next, len(o.Members))
}

func (n node) dropAt(i int) {
	a := n.array()
	before, comma := a.Elements[i].BeforeExtra, a.Elements[i].AfterExtra != nil
	a.Elements = slices.Delete(a.Elements, i, i+1)
	next := &a.AfterExtra
	if i < len(a.Elements) {
		next = &a.Elements[i].BeforeExtra
	} else if i > 0 {
		endList(&a.Elements[i-1], comma)
	}
	closeGap(before, next, len(a.Elements))
}

// endList makes a value the last, with a trailing comma or without. For hujson, space after it stands for one.
func endList(last *hujson.Value, comma bool) {
	if comma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else if strings.TrimSpace(string(last.AfterExtra)) == "" {
		last.AfterExtra = nil
	}
}

// closeGap keeps a comment that stood before an item which is gone.
func closeGap(before hujson.Extra, next *hujson.Extra, items int) {
	if strings.TrimSpace(string(before)) != "" {
		if bytes.HasPrefix(*next, []byte("\n")) { // or the item's line would stay, blank
			before = bytes.TrimSuffix(bytes.TrimRight(before, " \t"), []byte("\n"))
		}
		*next = slices.Concat(before, *next)
	} else if items == 0 && strings.TrimSpace(string(*next)) == "" {
		*next = nil
	}
}

func (n node) dropIfEmpty(name string) {
	if m := n.member(name); m.Value != nil && slices.Contains([]string{"{}", "[]"}, strings.TrimSpace(m.String())) {
		n.drop(name)
	}
}
