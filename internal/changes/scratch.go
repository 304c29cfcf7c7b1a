package changes

import (
	"bytes"
	"context"
	"io"
	"sync"

	"example.com/baton/internal/filetree"
)

// scratch reads from the first of several runs that has a blob, and keeps new ones in memory: a reader writes nothing to the bus.
type scratch struct {
	stores []filetree.Blobs
	added  sync.Map // hash -> []byte
}

func newScratch(stores []filetree.Blobs) *scratch { return &scratch{stores: stores} }

func (s *scratch) Put(_ context.Context, hash string, r io.Reader) error {
	data, err := io.ReadAll(r)
	if err == nil {
		s.added.Store(hash, data)
	}
	return err
}

func (s *scratch) Get(ctx context.Context, hash string) (r io.ReadCloser, err error) {
	if data, ok := s.added.Load(hash); ok {
		return io.NopCloser(bytes.NewReader(data.([]byte))), nil
	}
	for _, store := range s.stores {
		if r, err = store.Get(ctx, hash); err == nil {
			break
		}
	}
	return r, err
}
