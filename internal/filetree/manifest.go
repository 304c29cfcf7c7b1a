package filetree

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
)

const (
	formatVersion = 1

	maxManifest = 64 << 20
	maxPaths    = 1_000_000
	maxPath     = 4096
)

// A manifest lists one directory, in order of name.
type manifest struct {
	Version int          `json:"version"`
	Entries []namedEntry `json:"entries"`
}

type namedEntry struct {
	Name escaped `json:"name"`
	entry
}

// A store reads and writes trees. It keeps the manifests that it has met, so
// that none of them moves twice.
type store struct {
	blobs     Blobs
	manifests map[string][]byte
	parsed    map[string][]namedEntry
}

func newStore(blobs Blobs) *store {
	return &store{blobs, map[string][]byte{}, map[string][]namedEntry{}}
}

// load reads a whole tree, and refuses it if any part is unsafe.
func (s *store) load(ctx context.Context, tree string) (listing, error) {
	l := loader{store: s, files: listing{}}
	if tree == "" {
		return l.files, nil
	}
	// Counting first refuses a few manifests that multiply into endless paths.
	_, err := l.count(ctx, tree, 0, map[string]int{})
	if err == nil {
		err = l.flatten(tree, "")
	}
	if err != nil {
		return nil, fmt.Errorf("read file tree %.12q: %w", tree, err)
	}
	return l.files, nil
}

type loader struct {
	*store
	files listing
}

// count fetches the manifests below hash and returns how many paths they make.
func (l *loader) count(ctx context.Context, hash string, depth int, counted map[string]int) (int, error) {
	if n, ok := counted[hash]; ok {
		return n, nil
	}
	if 2*depth > maxPath {
		return 0, fmt.Errorf("a path is longer than %d bytes", maxPath)
	}
	entries, err := l.read(ctx, hash)
	if err != nil {
		return 0, err
	}
	total := len(entries)
	for _, e := range entries {
		if e.Kind == kindDir && e.Hash != "" {
			n, err := l.count(ctx, e.Hash, depth+1, counted)
			if err != nil {
				return 0, err
			}
			total += n
		}
		if total > maxPaths {
			return 0, fmt.Errorf("it has more than %d paths", maxPaths)
		}
	}
	l.parsed[hash], counted[hash] = entries, total
	return total, nil
}

func (l *loader) flatten(hash, dir string) error {
	seen := map[escaped]bool{}
	for _, e := range l.parsed[hash] {
		if err := e.check(dir, string(e.Name)); err != nil {
			return fmt.Errorf("%q in %q: %w", e.Name, "./"+dir, err)
		}
		name := path.Join(dir, string(e.Name))
		if seen[e.Name] {
			return fmt.Errorf("%q is listed twice", name)
		}
		seen[e.Name] = true
		switch {
		case e.Kind != kindDir:
			l.files[name] = e.entry
		case len(l.parsed[e.Hash]) == 0:
			l.files[name] = emptyDir
		default:
			if err := l.flatten(e.Hash, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *store) read(ctx context.Context, hash string) ([]namedEntry, error) {
	if !isHash(hash) {
		return nil, fmt.Errorf("%.80q is not a SHA-256", hash)
	}
	if entries, ok := s.parsed[hash]; ok {
		return entries, nil
	}
	data, ok := s.manifests[hash]
	if !ok {
		r, err := s.blobs.Get(ctx, hash)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		switch data, err = io.ReadAll(io.LimitReader(r, maxManifest+1)); {
		case err != nil:
			return nil, err
		case len(data) > maxManifest:
			return nil, fmt.Errorf("a manifest is larger than %d MiB", maxManifest>>20)
		case hashOf(data) != hash:
			return nil, errMismatch
		}
		s.manifests[hash] = data
	}
	var m manifest
	err := json.Unmarshal(data, &m)
	switch {
	case m.Version > formatVersion:
		return nil, fmt.Errorf("it has format %d and this Baton reads format %d: upgrade Baton", m.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("not a manifest: %w", err)
	case m.Version < 1:
		return nil, fmt.Errorf("not a manifest: %.12s has no version", hash)
	}
	return m.Entries, nil
}

// save stores the manifests of a listing whose files are stored already.
func (s *store) save(ctx context.Context, files listing) (string, error) {
	top, err := nest(files, nil)
	if err != nil {
		return "", err
	}
	fresh := map[string][]byte{}
	top.walk("", func(_ string, n *node) bool {
		if n.manifest != nil && s.manifests[n.Hash] == nil {
			fresh[n.Hash] = n.manifest
		}
		return true
	})
	if err := putManifests(ctx, s.blobs, top.Hash, fresh); err != nil {
		return "", err
	}
	maps.Copy(s.manifests, fresh)
	return top.Hash, nil
}

// putManifests stores the top manifest last, so a tree that can be named is whole.
func putManifests(ctx context.Context, blobs Blobs, tree string, manifests map[string][]byte) error {
	put := func(ctx context.Context, hash string, data []byte) error {
		if err := blobs.Put(ctx, hash, bytes.NewReader(data)); err != nil {
			return fmt.Errorf("store a manifest: %w", err)
		}
		return nil
	}
	below := maps.Clone(manifests)
	delete(below, tree)
	if err := each(ctx, below, put); err != nil || manifests[tree] == nil {
		return err
	}
	return put(ctx, tree, manifests[tree])
}
