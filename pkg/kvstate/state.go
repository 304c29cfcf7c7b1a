package kvstate

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// Entry is one key of a run's shared state. The run's log decides each change
// and its revision; the bucket is a mirror for readers.
type Entry struct {
	Key      string          `json:"key"` // any text
	Value    json.RawMessage `json:"value"`
	Revision uint64          `json:"revision"`
}

// PutState mirrors e unless that revision or a newer one is there, so changes
// may arrive twice and in any order.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) PutState(ctx context.Context, run string, e Entry) (changed bool, err error) {
	bucket, key := s.Bucket(StateBucket), keyPart(run)+"."+keyPart(e.Key)
	err = contend(ctx, func() error {
		current, from, err := load[Entry](ctx, bucket, key)
		if err != nil || from.hasValue() && current.Revision >= e.Revision {
			return err
		}
		err = save(ctx, bucket, key, e, from.revision)
		changed = err == nil
		return err
	})
	return changed, err
}

// State returns a run's entries, sorted by key.
func (s *Store) State(ctx context.Context, run string) ([]Entry, error) {
	entries, err := loadAll[Entry](ctx, s.Bucket(StateBucket), keyPart(run)+".*")
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, err
}

// DropState removes a run's entries.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) DropState(ctx context.Context, run string) error {
	return s.Bucket(StateBucket).Remove(ctx, keyPart(run)+".*")
}
