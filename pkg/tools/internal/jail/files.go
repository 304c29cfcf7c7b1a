package jail

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// The methods in this file take names that Resolve returned.

// Stat describes a file or folder.
func (j *Jail) Stat(name string) (fs.FileInfo, error) {
	info, err := j.root.Stat(name)
	return info, plain(name, err)
}

// Open opens a regular file for reading. A pipe or a device could block for ever.
func (j *Jail) Open(name string) (*os.File, error) {
	info, err := j.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	f, err := j.root.Open(name)
	return f, plain(name, err)
}

// List returns the entries of a folder that are not hidden, sorted by name.
func (j *Jail) List(name string) ([]fs.DirEntry, error) {
	if info, err := j.Stat(name); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", name)
	}
	entries, err := fs.ReadDir(j.root.FS(), name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		if !e.IsDir() {
			return false
		}
		info, err := e.Info()
		return err != nil || j.hides(path.Join(name, e.Name()), info)
	}), plain(name, err)
}

// Replace gives a file new content in one step, and keeps its permissions.
func (j *Jail) Replace(name string, data []byte) error {
	temp := path.Join(path.Dir(name), ".baton-"+rand.Text()+".tmp")
	f, err := j.create(temp, os.O_EXCL)
	if err != nil {
		return plain(name, err)
	}
	if old, statErr := j.root.Stat(name); statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err = errors.Join(err, finish(f, data)); err == nil {
		err = j.root.Rename(temp, name)
	}
	if err != nil {
		_ = j.root.Remove(temp)
	}
	return plain(name, err)
}

// Append adds data in one write, so that concurrent appends do not mix.
func (j *Jail) Append(name string, data []byte) error {
	f, err := j.create(name, os.O_APPEND)
	if err != nil {
		return plain(name, err)
	}
	return plain(name, finish(f, data))
}

// create opens a file for writing and makes its folders. It tries again if
// one goes missing, since the sandbox sweeps away empty ones that it made.
func (j *Jail) create(name string, flag int) (f *os.File, err error) {
	for range 3 {
		if err = j.root.MkdirAll(path.Dir(name), 0o777); err == nil {
			f, err = j.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return f, err
}

// finish writes data through to the disk: the log will say that it is there.
func finish(f *os.File, data []byte) error {
	_, err := f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}
