package filetree

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	kindFile = "file"
	kindLink = "link"
	kindDir  = "dir"
)

// An entry is what a path holds. The zero entry is a path that does not exist.
type entry struct {
	Kind   string      `json:"kind"`
	Mode   fs.FileMode `json:"mode,omitempty"`
	Size   int64       `json:"size,omitempty"`
	Hash   string      `json:"hash,omitempty"`
	Target escaped     `json:"target,omitempty"`
}

var (
	absent   = entry{}
	emptyDir = entry{Kind: kindDir}
)

// withoutDir treats an empty directory as nothing, as git does.
func (e entry) withoutDir() entry {
	if e == emptyDir {
		return absent
	}
	return e
}

// escaped is percent-encoded in JSON, because file names need not be UTF-8.
type escaped string

func (s escaped) MarshalText() ([]byte, error) { return []byte(url.PathEscape(string(s))), nil }

func (s *escaped) UnmarshalText(text []byte) error {
	plain, err := url.PathUnescape(string(text))
	*s = escaped(plain)
	return err
}

// A listing is a tree laid flat: its files, links and empty directories by
// slash-separated path.
type listing map[string]entry

// parents returns the directories that have something in them.
func (l listing) parents() map[string]bool {
	dirs := map[string]bool{}
	for name := range l {
		for dir := path.Dir(name); dir != "." && !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	return dirs
}

// pathsByHash returns one path for each distinct content.
func (l listing) pathsByHash() map[string]string {
	paths := map[string]string{}
	for name, e := range l {
		if e.Kind == kindFile {
			paths[e.Hash] = name
		}
	}
	return paths
}

// changes returns the paths at which two listings differ, in order.
func changes(from, to listing) []string {
	var names []string
	for name, e := range from {
		if to[name] != e {
			names = append(names, name)
		}
	}
	for name, e := range to {
		if _, known := from[name]; !known && e != absent {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func isHash(s string) bool { return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == "" }

// check reports why e may not stand in a tree under the given directory and name.
func (e entry) check(dir, name string) error {
	switch {
	case name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00"):
		return errors.New("not a file name")
	case isGit(name):
		return errors.New(".git does not travel")
	case len(dir)+len(name) >= maxPath:
		return fmt.Errorf("the path is longer than %d bytes", maxPath)
	}
	switch e.Kind {
	case kindFile:
		if !isHash(e.Hash) || e.Size < 0 || e.Mode != e.Mode.Perm() || e.Target != "" {
			return errors.New("a file needs a SHA-256, a size and plain permission bits")
		}
	case kindLink:
		if e != (entry{Kind: kindLink, Target: e.Target}) || !staysInside(path.Join(dir, name), string(e.Target)) {
			return fmt.Errorf("the link to %q could lead out of the folder", e.Target)
		}
	case kindDir:
		if e != (entry{Kind: kindDir, Hash: e.Hash}) {
			return errors.New("a directory has only a hash")
		}
	default:
		return fmt.Errorf("unknown kind %q", e.Kind)
	}
	return nil
}

// staysInside reports whether a link cannot lead out of the folder, whatever
// the other links are. It may only climb at its start, where the directories
// are real ones: in "a/../b", a might itself be a link.
func staysInside(link, target string) bool {
	if target == "" || len(target) > maxPath || path.IsAbs(target) || strings.ContainsAny(target, "\\\x00") || strings.Index(target, ":") == 1 {
		return false
	}
	depth := strings.Count(link, "/")
	for part := range strings.SplitSeq(target, "/") {
		switch {
		case part == "" || part == ".":
		case part == ".." && depth > 0:
			depth--
		case part == ".." || isGit(part):
			return false
		default:
			depth = 0
		}
	}
	return true
}

// isGit reports whether some file system would take name for .git, where a hook
// or a setting could start a program. macOS overlooks invisible characters;
// Windows has short names and streams, and drops trailing dots and spaces.
func isGit(name string) bool {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	for part := range strings.SplitSeq(visible, `\`) {
		part, _, _ = strings.Cut(part, ":")
		if part = strings.TrimRight(part, ". "); part == ".git" || part == "git~1" {
			return true
		}
	}
	return false
}
