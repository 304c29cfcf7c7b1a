package journal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"
)

// recentParts has the parts of packs that were read last, since blobs are mostly read in the order in which they lie.
type recentParts struct {
	mu    sync.Mutex
	parts []recentPart // the latest last
}

type recentPart struct {
	name string
	data []byte
}

// get returns nil if the part is not there.
func (r *recentParts) get(name string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.parts, func(p recentPart) bool { return p.name == name })
	if i < 0 {
		return nil
	}
	part := r.parts[i]
	r.parts = append(slices.Delete(r.parts, i, i+1), part)
	return part.data
}

func (r *recentParts) add(name string, data []byte) {
	const most = 24
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.parts) == most {
		r.parts = slices.Delete(r.parts, 0, 1)
	}
	r.parts = append(r.parts, recentPart{name, data})
}

// readPart returns a part that has several blobs, and so is small.
func (b *Blobs) readPart(ctx context.Context, name string) ([]byte, error) {
	if data := b.objects.recent.get(name); data != nil {
		return data, nil
	}
	return once(ctx, &b.reading, name, func() ([]byte, error) {
		r, err := b.open(ctx, name)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		data, err := io.ReadAll(r)
		if err == nil {
			b.objects.recent.add(name, data)
		}
		return data, err
	})
}

// open reads an object, by way of a file if the blobs are kept in a directory.
func (b *Blobs) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if b.dir == "" {
		return b.objects.get(ctx, name)
	}
	path := filepath.Join(b.dir, hashOf([]byte(name)))
	if _, err := once(ctx, &b.fetching, name, func() ([]byte, error) { return nil, b.fetch(ctx, name, path) }); err != nil {
		return nil, err
	}
	return os.Open(path)
}

func (b *Blobs) fetch(ctx context.Context, name, path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r, err := b.objects.get(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("object %s: %w", name, err)
	}
	return os.Rename(file.Name(), path)
}

// once lets callers with the same key share one call of do. If the caller who made it gives up, another makes it again.
func once(ctx context.Context, calls *singleflight.Group, key string, do func() ([]byte, error)) ([]byte, error) {
	for {
		data, err, shared := calls.Do(key, func() (any, error) { return do() })
		if !shared || !errors.Is(err, context.Canceled) || ctx.Err() != nil {
			return data.([]byte), err
		}
	}
}
