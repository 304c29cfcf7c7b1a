package kvstate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The names of the buckets.
const (
	StateBucket  = "BATON_STATE"
	LeasesBucket = "BATON_LEASES"
	AgentsBucket = "BATON_AGENTS"
	MemoryBucket = "BATON_MEMORY"
	TeamsBucket  = "BATON_TEAMS"
)

// Buckets returns the buckets that a [Store] needs, for the caller to create.
//
// Deprecated: Only Baton's runtime needs this.
func Buckets(replicas int) []jetstream.KeyValueConfig {
	return []jetstream.KeyValueConfig{
		{Bucket: StateBucket, Replicas: replicas, Description: "Shared state of runs"},
		// The TTL only clears away workspaces that nobody uses any more.
		{Bucket: LeasesBucket, Replicas: replicas, Description: "Leases on paths, by workspace", TTL: 2 * maxLeaseTTL},
		{Bucket: AgentsBucket, Replicas: replicas, Description: "Live workers", Storage: jetstream.MemoryStorage, LimitMarkerTTL: time.Second},
		{Bucket: MemoryBucket, Replicas: replicas, Description: "What agents remember across runs"},
		{Bucket: TeamsBucket, Replicas: replicas, Description: "Registered teams"},
	}
}

// Store reads and writes the buckets. It is safe for concurrent use, and holds
// no state of its own, so it outlives a bucket that is deleted and made again.
type Store struct {
	js      jetstream.JetStream
	backlog backlog
}

// New returns a Store on js. It does no I/O.
func New(js jetstream.JetStream) *Store {
	return &Store{js: js}
}

// Bucket returns a handle on the key-value bucket of that name. It does no I/O.
//
// Deprecated: Only Baton's runtime needs this.
func (s *Store) Bucket(name string) Bucket {
	return Bucket{js: s.js, name: name}
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// keyPart turns any text into one part of a key. Plain names stay readable.
func keyPart(text string) string {
	if plainName.MatchString(text) {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return "=" + hex.EncodeToString(sum[:16])
}

// encode is json.Marshal without HTML escapes, which would alter raw values.
func encode(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

// load reads the JSON at key. A missing key gives the zero value.
func load[T any](ctx context.Context, b Bucket, key string) (value T, from message, err error) {
	from, err = b.last(ctx, key)
	if err != nil || !from.hasValue() {
		return value, from, err
	}
	if err := json.Unmarshal(from.data, &value); err != nil {
		return value, from, fmt.Errorf("read %s in %s: %w", key, b.name, err)
	}
	return value, from, nil
}

// loadAll reads the JSON of every key that matches filter, in no order.
func loadAll[T any](ctx context.Context, b Bucket, filter string) ([]T, error) {
	found, err := b.All(ctx, filter)
	if err != nil {
		return nil, err
	}
	values := make([]T, 0, len(found))
	for key, data := range found {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, fmt.Errorf("read %s in %s: %w", key, b.name, err)
		}
		values = append(values, value)
	}
	return values, nil
}

// save writes value as JSON, if key is still at revision.
func save(ctx context.Context, b Bucket, key string, value any, revision uint64) error {
	data, err := encode(value)
	if err != nil {
		return fmt.Errorf("write %s in %s: %w", key, b.name, err)
	}
	_, err = b.Swap(ctx, key, data, revision)
	return err
}
