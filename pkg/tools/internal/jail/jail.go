// Package jail confines file access to one folder.
//
// [Jail.Resolve] turns an untrusted path into the real one, with every
// symbolic link followed, so that rules about paths see the file that will be
// touched. Access then goes through an [os.Root], so a link that is swapped in
// between still cannot lead outside.
package jail

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const maxLinks = 40

// A Jail is an open workspace.
type Jail struct {
	// Dir is the real, absolute path of the workspace.
	Dir string

	root   *os.Root
	given  string        // Dir as the caller spelled it
	hidden []fs.FileInfo // compared by identity, since names may ignore case
	unmade []string      // hidden folders that do not exist yet
}

// Open opens dir. The hidden folders within it are out of reach.
func Open(dir string, hidden []string) (*Jail, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	j := &Jail{given: given, Dir: Real(given)}
	if j.root, err = os.OpenRoot(j.Dir); err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	for _, h := range hidden {
		if info, err := os.Stat(h); err == nil {
			j.hidden = append(j.hidden, info)
		} else {
			j.unmade = append(j.unmade, h)
		}
	}
	return j, nil
}

// Close releases the workspace.
func (j *Jail) Close() { _ = j.root.Close() }

// Real returns p as an absolute path, with the links in its existing part followed.
func Real(p string) string {
	if abs, err := filepath.Abs(p); err == nil {
		p = abs
	}
	if resolved, err := filepath.EvalSymlinks(p); err == nil {
		return resolved
	}
	if parent := filepath.Dir(p); parent != p {
		return filepath.Join(Real(parent), filepath.Base(p))
	}
	return p
}

// Within returns p relative to dir in slash form, if p is dir or lies below it.
func Within(dir, p string) (string, bool) {
	rel, err := filepath.Rel(dir, p)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Resolve returns the clean, relative, slash-separated and link-free form of
// name, which need not exist. An absolute name must lie in the workspace.
func (j *Jail) Resolve(name string) (string, error) {
	outside := fmt.Errorf("%s is outside the workspace", name)
	done, todo, ok := j.split(".", name)
	for links := 0; ok && len(todo) > 0; {
		next := path.Join(done, todo[0])
		if todo = todo[1:]; !filepath.IsLocal(next) {
			return "", outside
		}
		info, err := j.root.Lstat(next)
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", plain(name, err)
		case j.hides(next, info):
			return "", fmt.Errorf("%s is in Baton's data directory, which tools may not use", name)
		case err != nil || info.Mode()&fs.ModeSymlink == 0:
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s: too many symbolic links", name)
		}
		target, err := j.root.Readlink(next)
		if err != nil {
			return "", plain(name, err)
		}
		var first []string
		done, first, ok = j.split(done, target)
		todo = append(first, todo...)
	}
	if !ok {
		return "", outside
	}
	return done, nil
}

// split returns the folder where name starts, seen from the folder from, and its elements.
func (j *Jail) split(from, name string) (start string, elements []string, ok bool) {
	if !filepath.IsAbs(name) {
		name = filepath.ToSlash(name)
		return from, strings.Split(name, "/"), !path.IsAbs(name)
	}
	rel, ok := Within(j.Dir, name)
	if !ok {
		rel, ok = Within(j.given, name)
	}
	return ".", strings.Split(rel, "/"), ok
}

func (j *Jail) hides(name string, info fs.FileInfo) bool {
	if name == "." {
		return false
	}
	if info == nil {
		return slices.ContainsFunc(j.unmade, func(h string) bool {
			rel, ok := Within(j.Dir, Real(h))
			return ok && strings.EqualFold(rel, name)
		})
	}
	return slices.ContainsFunc(j.hidden, func(h fs.FileInfo) bool { return os.SameFile(h, info) })
}

// plain words an error with the caller's name for the file, and no system call's.
func plain(name string, err error) error {
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
