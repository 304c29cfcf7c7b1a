package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/filetree"
)

// Runs share packs, and a prune removes a pack that no run holds. The two cannot cross:
//
//   - A run first notes that it holds a pack. Then it writes the pack, or touches its index.
//   - A prune lists all objects in the order of their writing. It deletes an index only if
//     nobody has touched that since, and the parts afterwards.
//
// So either the prune sees the note or the touch, or the run finds the index gone.

const (
	// catalog names the object whose metadata has a sample of each recent pack. It is only a hint.
	catalog     = PacksFolder + "/catalog"
	catalogSize = 500
	sampleSize  = 8  // of the lowest hashes, and again of the largest blobs
	sampleWidth = 10 // of a hash's digits

	// Fewer blobs than this, if they are small too, are not worth a pack.
	fewestPacked = 32
)

// Pack stores many blobs at once. It takes what it can from the packs of other runs, and makes a pack of the rest.
func (b *Blobs) Pack(ctx context.Context, blobs []filetree.Blob) error {
	defer b.forgetPacks()
	blobs, err := b.reuse(ctx, slices.Clone(blobs))
	if err != nil {
		return err
	}
	var size int64
	for _, blob := range blobs {
		size += blob.Size
	}
	if len(blobs) < fewestPacked && size < partSize {
		return filetree.PutEach(ctx, b, blobs)
	}
	id := fmt.Sprintf("%012x%s", time.Now().UnixMilli(), rand.Text()[:12]) // in order of age
	if err := b.hold(ctx, id); err != nil {
		return err
	}
	if err := b.objects.writePack(ctx, id, blobs); err != nil {
		return err
	}
	return b.offer(ctx, id, sampleOf(blobs))
}

// HasPacks reports whether a reader must know of packs to find all of the run's blobs.
func (b *Blobs) HasPacks(ctx context.Context) (bool, error) {
	held, err := b.objects.metadata(ctx, b.run+heldPacks)
	return len(held) > 0, err
}

// SharePacks makes the run hold the packs of another too.
func (b *Blobs) SharePacks(ctx context.Context, other *Blobs) error {
	defer b.forgetPacks()
	held, err := b.objects.metadata(ctx, other.run+heldPacks)
	for id := range held {
		if _, err := b.join(ctx, id); err != nil {
			return err
		}
	}
	return err
}

// reuse joins the packs of which a good share is wanted, and returns the blobs that they lack.
func (b *Blobs) reuse(ctx context.Context, wanted []filetree.Blob) ([]filetree.Blob, error) {
	offered, err := b.objects.metadata(ctx, catalog)
	if err != nil {
		return nil, err
	}
	sampled := prefixesOf(wanted)
	for _, id := range slices.Sorted(maps.Keys(offered)) {
		if !slices.ContainsFunc(strings.Fields(offered[id]), func(prefix string) bool { return sampled[prefix] }) {
			continue
		}
		p, err := b.objects.readPack(ctx, id)
		if err != nil {
			return nil, err
		}
		has := maps.Collect(p.locations())
		if !worthHolding(has, wanted) {
			continue
		}
		if joined, err := b.join(ctx, id); err != nil {
			return nil, err
		} else if joined {
			wanted = slices.DeleteFunc(wanted, func(blob filetree.Blob) bool { return has[blob.Hash].part != "" })
			sampled = prefixesOf(wanted)
		}
	}
	return wanted, nil
}

// worthHolding asks for a quarter of a pack's bytes, so that a few files do not keep a large one in the store.
func worthHolding(has map[string]location, wanted []filetree.Blob) bool {
	var all, used int64
	for _, at := range has {
		all += at.size
	}
	for _, blob := range wanted {
		used += has[blob.Hash].size
	}
	return used > 0 && 4*used >= all
}

func prefixesOf(blobs []filetree.Blob) map[string]bool {
	prefixes := make(map[string]bool, len(blobs))
	for _, blob := range blobs {
		prefixes[blob.Hash[:sampleWidth]] = true
	}
	return prefixes
}

func sampleOf(blobs []filetree.Blob) string {
	lowest := slices.SortedFunc(slices.Values(blobs), func(a, b filetree.Blob) int { return cmp.Compare(a.Hash, b.Hash) })
	largest := slices.SortedFunc(slices.Values(blobs), func(a, b filetree.Blob) int { return cmp.Compare(b.Size, a.Size) })
	n := min(sampleSize, len(blobs))
	return strings.Join(slices.Sorted(maps.Keys(prefixesOf(slices.Concat(lowest[:n], largest[:n])))), " ")
}

// offer tells later runs of a pack. A full catalog loses one of middle age: most runs build on the oldest and the newest.
func (b *Blobs) offer(ctx context.Context, id, sample string) error {
	return b.objects.revise(ctx, catalog, func(offered map[string]string) {
		if ids := slices.Sorted(maps.Keys(offered)); len(ids) >= catalogSize {
			delete(offered, ids[catalogSize/2])
		}
		offered[id] = sample
	})
}

func (b *Blobs) hold(ctx context.Context, id string) error {
	return b.objects.revise(ctx, b.run+heldPacks, func(held map[string]string) { held[id] = "" })
}

// join makes the run hold a pack that exists already, and reports whether it still does.
func (b *Blobs) join(ctx context.Context, id string) (bool, error) {
	if err := b.hold(ctx, id); err != nil {
		return false, err
	}
	for {
		index, last, err := b.objects.info(ctx, indexName(id))
		if index == nil {
			return false, err
		}
		index.Description = rand.Text()
		if err := b.objects.describe(ctx, index, last); !errors.Is(err, ErrConflict) {
			return err == nil, err
		}
	}
}

// UnheldPacks takes a listing of objects from which those of runs that go have been left out.
// It returns the objects of each pack that no run holds.
func UnheldPacks(listed []*jetstream.ObjectInfo) map[string][]*jetstream.ObjectInfo {
	packs := map[string][]*jetstream.ObjectInfo{}
	for _, o := range listed {
		if path := strings.Split(o.Name, "/"); len(path) == 3 && path[0] == PacksFolder {
			packs[path[1]] = append(packs[path[1]], o)
		}
	}
	for _, o := range listed {
		if strings.HasSuffix(o.Name, heldPacks) {
			maps.DeleteFunc(packs, func(id string, _ []*jetstream.ObjectInfo) bool { _, held := o.Metadata[id]; return held })
		}
	}
	return packs
}

// RetirePack makes sure that no run will join a pack, after which its objects may be removed.
// It reports false if a run has joined since those were listed.
func (j *Journal) RetirePack(ctx context.Context, id string, listed []*jetstream.ObjectInfo) (bool, error) {
	index, last, err := j.objects.info(ctx, indexName(id))
	if err != nil {
		return false, err
	}
	if index != nil {
		if !slices.ContainsFunc(listed, func(o *jetstream.ObjectInfo) bool { return o.Name == index.Name && o.Description == index.Description }) {
			return false, nil
		}
		index.Metadata = map[string]string{retired: "true"}
		if err := j.objects.describe(ctx, index, last); errors.Is(err, ErrConflict) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, j.objects.withdraw(ctx, id)
}

// withdraw takes a pack out of the catalog, which goes with its last one.
func (o *objects) withdraw(ctx context.Context, id string) error {
	var empty bool
	err := o.revise(ctx, catalog, func(offered map[string]string) {
		delete(offered, id)
		empty = len(offered) == 0
	})
	if err != nil || !empty {
		return err
	}
	return o.bus.Retry(ctx, func(ctx context.Context) error { return o.bus.Stream(objectStream).Purge(ctx, metaSubject(catalog)) })
}
