package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/singleflight"
)

// Blobs is one run's content, named by SHA-256. A blob is an object of the run, or lies in a pack that the run holds.
// The value remembers what it has read, so keep it for as long as a job lasts.
type Blobs struct {
	objects *objects
	run     string
	dir     string // where fetched objects are kept, if anywhere

	fetching, reading singleflight.Group

	mu     sync.Mutex
	packed map[string]location // nil until the run's packs have been read
}

// Blobs returns a run's blobs.
func (j *Journal) Blobs(run string) *Blobs {
	return &Blobs{objects: j.objects, run: run}
}

// BlobsKeptIn returns a run's blobs, and keeps all that it fetches in a directory, so that nothing moves twice.
func (j *Journal) BlobsKeptIn(run, dir string) *Blobs {
	return &Blobs{objects: j.objects, run: run, dir: dir}
}

// Put stores content unless it is there.
func (b *Blobs) Put(ctx context.Context, hash string, content io.Reader) error {
	if _, packed, err := b.locate(ctx, hash); packed || err != nil {
		return err
	}
	return b.objects.put(ctx, b.run+"/"+hash, content)
}

// Get opens a blob.
func (b *Blobs) Get(ctx context.Context, hash string) (io.ReadCloser, error) {
	r, err := b.get(ctx, hash)
	if errors.Is(err, jetstream.ErrObjectNotFound) { // the run may have been seeded anew
		b.forgetPacks()
		return b.get(ctx, hash)
	}
	return r, err
}

func (b *Blobs) get(ctx context.Context, hash string) (io.ReadCloser, error) {
	at, packed, err := b.locate(ctx, hash)
	switch {
	case err != nil:
		return nil, err
	case !packed:
		return b.open(ctx, b.run+"/"+hash)
	case at.alone:
		return b.open(ctx, at.part)
	}
	part, err := b.readPart(ctx, at.part)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(part), at.offset, at.size)), nil
}

func (b *Blobs) forgetPacks() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.packed = nil
}

// locate finds a blob in the run's packs.
func (b *Blobs) locate(ctx context.Context, hash string) (location, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.packed == nil {
		packed, err := b.readPacks(ctx)
		if err != nil {
			return location{}, false, err
		}
		b.packed = packed
	}
	at, ok := b.packed[hash]
	return at, ok, nil
}

func (b *Blobs) readPacks(ctx context.Context) (map[string]location, error) {
	held, err := b.objects.metadata(ctx, b.run+heldPacks)
	if err != nil {
		return nil, err
	}
	packed := map[string]location{}
	for _, id := range slices.Sorted(maps.Keys(held)) {
		p, err := b.objects.readPack(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("read the packs of run %s: %w", b.run, err)
		}
		maps.Insert(packed, p.locations())
	}
	return packed, nil
}
