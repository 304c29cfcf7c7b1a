// Package saved keeps handoffs under names, for callers that are not part of a run.
//
// Each name of each workspace is one key, and each change is a compare-and-set of
// it. A state too large for a message is first stored as an object, which the key
// then names. A replaced object stays for a while, since somebody may be reading it.
package saved

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/kvstate"
)

// ErrNotFound means that nothing is saved under a name.
var ErrNotFound = errors.New("no saved handoff")

const (
	// folder holds the large states in the object store. No run's id has a dot, so no run's objects are here.
	folder      = "baton.saved"
	inlineLimit = 256 << 10
	titleLength = 120
)

// Entry is a saved handoff.
type Entry struct {
	Workspace string        `json:"workspace"`
	Name      string        `json:"name"`
	Title     string        `json:"title"`
	By        string        `json:"by"`
	Updated   time.Time     `json:"updated"`
	State     handoff.State `json:"state,omitzero"`

	// Uncommitted is what differed from the Git head, so that a later change to any file can be told.
	Uncommitted map[string]string `json:"uncommitted,omitzero"`
	// Sessions are those whose transcripts went into the state, the latest last.
	Sessions []Session `json:"sessions,omitempty"`
	// Open means that the person asked for more after the work was last reported on, or that a turn was cut off.
	Open bool `json:"open,omitempty"`
}

// Session says how much of a transcript is saved. Saving a step twice would bring back what was retired since.
type Session struct {
	ID    string `json:"id"`
	Steps int    `json:"steps"`
	Ahead bool   `json:"ahead,omitempty"` // the last of them came from a hook, and was not in the transcript yet
}

// record is the value of a key.
type record struct {
	Format int `json:"format"`
	Entry
	Object   string     `json:"object,omitempty"` // holds the state, if the record does not
	Replaced []replaced `json:"replaced,omitempty"`
}

type replaced struct {
	Object string    `json:"object"`
	At     time.Time `json:"at"`
}

// Store is the saved handoffs of a bus. Its methods wait while the bus is away.
type Store struct {
	bus     *bus.Bus
	journal *journal.Journal
	bucket  kvstate.Bucket
	linger  time.Duration // how long a replaced object stays
}

// New returns the store of a bus. It does no I/O.
func New(b *bus.Bus, j *journal.Journal) Store {
	return Store{b, j, b.KV.Bucket(bus.SavedBucket), 10 * time.Minute}
}

func keyPart(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func keyOf(workspace, name string) string { return keyPart(workspace) + "." + keyPart(name) }

// Get returns an entry with its state, or [ErrNotFound].
func (s Store) Get(ctx context.Context, workspace, name string) (Entry, error) {
	r, revision, err := s.read(ctx, keyOf(workspace, name))
	if err != nil {
		return Entry{}, err
	}
	if revision == 0 {
		return Entry{}, fmt.Errorf("%w named %q in %s", ErrNotFound, name, workspace)
	}
	r.State, err = s.stateOf(ctx, r)
	return r.Entry, err
}

// List returns the entries of a workspace, or of all for "", without states and the latest first.
func (s Store) List(ctx context.Context, workspace string) ([]Entry, error) {
	filter := ">"
	if workspace != "" {
		filter = keyPart(workspace) + ".*"
	}
	var values map[string][]byte
	err := s.bus.Retry(ctx, func(ctx context.Context) (err error) {
		values, err = s.bucket.All(ctx, filter)
		return err
	})
	var list []Entry
	for _, value := range values {
		r, err := decode(value)
		if err != nil {
			return nil, err
		}
		r.State = handoff.State{}
		list = append(list, r.Entry)
	}
	slices.SortFunc(list, func(a, b Entry) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Name, b.Name)) })
	return list, err
}

// Change stores what change makes of an entry, whose state is empty if there is none or
// fresh is set. If another writer comes in between, it calls change again on the new entry.
// It may do so after its own write too, so applying a change twice must do no harm.
func (s Store) Change(ctx context.Context, workspace, name string, fresh bool, change func(Entry) (Entry, error)) (Entry, error) {
	key := keyOf(workspace, name)
	for {
		old, revision, err := s.read(ctx, key)
		e := old.Entry
		e.Workspace, e.Name, e.State = workspace, name, handoff.State{}
		if err == nil && !fresh {
			e.State, err = s.stateOf(ctx, old)
		}
		if err == nil {
			e, err = change(e)
		}
		if err != nil {
			return Entry{}, err
		}
		e.Workspace, e.Name = workspace, name
		e.Title, e.By = events.Shorten(e.State.Task, titleLength), events.Shorten(e.State.From, titleLength)
		if err := s.replace(ctx, key, old, revision, e); !errors.Is(err, kvstate.ErrConflict) {
			return e, err
		}
	}
}

