package filetree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Blobs stores content under its SHA-256, in hex. It is called from several
// goroutines at once.
type Blobs interface {
	// Put stores what r yields, and skips the read if the hash is present.
	// If r fails, nothing may be stored. Reading r may call Get.
	Put(ctx context.Context, hash string, r io.Reader) error
	Get(ctx context.Context, hash string) (io.ReadCloser, error)
}

// A Blob is content that is yet to be stored.
type Blob struct {
	Hash string
	Size int64
	Path string // one that has this content
	// Open returns a reader that fails unless it yields Size bytes with that Hash.
	Open func() io.ReadCloser
}

// PutEach stores blobs one by one. The last waits for all others: in a tree, it is the top manifest.
func PutEach(ctx context.Context, to Blobs, blobs []Blob) error {
	if len(blobs) == 0 {
		return nil
	}
	put := func(ctx context.Context, b Blob) error {
		r := b.Open()
		defer r.Close()
		return pathError("store", b.Path, to.Put(ctx, b.Hash, r))
	}
	last := len(blobs) - 1
	if err := inParallel(ctx, blobs[:last], put); err != nil {
		return err
	}
	return put(ctx, blobs[last])
}

// transfers is how many blobs move at once, to hide the store's round trips.
const transfers = 8

var errMismatch = errors.New("content does not match its hash")

// Copy puts all that tree needs into another store. It fetches no file that is
// already there.
func Copy(ctx context.Context, from, to Blobs, tree string) error {
	source := newStore(from)
	files, err := source.load(ctx, tree)
	if err != nil {
		return err
	}
	err = each(ctx, files.pathsByHash(), func(ctx context.Context, _, name string) error {
		r := fetch(ctx, from, files[name])
		defer r.Close()
		if err := to.Put(ctx, files[name].Hash, r); err != nil {
			return fmt.Errorf("copy %q: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return putManifests(ctx, to, tree, source.manifests)
}

// each calls fn for the items of a map, several at a time.
func each[V any](ctx context.Context, items map[string]V, fn func(context.Context, string, V) error) error {
	return inParallel(ctx, slices.Sorted(maps.Keys(items)), func(ctx context.Context, key string) error { return fn(ctx, key, items[key]) })
}

// inParallel calls fn for the items in their order, several at a time, until one fails.
func inParallel[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(transfers, len(items)) {
		group.Go(func() error {
			for i := taken.Add(1); i <= int64(len(items)) && running.Err() == nil; i = taken.Add(1) {
				if err := fn(running, items[i-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// checked reads a file's content, and fails at the end if that is not what the
// entry promised. It opens its source on the first read.
type checked struct {
	ctx    context.Context
	want   entry
	open   func() (io.ReadCloser, error)
	source io.ReadCloser
	sum    hash.Hash
	read   int64
}

func fetch(ctx context.Context, blobs Blobs, e entry) io.ReadCloser {
	return &checked{ctx: ctx, want: e, open: func() (io.ReadCloser, error) { return blobs.Get(ctx, e.Hash) }}
}

func (c *checked) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	if c.source == nil {
		source, err := c.open()
		if err != nil {
			return 0, err
		}
		c.source, c.sum = source, sha256.New()
	}
	// Stopping at the promised size also lets a log grow while it is stored.
	if left := c.want.Size - c.read; left > 0 {
		n, err := c.source.Read(p[:min(int64(len(p)), left)])
		c.sum.Write(p[:n])
		c.read += int64(n)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if c.read == c.want.Size {
			return n, nil
		}
	}
	if c.read != c.want.Size || hex.EncodeToString(c.sum.Sum(nil)) != c.want.Hash {
		return 0, errMismatch
	}
	return 0, io.EOF
}

func (c *checked) Close() error {
	if c.source == nil {
		return nil
	}
	return c.source.Close()
}

// content reads what an entry holds: a file's bytes, a link's target, or nothing.
func content(ctx context.Context, blobs Blobs, e entry) io.ReadCloser {
	if e.Kind == kindFile {
		return fetch(ctx, blobs, e)
	}
	return io.NopCloser(strings.NewReader(string(e.Target)))
}

func copyContent(ctx context.Context, w io.Writer, blobs Blobs, e entry) error {
	r := content(ctx, blobs, e)
	defer r.Close()
	_, err := pour(w, r)
	return err
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pour is io.Copy without a new buffer for each file, which would cost more than a small file does.
func pour(w io.Writer, r io.Reader) (int64, error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer[:])
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// digest returns the hash and size of what r yields.
func digest(r io.Reader) (string, int64, error) {
	sum := sha256.New()
	size, err := pour(sum, r)
	return hex.EncodeToString(sum.Sum(nil)), size, err
}
