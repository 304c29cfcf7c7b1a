package filetree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/gitrepo"
)

// A Folder is a directory that is saved as trees and restored from them. It
// remembers what it has seen, so only changes are hashed and moved.
//
// What a .gitignore names stays behind, unless it is in the tree of the last
// Checkout or Snapshot, or git tracks it. So do .git, the hidden paths, links
// that could lead outside, and whatever is not a file, link or directory.
type Folder struct {
	dir    string
	hidden []string
	now    func() time.Time

	mu      sync.Mutex
	store   *store
	current *node  // the last tree
	tree    string // its name, which is not current's hash if another program wrote the manifests
	// inStep is set if the directory was equal to current when it was last looked at.
	inStep   bool
	stored   map[blobKey]bool // all that is below a stored manifest is stored too
	stranded []string
}

type blobKey struct{ kind, hash string }

// NewFolder does no I/O. Nothing at or below a hidden path is read or written,
// but dir itself may lie below one.
func NewFolder(dir string, blobs Blobs, hidden ...string) *Folder {
	return &Folder{dir: dir, hidden: hidden, now: time.Now, store: newStore(blobs), current: &node{entry: emptyDir}, stored: map[blobKey]bool{}}
}

// Snapshot stores the folder and returns the name of its tree. A caller who knows that
// only some paths have changed since the last Snapshot or Checkout may name them.
func (f *Folder) Snapshot(ctx context.Context, only ...string) (tree string, err error) {
	return f.snapshot(ctx, only, func(ctx context.Context, blobs []Blob) error { return PutEach(ctx, f.store.blobs, blobs) })
}

// SnapshotInto is Snapshot for a store that takes all new blobs at once.
func (f *Folder) SnapshotInto(ctx context.Context, putAll func(context.Context, []Blob) error) (tree string, err error) {
	return f.snapshot(ctx, nil, putAll)
}

func (f *Folder) snapshot(ctx context.Context, only []string, putAll func(context.Context, []Blob) error) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p, err := openPlace(f.dir, f.hidden)
	if err != nil {
		return "", err
	}
	defer p.root.Close()
	s := &scanner{place: p, now: f.now}
	if f.inStep && len(only) > 0 {
		s.lookOnlyAt(only)
	}
	// A file can change between being hashed and being stored.
	for range 3 {
		if err = f.save(ctx, s, putAll); !errors.Is(err, errMismatch) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
		s.only, s.rehash = nil, true
	}
	f.inStep = err == nil
	if err != nil {
		return "", err
	}
	return f.tree, nil
}

func (f *Folder) save(ctx context.Context, s *scanner, putAll func(context.Context, []Blob) error) error {
	found, err := s.scan(ctx, f.current, nil)
	if err != nil {
		return err
	}
	if s.only == nil {
		f.stranded = s.outward
	}
	if found.Hash != f.current.Hash {
		blobs, keys := f.unstored(ctx, s.place, found)
		if err := putAll(ctx, blobs); err != nil {
			return err
		}
		for key := range keys {
			f.stored[key] = true
		}
		f.tree = found.Hash
	}
	f.current = found
	return nil
}

// unstored returns what the store lacks of a tree: the files in order of path, then the manifests, the top one last.
func (f *Folder) unstored(ctx context.Context, p place, top *node) ([]Blob, map[blobKey]bool) {
	var files, manifests []Blob
	keys := map[blobKey]bool{}
	top.walk("", func(name string, n *node) bool {
		key := blobKey{n.Kind, n.Hash}
		if n.Hash == "" || f.stored[key] || keys[key] {
			return false
		}
		keys[key] = true
		if n.Kind == kindDir {
			open := func() io.ReadCloser { return io.NopCloser(bytes.NewReader(n.manifest)) }
			manifests = append(manifests, Blob{Hash: n.Hash, Size: int64(len(n.manifest)), Path: name + "/", Open: open})
			return true
		}
		files = append(files, Blob{Hash: n.Hash, Size: n.Size, Path: name, Open: func() io.ReadCloser {
			return &checked{ctx: ctx, want: n.entry, open: func() (io.ReadCloser, error) { return p.openToCheck(name) }}
		}})
		return false
	})
	slices.Reverse(manifests)
	return append(files, manifests...), keys
}

// Stranded returns the links that the last Snapshot or Checkout passed over, because they could lead outside.
func (f *Folder) Stranded() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(slices.Values(f.stranded))
}

// Checkout makes the folder equal to tree, and creates it if need be. What does not travel stays,
// unless it is in the way. Nothing else may write in the folder meanwhile. After a failure, call it again.
func (f *Folder) Checkout(ctx context.Context, tree string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inStep = tree == f.tree && f.isUntouched(ctx)
	if f.inStep {
		return nil
	}
	want, err := f.store.load(ctx, tree)
	clear(f.store.parsed) // a folder may lie idle for long
	if err != nil {
		return err
	}
	p, err := preparePlace(f.dir, f.hidden, want)
	if err != nil {
		return err
	}
	defer p.root.Close()
	seen, err := f.restore(ctx, p, want)
	if err != nil {
		return err
	}
	current, err := nest(want, seen)
	if err != nil {
		return err
	}
	current.walk("", func(_ string, n *node) bool {
		if n.Kind == kindFile || current.Hash == tree {
			f.stored[blobKey{n.Kind, n.Hash}] = true
		}
		return true
	})
	f.current, f.tree, f.inStep = current, tree, true
	return nil
}

// isUntouched reports whether the folder is still its last tree.
func (f *Folder) isUntouched(ctx context.Context) bool {
	p, err := openPlace(f.dir, f.hidden)
	if err != nil {
		return false
	}
	defer p.root.Close()
	s := scanner{place: p, now: f.now}
	found, err := s.scan(ctx, f.current, nil)
	if err != nil || found.Hash != f.current.Hash {
		return false
	}
	f.current, f.stranded = found, s.outward
	return true
}

// restore writes and removes what differs from want, and returns how the files look then.
func (f *Folder) restore(ctx context.Context, p place, want listing) (seen map[string]sighting, err error) {
	var written sync.Map // path -> fs.FileInfo
	p.replace, p.wrote = true, func(name string, info fs.FileInfo) { written.Store(name, info) }
	s := scanner{place: p, now: f.now}
	// Other ignore rules can uncover files that tree does not have, so look again.
	for range 2 {
		found, err := s.scan(ctx, f.current, want)
		if err != nil {
			return nil, err
		}
		var have listing
		have, seen = found.flat()
		changed := changes(have, want)
		for _, name := range changed {
			delete(seen, name)
		}
		written.Clear()
		if err := p.update(ctx, f.store.blobs, changed, want); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(changed, func(name string) bool { return path.Base(name) == gitrepo.IgnoreFile && have[name] != absent }) {
			break
		}
	}
	now := f.now()
	for name, info := range written.Range {
		seen[name.(string)] = sight(info.(fs.FileInfo), now)
	}
	f.stranded = s.outward
	return seen, nil
}

// Export writes tree into dir, and creates that if need be. It overwrites files
// of the same name, and deletes nothing. A tree that reaches into a hidden path
// is refused.
func Export(ctx context.Context, blobs Blobs, tree, dir string, hidden ...string) error {
	files, err := newStore(blobs).load(ctx, tree)
	if err != nil {
		return err
	}
	p, err := preparePlace(dir, hidden, files)
	if err != nil {
		return err
	}
	defer p.root.Close()
	return p.write(ctx, blobs, files)
}
