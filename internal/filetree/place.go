package filetree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A place is an open directory that nothing can be written outside of.
type place struct {
	root    *os.Root
	hidden  []string // relative to root
	replace bool     // whether what is in the way of a path may be removed
	// wrote, if set, hears how each new file looks. It is called from several goroutines at once.
	wrote func(name string, info fs.FileInfo)
}

// Without O_NONBLOCK, Go makes four more system calls for each file, and opening a pipe could wait for ever.
const (
	readOnly  = os.O_RDONLY | syscall.O_NONBLOCK
	createNew = os.O_WRONLY | os.O_CREATE | os.O_EXCL | syscall.O_NONBLOCK
)

func openPlace(dir string, hidden []string) (place, error) {
	dir = resolve(dir)
	root, err := os.OpenRoot(dir)
	p := place{root: root}
	for _, h := range hidden {
		if rel, err := filepath.Rel(dir, resolve(h)); err == nil && h != "" && rel != "." && filepath.IsLocal(rel) {
			p.hidden = append(p.hidden, filepath.ToSlash(rel))
		}
	}
	return p, err
}

// preparePlace opens dir for writing files, if all of them may be written there.
func preparePlace(dir string, hidden []string, files listing) (place, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return place{}, err
	}
	p, err := openPlace(dir, hidden)
	if err != nil {
		return place{}, err
	}
	for name, e := range files {
		covers := e != emptyDir && slices.ContainsFunc(p.hidden, func(h string) bool { return within(h, name) })
		if covers || p.hides(name) {
			err = pathError("write", name, errors.New("the path is reserved for Baton's own data"))
		} else if filepath.Separator == '\\' && (strings.Contains(name, `\`) || !filepath.IsLocal(name)) {
			err = pathError("write", name, errors.New("this system cannot hold such a name"))
		}
		if err != nil {
			p.root.Close()
			return place{}, err
		}
	}
	return p, nil
}

// resolve makes a path absolute and follows its links, as far as it exists.
func resolve(name string) string {
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolve(parent), filepath.Base(name))
	}
	return name
}

func (p place) hides(name string) bool {
	return slices.ContainsFunc(p.hidden, func(h string) bool { return within(name, h) })
}

// openToCheck opens a file whose content will be checked against a hash, so that it does not matter where a
// link leads. That saves opening each directory on the way, which only a very long path needs.
func (p place) openToCheck(name string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(p.root.Name(), name), readOnly, 0)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return p.root.OpenFile(name, readOnly, 0)
	}
	return file, err
}

// within ignores letter case, as some file systems do.
func within(name, dir string) bool {
	return len(name) >= len(dir) && strings.EqualFold(name[:len(dir)], dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// update brings the changed paths to what want has there.
func (p place) update(ctx context.Context, blobs Blobs, changed []string, want listing) error {
	writes, needed := listing{}, want.parents()
	for _, name := range changed {
		if e := want[name]; e != absent {
			writes[name] = e
			continue
		}
		info, err := p.root.Lstat(name)
		if err == nil && !info.IsDir() {
			err, name = p.root.Remove(name), path.Dir(name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Directories go with their last file. One that still holds ignored files stays.
		for name != "." && !needed[name] && want[name] == absent && p.root.Remove(name) == nil {
			name = path.Dir(name)
		}
	}
	return p.write(ctx, blobs, writes)
}

// write makes the directories, then the files, then the links, so that nothing
// is written through a link even where names ignore case.
func (p place) write(ctx context.Context, blobs Blobs, entries listing) error {
	dirs, files, links := entries.parents(), map[string]listing{}, listing{}
	for name, e := range entries {
		switch e.Kind {
		case kindDir:
			dirs[name] = true
		case kindFile:
			dir := path.Dir(name)
			if files[dir] == nil {
				files[dir] = listing{}
			}
			files[dir][name] = e
		case kindLink:
			links[name] = e
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		if err := p.makeDir(dir); err != nil {
			return pathError("make directory", dir, err)
		}
	}
	if err := each(ctx, files, func(ctx context.Context, dir string, files listing) error { return p.fill(ctx, blobs, dir, files) }); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		if err := p.checkParents(name); err != nil {
			return pathError("write", name, err)
		}
		if _, err := p.put(ctx, blobs, name, links[name]); err != nil {
			return pathError("write", name, err)
		}
	}
	return nil
}

// fill writes the files of one directory, which it opens only once.
func (p place) fill(ctx context.Context, blobs Blobs, dir string, files listing) error {
	root, err := p.root.OpenRoot(dir)
	if err != nil {
		return pathError("write in", dir, err)
	}
	defer root.Close()
	here := place{root: root, replace: p.replace}
	return each(ctx, files, func(ctx context.Context, name string, e entry) error {
		info, err := here.put(ctx, blobs, path.Base(name), e)
		if info != nil && p.wrote != nil {
			p.wrote(name, info)
		}
		return pathError("write", name, err)
	})
}

// checkParents makes sure that a link lands at the depth that it was checked for.
func (p place) checkParents(link string) error {
	for dir := path.Dir(link); dir != "."; dir = path.Dir(dir) {
		if info, err := p.root.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%q is not a directory", dir)
		}
	}
	return nil
}

func (p place) makeDir(dir string) error {
	if info, err := p.root.Lstat(dir); err == nil {
		if info.IsDir() {
			return nil
		}
		if !p.replace {
			return errors.New("a file or link is in the way")
		}
		if err := p.root.Remove(dir); err != nil {
			return err
		}
	}
	return p.root.Mkdir(dir, 0o777)
}

// put writes under another name first, so a path holds the old or the new and never a part.
// Only a checkout, which mends what an earlier one left, writes a new file in place. It learns how that looks.
func (p place) put(ctx context.Context, blobs Blobs, name string, e entry) (fs.FileInfo, error) {
	if p.replace && e.Kind == kindFile {
		if info, err := p.create(ctx, blobs, name, e); !errors.Is(err, fs.ErrExist) {
			return info, err
		}
	}
	temp := path.Join(path.Dir(name), ".baton-"+rand.Text())
	_, err := p.create(ctx, blobs, temp, e)
	if info, statErr := p.root.Lstat(name); err == nil && statErr == nil && info.IsDir() {
		if err = errors.New("a directory is in the way"); p.replace {
			err = p.root.RemoveAll(name)
		}
	}
	if err == nil {
		err = p.root.Rename(temp, name)
	}
	if err != nil {
		_ = p.root.Remove(temp) // the first error is the one to tell
	}
	return nil, err
}

// create makes a file or link that is not there yet, whole or not at all.
func (p place) create(ctx context.Context, blobs Blobs, name string, e entry) (fs.FileInfo, error) {
	if e.Kind == kindLink {
		return nil, p.root.Symlink(filepath.FromSlash(string(e.Target)), name)
	}
	file, err := p.root.OpenFile(name, createNew, 0o600)
	if err != nil {
		return nil, err
	}
	err = errors.Join(copyContent(ctx, file, blobs, e), file.Chmod(e.Mode))
	info, statErr := file.Stat()
	if err = errors.Join(err, statErr, file.Close()); err != nil {
		_ = p.root.Remove(name)
		return nil, err
	}
	return info, nil
}

func pathError(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %q: %w", verb, name, err)
}
