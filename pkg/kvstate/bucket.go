package kvstate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/jsapi"
)

var (
	// ErrNotFound means that a key has no value.
	//
	// Deprecated: Only Baton's runtime needs this.
	ErrNotFound = errors.New("key not found")
	// ErrConflict means that a key is no longer at the revision given.
	//
	// Deprecated: Only Baton's runtime needs this.
	ErrConflict = errors.New("the key has changed since it was read")
)

// writeHeader names one write, so that its author can recognise it later.
const writeHeader = "Baton-Write"

// Bucket is a key-value bucket whose reads never miss an acknowledged write.
// A key is made of letters, digits and -/_= in parts joined by dots. In a
// filter, * stands for one part and a final > for all the rest.
//
// Deprecated: Only Baton's runtime needs this.
type Bucket struct {
	js   jetstream.JetStream
	name string
}

// Get returns the value of key and its revision, or [ErrNotFound].
//
// Deprecated: Only Baton's runtime needs this.
func (b Bucket) Get(ctx context.Context, key string) (value []byte, revision uint64, err error) {
	m, err := b.last(ctx, key)
	if err != nil {
		return nil, 0, err
	}
	if !m.hasValue() {
		return nil, 0, ErrNotFound
	}
	return m.data, m.revision, nil
}

// Swap writes value if key is at revision, and returns the new revision.
// Revision 0 creates the key. Otherwise it returns [ErrConflict].
//
// If the acknowledgement is lost, Swap finds out whether its write is there.
// It cannot tell a write that was refused from one that was stored and already
// replaced by another writer: both are a conflict, so read again and decide.
//
// Deprecated: Only Baton's runtime needs this.
func (b Bucket) Swap(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	id := rand.Text()
	for expected := revision; ; {
		stored, err := b.publish(ctx, key, value, nats.Header{
			writeHeader:                         {id},
			jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(expected, 10)},
		})
		if jsapi.Code(err) != jsapi.WrongLastSequence {
			return stored, err
		}
		m, err := b.last(ctx, key)
		switch {
		case err != nil:
			return 0, err
		case m.header.Get(writeHeader) == id:
			return m.revision, nil
		case revision == 0 && !m.hasValue() && m.revision != expected:
			expected = m.revision // only the marker of a deletion is in the way
		default:
			return 0, ErrConflict
		}
	}
}

// Put writes value, whatever key held before.
//
// Deprecated: Only Baton's runtime needs this.
func (b Bucket) Put(ctx context.Context, key string, value []byte) error {
	_, err := b.publish(ctx, key, value, nil)
	return err
}

// Remove deletes a key, or all that match a filter. It leaves no marker, so
// watchers are not told.
//
// Deprecated: Only Baton's runtime needs this.
func (b Bucket) Remove(ctx context.Context, keyOrWildcard string) error {
	if err := checkFilter(keyOrWildcard); err != nil {
		return err
	}
	return b.purge(ctx, keyOrWildcard)
}

// All returns the values of the keys that match filter; "" matches all.
//
// Deprecated: Only Baton's runtime needs this.
func (b Bucket) All(ctx context.Context, filter string) (map[string][]byte, error) {
	if filter == "" {
		filter = ">"
	}
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	err := b.scan(ctx, filter, func(m message) {
		if m.hasValue() {
			values[m.key] = m.data
		} else {
			delete(values, m.key)
		}
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// maxKeyLength keeps subjects far from the length at which a server hangs up.
const maxKeyLength = 1024

var (
	validKey    = regexp.MustCompile(`^[-/=\w]+(\.[-/=\w]+)*$`)
	validFilter = regexp.MustCompile(`^(([-/=\w]+|\*)\.)*([-/=\w]+|\*|>)$`)
)

func checkKey(key string) error       { return checkAgainst(validKey, key) }
func checkFilter(filter string) error { return checkAgainst(validFilter, filter) }

func checkAgainst(valid *regexp.Regexp, key string) error {
	if len(key) > maxKeyLength || !valid.MatchString(key) {
		return fmt.Errorf("%w %.80q: use up to %d letters, digits and -/_=, in parts joined by dots", jetstream.ErrInvalidKey, key, maxKeyLength)
	}
	return nil
}
