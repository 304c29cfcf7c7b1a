// Package scratch gives a process a folder that does not outlive it for long. The process holds
// a lock in the folder, which the system frees however it ends, and then anyone may remove it.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	prefix   = "baton-work-"
	lockFile = ".lock"
	// ignoreFile keeps git and searches out. It is written once the lock is held, and so says that the lock counts.
	ignoreFile = ".gitignore"
)

// A Dir is a folder of this process.
type Dir struct {
	Path string
	lock *flock.Flock
}

// New makes a folder in parent. Its path is absolute, with links resolved.
func New(parent string) (*Dir, error) {
	parent, err := filepath.Abs(parent)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path, lock: flock.New(filepath.Join(path, lockFile))}
	if d.lock.Lock() != nil { // where nothing can be locked, nobody can take the folder for abandoned either
		_ = os.Remove(d.lock.Path())
	}
	if err := os.WriteFile(filepath.Join(path, ignoreFile), []byte("*\n"), 0o600); err != nil {
		d.Remove()
		return nil, err
	}
	return d, nil
}

// Remove deletes the folder. The marks go last, so that a removal that is cut short is finished by [Reclaim].
func (d *Dir) Remove() {
	entries, _ := os.ReadDir(d.Path)
	for _, entry := range entries {
		if entry.Name() != lockFile && entry.Name() != ignoreFile {
			RemoveTree(filepath.Join(d.Path, entry.Name()))
		}
	}
	_ = d.lock.Close()
	RemoveTree(d.Path)
}

// Reclaim removes the folders in parent whose process is gone.
func Reclaim(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if !isFile(filepath.Join(path, ignoreFile)) || !isFile(filepath.Join(path, lockFile)) {
			continue
		}
		d := Dir{Path: path, lock: flock.New(filepath.Join(path, lockFile), flock.SetFlag(os.O_RDWR))}
		if abandoned, _ := d.lock.TryLock(); abandoned {
			d.Remove()
		}
	}
}

func isFile(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}

// RemoveTree removes a folder as far as it can, read-only folders within it included.
func RemoveTree(dir string) {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
