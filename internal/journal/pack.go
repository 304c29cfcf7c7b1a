package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/filetree"
	"example.com/baton/pkg/events"
)

const (
	// PacksFolder starts the names of what runs share. No run can have it as its id.
	PacksFolder = ".packs"
	// heldPacks, after a run's id, names the object whose metadata has a key for each pack that the run holds.
	heldPacks = "/packs"

	packVersion = 1
	partSize    = 1 << 20
)

// A pack is many blobs in a few objects, its parts. This is its index, which is stored last.
type pack struct {
	id      string
	Version int        `json:"version"`
	Parts   []packPart `json:"parts"`
}

// A packPart is its blobs, one after the other.
type packPart struct {
	Blobs []packedBlob `json:"blobs"`
}

type packedBlob struct {
	Hash string `json:"hash"`
	Size int64  `json:"size"`
}

// A location is where a blob lies in a pack.
type location struct {
	part         string // the object
	offset, size int64
	alone        bool // the blob is all of its part, which may be large
}

func indexName(id string) string       { return PacksFolder + "/" + id + "/index" }
func partName(id string, i int) string { return fmt.Sprint(PacksFolder, "/", id, "/", i) }

func (p pack) locations() iter.Seq2[string, location] {
	return func(yield func(string, location) bool) {
		for i, part := range p.Parts {
			at := location{part: partName(p.id, i), alone: len(part.Blobs) == 1}
			for _, blob := range part.Blobs {
				at.offset, at.size = at.offset+at.size, blob.Size
				if !yield(blob.Hash, at) {
					return
				}
			}
		}
	}
}

// readPack returns an empty pack for one that was never finished, or has been pruned.
func (o *objects) readPack(ctx context.Context, id string) (pack, error) {
	p := pack{id: id}
	data, err := o.read(ctx, indexName(id))
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	err = json.Unmarshal(data, &p)
	if p.Version > packVersion {
		return p, fmt.Errorf("pack %s was %w", id, events.ErrNewerFormat)
	}
	return p, err
}

// writePack stores blobs as a new pack, in their order.
func (o *objects) writePack(ctx context.Context, id string, blobs []filetree.Blob) error {
	p := pack{Version: packVersion}
	for i, group := range inParts(blobs) {
		if err := o.writePart(ctx, partName(id, i), group); err != nil {
			return err
		}
		var part packPart
		for _, blob := range group {
			part.Blobs = append(part.Blobs, packedBlob{blob.Hash, blob.Size})
		}
		p.Parts = append(p.Parts, part)
	}
	index, _ := json.Marshal(p)
	return o.put(ctx, indexName(id), bytes.NewReader(index))
}

// inParts groups blobs so that only a blob by itself is larger than partSize.
func inParts(blobs []filetree.Blob) (parts [][]filetree.Blob) {
	var size int64
	for _, blob := range blobs {
		if len(parts) == 0 || size+blob.Size > partSize {
			parts, size = append(parts, nil), 0
		}
		parts[len(parts)-1], size = append(parts[len(parts)-1], blob), size+blob.Size
	}
	return parts
}

func (o *objects) writePart(ctx context.Context, name string, blobs []filetree.Blob) error {
	if len(blobs) == 1 {
		r := blobs[0].Open()
		defer r.Close()
		return storeError(blobs[0], o.put(ctx, name, r))
	}
	content := bytes.NewBuffer(make([]byte, 0, partSize+bytes.MinRead))
	for _, blob := range blobs {
		r := blob.Open()
		_, err := content.ReadFrom(r)
		if err = errors.Join(err, r.Close()); err != nil {
			return storeError(blob, err)
		}
	}
	return o.put(ctx, name, content)
}

func storeError(blob filetree.Blob, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %q: %w", blob.Path, err)
}
