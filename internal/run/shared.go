package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// Limits of shared state. A value must fit one KV entry.
const (
	maxKey   = 200
	maxValue = 512 << 10
)

var errNotJSON = errors.New("the value is missing or is not JSON")

// Shared is the fold of a run's state branch: its shared state, and the branch ids handed out.
type Shared struct {
	Last uint64

	entries  map[string]kvstate.Entry
	changed  map[string]uint64   // the revision that each call made
	reserved map[string][]string // the branch ids that each call got
	branches int
}

// Apply folds the state branch's next event.
func (s *Shared) Apply(e events.Event) {
	s.Last = e.Seq
	if s.entries == nil {
		s.entries, s.changed, s.reserved = map[string]kvstate.Entry{}, map[string]uint64{}, map[string][]string{}
	}
	switch d := e.Data.(type) {
	case events.StateChanged:
		if next, err := s.after(d); err == nil {
			s.entries[d.Key], s.changed[d.CallID] = next, next.Revision
		}
	case events.BranchesReserved:
		for range d.Count {
			s.branches++
			s.reserved[d.CallID] = append(s.reserved[d.CallID], branchID(s.branches))
		}
	}
}

// branchID returns the id of a run's nth parallel branch.
func branchID(n int) string { return fmt.Sprint("b", n) }

// after returns the entry as it would be after a change.
func (s *Shared) after(c events.StateChanged) (kvstate.Entry, error) {
	old := s.Get(c.Key)
	var value bytes.Buffer
	if json.Compact(&value, c.Value) != nil { // a worker in another language may space it out
		return old, errNotJSON
	}
	next := kvstate.Entry{Key: c.Key, Value: value.Bytes(), Revision: old.Revision + 1}
	if c.Append {
		list := old.Value
		switch {
		case old.Revision == 0 || string(list) == "null" || string(list) == "[]":
			next.Value = slices.Concat([]byte("["), next.Value, []byte("]"))
		case list[0] == '[':
			next.Value = slices.Concat(list[:len(list)-1], []byte(","), next.Value, []byte("]"))
		default:
			return old, fmt.Errorf("%q holds something other than a list", c.Key)
		}
	}
	if len(next.Value) > maxValue {
		return old, fmt.Errorf("a value of shared state may have %d KiB at most", maxValue>>10)
	}
	return next, nil
}

// Check returns why a change cannot be made. With a revision, the key must still be at it.
func (s *Shared) Check(c events.StateChanged, revision *uint64) error {
	if c.Key == "" || len(c.Key) > maxKey {
		return fmt.Errorf("a key needs 1 to %d bytes", maxKey)
	}
	valid := json.Valid(c.Value)
	c, ok := AsRead(c).(events.StateChanged)
	if !ok || !valid {
		return errNotJSON
	}
	if now := s.Get(c.Key); revision != nil && *revision != now.Revision {
		return fmt.Errorf("conflict: %q is at revision %d, not %d; get it again", c.Key, now.Revision, *revision)
	}
	_, err := s.after(c)
	return err
}

// Get returns a key's entry. One that was never set is null, at revision 0.
func (s *Shared) Get(key string) kvstate.Entry {
	if e, ok := s.entries[string([]rune(key))]; ok { // as the log spells it
		return e
	}
	return kvstate.Entry{Key: key, Value: json.RawMessage("null")}
}

// Entries returns all entries, sorted by key.
func (s *Shared) Entries() []kvstate.Entry {
	list := []kvstate.Entry{}
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		list = append(list, s.entries[key])
	}
	return list
}

// Changed returns the revision that a call made, or 0 if it has made none.
func (s *Shared) Changed(callID string) uint64 { return s.changed[callID] }

// Reserved returns the branch ids that a call got.
func (s *Shared) Reserved(callID string) []string { return s.reserved[callID] }

// Branches returns how many branch ids the run has handed out.
func (s *Shared) Branches() int { return s.branches }
