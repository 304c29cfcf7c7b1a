package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sync/singleflight"
)

// An objectCache spares a reader of many blobs from fetching the part that holds them each time.
type objectCache interface {
	open(ctx context.Context, name string) (io.ReadCloser, error)
	section(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error)
}

// memoryCache has the parts that were used last.
type memoryCache struct {
	objects *objects

	mu    sync.Mutex
	parts []cachedPart // the latest last
}

type cachedPart struct {
	name string
	data []byte
}

func (c *memoryCache) open(ctx context.Context, name string) (io.ReadCloser, error) {
	return c.objects.get(ctx, name)
}

func (c *memoryCache) section(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	const most = 64
	c.mu.Lock()
	defer c.mu.Unlock()
	part := cachedPart{name: name}
	if i := slices.IndexFunc(c.parts, func(p cachedPart) bool { return p.name == name }); i >= 0 {
		part = c.parts[i]
		c.parts = slices.Delete(c.parts, i, i+1)
	} else {
		var err error
		if part.data, err = c.objects.read(ctx, name); err != nil {
			return nil, err
		}
	}
	if len(c.parts) == most {
		c.parts = slices.Delete(c.parts, 0, 1)
	}
	c.parts = append(c.parts, part)
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(part.data), offset, size)), nil
}

// diskCache has a file for each object that was fetched.
type diskCache struct {
	objects  *objects
	dir      string
	fetching singleflight.Group
}

func (c *diskCache) open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := c.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (c *diskCache) section(ctx context.Context, name string, offset, size int64) (io.ReadCloser, error) {
	file, err := c.file(ctx, name)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, offset, size), file}, nil
}

func (c *diskCache) file(ctx context.Context, name string) (*os.File, error) {
	path := filepath.Join(c.dir, hashOf([]byte(name)))
	for {
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // without O_NONBLOCK, Go makes four more system calls
		if !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
		_, err, _ = c.fetching.Do(name, func() (any, error) { return nil, c.fetch(ctx, name, path) })
		if gaveUp := errors.Is(err, context.Canceled) && ctx.Err() == nil; err != nil && !gaveUp { // another reader may have
			return nil, err
		}
	}
}

func (c *diskCache) fetch(ctx context.Context, name, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	r, err := c.objects.get(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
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
