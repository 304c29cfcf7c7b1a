package filetree

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"time"
)

// A File is what git would keep of a path: content, or the target of a link. The zero File does not exist.
type File struct {
	Mode   fs.FileMode
	Size   int64
	Hash   string
	Target string
}

// FileOf returns the File that holds data.
func FileOf(data []byte, mode fs.FileMode) File {
	return File{Mode: plainMode(mode), Size: int64(len(data)), Hash: hashOf(data)}
}

// plainMode keeps only the executable bit.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

// Exists reports whether there is a file or a link.
func (f File) Exists() bool { return f != File{} }

func (e entry) file() File {
	if e.Kind == kindFile {
		return File{Mode: plainMode(e.Mode), Size: e.Size, Hash: e.Hash}
	}
	return File{Target: string(e.Target)}
}

func (f File) entry() entry {
	e := entry{Mode: f.Mode, Size: f.Size, Hash: f.Hash, Target: escaped(f.Target)}
	switch {
	case f.Target != "":
		e.Kind = kindLink
	case f.Exists():
		e.Kind = kindFile
	}
	return e
}

// Check reports why a tree could not hold f at a path.
func (f File) Check(name string) error {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		e := emptyDir
		if i == len(parts)-1 && f.Exists() {
			e = f.entry()
		}
		if err := e.check(path.Join(parts[:i]...), part); err != nil {
			return err
		}
	}
	return nil
}

// Text returns what f holds, unless that is binary or too large to compare by lines.
func (f File) Text(ctx context.Context, blobs Blobs) (text string, isText bool, err error) {
	all, err := texts(ctx, blobs, f.entry())
	return strings.Join(all, ""), all != nil, err
}

// A Change takes one path from one version to another.
type Change struct {
	Path          string
	Before, After File
}

// Compare returns the changes from one tree to another, in order of path.
func Compare(ctx context.Context, blobs Blobs, from, to string) ([]Change, error) {
	s := newStore(blobs)
	before, err := s.load(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := s.load(ctx, to)
	if err != nil {
		return nil, err
	}
	var list []Change
	for _, name := range changes(before, after) {
		if c := (Change{name, before[name].file(), after[name].file()}); c.Before != c.After {
			list = append(list, c)
		}
	}
	return list, nil
}

// MergeFile joins two versions of base, as [Merge] would. It reports whether they could be joined.
func MergeFile(ctx context.Context, blobs Blobs, base, ours, theirs File) (File, bool, error) {
	if picked, ok := pick(base, ours, theirs); ok {
		return picked, true, nil
	}
	m := merger{blobs: blobs}
	joined, ok, err := m.join(ctx, base.entry(), ours.entry(), theirs.entry(), false)
	return joined.file(), ok, err
}

// Write puts files into dir, by their paths, and passes over those that do not exist.
func Write(ctx context.Context, blobs Blobs, dir string, files map[string]File) error {
	entries := listing{}
	for name, f := range files {
		if err := f.Check(name); err != nil {
			return pathError("write", name, err)
		}
		if f.Exists() {
			entries[name] = f.entry()
		}
	}
	p, err := preparePlace(dir, nil, entries)
	if err != nil {
		return err
	}
	defer p.root.Close()
	return p.write(ctx, blobs, entries)
}

// ChangeTime returns when a file or its attributes last changed. Unlike its time of modification, no program can set that.
func ChangeTime(info fs.FileInfo) time.Time { return changeTime(info) }
