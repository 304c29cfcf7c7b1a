package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// A folder reads the paths that a handoff names, and nothing outside itself.
// A directory that cannot be opened is a folder with nothing in it.
type folder struct {
	dir  string
	root *os.Root
	err  error
}

func openFolder(dir string) folder {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	root, err := os.OpenRoot(dir)
	return folder{dir, root, err}
}

func (f folder) close() {
	if f.err == nil {
		f.root.Close()
	}
}

// local returns a path in clean, relative slash form, if it lies inside.
func (f folder) local(name string) (string, bool) {
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(f.dir, name)
	}
	clean := filepath.ToSlash(filepath.Clean(name))
	return clean, filepath.IsLocal(name) && clean != "." && !strings.HasPrefix(clean, "~/")
}

func (f folder) stat(name string) (fs.FileInfo, error) {
	if f.err != nil {
		return nil, f.err
	}
	info, err := f.root.Stat(name)
	if errors.Is(err, syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	return info, err
}

// exists also takes a pattern, such as "db/*.sql".
func (f folder) exists(name string) bool {
	_, err := f.stat(name)
	if err == nil || f.err != nil || !strings.Contains(name, "*") {
		return err == nil
	}
	found := errors.New("found")
	return errors.Is(doublestar.GlobWalk(f.root.FS(), name, func(string, fs.DirEntry) error { return found }, doublestar.WithNoFollow()), found)
}

var errNotRegular = errors.New("not a regular file")

func (f folder) open(name string) (*os.File, error) {
	info, err := f.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return f.root.Open(name)
}

// hash returns a file's SHA-256, or "" if it is missing.
func (f folder) hash(name string) (string, error) {
	file, err := f.open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}

var (
	markedSpan = regexp.MustCompile("`([^`]+)`|\\]\\(([^)]+)\\)")
	position   = regexp.MustCompile(`(:\d+([-:]\d+)*|#.*)$`)
	// A slash proves little ("and/or"), and so does a dot ("Item.Kind", "v1.2", "e.g").
	pathShape = regexp.MustCompile(`^[^\s:()<>{}=$|]*(/|[^\s:()<>{}=$|]{2}\.[a-z][a-z0-9]{0,5}|/[^/]\.[a-z][a-z0-9]{0,5})$`)
)

// pathsIn finds the paths in a line of text, such as "`a.go:12` holds the store".
// A word counts if it has the shape of a path, or if it stands out and exists.
func (f folder) pathsIn(text string) []string {
	text = strings.TrimSpace(text)
	if name, ok := f.local(text); ok {
		if _, err := f.stat(name); err == nil {
			return []string{name}
		}
	}
	var paths []string
	add := func(word string, standsOut bool) {
		word = position.ReplaceAllString(word, "")
		if name, ok := f.local(word); ok && (pathShape.MatchString(word) || standsOut && f.exists(name)) {
			paths = append(paths, name)
		}
	}
	for _, span := range markedSpan.FindAllStringSubmatch(text, -1) {
		add(span[1]+span[2], true)
	}
	for i, word := range strings.Fields(markedSpan.ReplaceAllString(text, " ` ")) {
		word = strings.TrimRight(strings.TrimLeft(strings.TrimPrefix(word, "**"), `(["'`), `)]"',;:.!?`)
		word = strings.TrimRight(strings.TrimSuffix(word, "**"), ":")
		// Running text has names like Node.js, so a bare name further on must exist.
		if i == 0 || strings.Contains(word, "/") || strings.Contains(word, ".") && f.exists(position.ReplaceAllString(word, "")) {
			add(word, true)
		}
	}
	return unique(paths)
}

// important returns the paths in a state's important files.
func (f folder) important(items []string) []string {
	var paths []string
	for _, item := range items {
		found := f.pathsIn(item)
		if name, ok := f.local(item); len(found) == 0 && ok && !strings.ContainsAny(item, " \t\n`:") {
			found = []string{name} // one word in this list is a path, whatever its shape
		}
		paths = append(paths, found...)
	}
	return unique(paths)
}
