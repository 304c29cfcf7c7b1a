package filetree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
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

	mu       sync.Mutex
	store    *store
	current  listing // the last tree; all its files are stored
	tree     string  // its name
	seen     map[string]sighting
	stranded []string
}

// NewFolder does no I/O. Nothing at or below a hidden path is read or written,
// but dir itself may lie below one.
func NewFolder(dir string, blobs Blobs, hidden ...string) *Folder {
	return &Folder{dir: dir, hidden: hidden, now: time.Now, store: newStore(blobs)}
}

// Snapshot stores the folder and returns the name of its tree.
func (f *Folder) Snapshot(ctx context.Context) (tree string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p, err := openPlace(f.dir, f.hidden)
	if err != nil {
		return "", err
	}
	defer p.root.Close()
	// A file can change between being hashed and being stored.
	for range 3 {
		if err = f.snapshot(ctx, p); !errors.Is(err, errMismatch) && !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.seen = nil
	}
	if err != nil {
		return "", err
	}
	return f.tree, nil
}

func (f *Folder) snapshot(ctx context.Context, p place) error {
	files, err := f.scan(ctx, p, f.current)
	if err != nil || maps.Equal(files, f.current) {
		return err
	}
	fresh := files.pathsByHash()
	for _, e := range f.current {
		delete(fresh, e.Hash)
	}
	err = each(ctx, fresh, func(ctx context.Context, hash, name string) error {
		r := &checked{ctx: ctx, want: files[name], open: func() (io.ReadCloser, error) { return p.root.Open(name) }}
		defer r.Close()
		return pathError("store", name, f.store.blobs.Put(ctx, hash, r))
	})
	if err != nil {
		return err
	}
	tree, err := f.store.save(ctx, files)
	if err == nil {
		f.current, f.tree = files, tree
	}
	return err
}

// Stranded returns the links that the last Snapshot or Checkout passed over, because they could lead outside.
func (f *Folder) Stranded() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.stranded)
}

// Checkout makes the folder equal to tree, and creates it if need be. What does
// not travel stays, unless it is in the way. After a failure, call it again.
func (f *Folder) Checkout(ctx context.Context, tree string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	want := f.current
	if tree != f.tree {
		var err error
		if want, err = f.store.load(ctx, tree); err != nil {
			return err
		}
	}
	p, err := preparePlace(f.dir, f.hidden, want)
	if err != nil {
		return err
	}
	defer p.root.Close()
	p.replace = true
	tracked := listing{}
	maps.Copy(tracked, f.current)
	maps.Copy(tracked, want)
	// Other ignore rules can uncover files that tree does not have, so look again.
	for range 2 {
		have, err := f.scan(ctx, p, tracked)
		if err != nil {
			return err
		}
		changed := changes(have, want)
		if err := p.update(ctx, f.store.blobs, changed, want); err != nil {
			return err
		}
		if !slices.ContainsFunc(changed, func(name string) bool { return path.Base(name) == gitrepo.IgnoreFile && have[name] != absent }) {
			break
		}
	}
	f.current, f.tree = want, tree
	return nil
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