func (s Store) replace(ctx context.Context, key string, old record, revision uint64, e Entry) error {
	r := record{Format: events.Format, Entry: e}
	if state := e.State.AppendJSON(nil); len(state) > handoff.MaxSize {
		return journal.ErrTooLarge
	} else if len(state) > inlineLimit {
		// Not named by its content, or removing a replaced object could take a current one.
		r.Object, r.State = rand.Text(), handoff.State{}
		if err := s.journal.Blobs(folder).Put(ctx, r.Object, bytes.NewReader(state)); err != nil {
			return err
		}
	}
	var expired []string
	r.Replaced = slices.Clone(old.Replaced)
	if old.Object != "" {
		r.Replaced = append(r.Replaced, replaced{old.Object, time.Now().UTC()})
	}
	for len(r.Replaced) > 0 && time.Since(r.Replaced[0].At) >= s.linger {
		expired, r.Replaced = append(expired, r.Replaced[0].Object), r.Replaced[1:]
	}
	var value bytes.Buffer
	enc := json.NewEncoder(&value)
	enc.SetEscapeHTML(false) // escapes could make it six times as large
	if err := enc.Encode(r); err != nil {
		return err
	}
	err := s.bus.Retry(ctx, func(ctx context.Context) error {
		_, err := s.bucket.Swap(ctx, key, value.Bytes(), revision)
		if errors.Is(err, kvstate.ErrConflict) {
			return bus.Final(err)
		}
		return err
	})
	switch {
	case err == nil:
		s.remove(ctx, expired...)
	case errors.Is(err, kvstate.ErrConflict) && r.Object != "":
		// When an acknowledgement is lost, the write in the way may be this very one.
		if now, _, err := s.read(ctx, key); err == nil && !now.names(r.Object) {
			s.remove(ctx, r.Object)
		}
	}
	return err
}

func (r record) names(object string) bool {
	return r.Object == object || slices.ContainsFunc(r.Replaced, func(old replaced) bool { return old.Object == object })
}

// remove deletes objects. One that stays only takes up room, so a failure is not reported.
func (s Store) remove(ctx context.Context, objects ...string) {
	for _, object := range objects {
		if store, err := s.journal.Objects(ctx); err == nil {
			brief, cancel := context.WithTimeout(ctx, bus.RequestTimeout)
			_ = store.Delete(brief, folder+"/"+object)
			cancel()
		}
	}
}

// read returns the record at key, or an empty one with revision 0.
func (s Store) read(ctx context.Context, key string) (r record, revision uint64, err error) {
	var value []byte
	err = s.bus.Retry(ctx, func(ctx context.Context) (err error) {
		if value, revision, err = s.bucket.Get(ctx, key); errors.Is(err, kvstate.ErrNotFound) {
			return nil
		}
		return err
	})
	if err == nil && revision != 0 {
		r, err = decode(value)
	}
	return r, revision, err
}

func decode(value []byte) (r record, err error) {
	// The format comes first in a record, so it is read even if the rest cannot be.
	err = json.Unmarshal(value, &r)
	if r.Format > events.Format {
		return r, fmt.Errorf("a saved handoff of format %d was %w", r.Format, events.ErrNewerFormat)
	}
	if err != nil {
		return r, fmt.Errorf("read a saved handoff: %w", err)
	}
	return r, nil
}

func (s Store) stateOf(ctx context.Context, r record) (state handoff.State, err error) {
	if r.Object == "" {
		return r.State, nil
	}
	data, err := s.journal.Fetch(ctx, folder+"/"+r.Object)
	if err == nil {
		err = state.UnmarshalJSON(data)
	}
	if err != nil {
		return state, fmt.Errorf("read the saved handoff %q: %w", r.Name, err)
	}
	return state, nil
}
