package gitrepo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// IgnoreFile is the name of a directory's ignore rules.
const IgnoreFile = ".gitignore"

// A Filter tells what git ignores in one directory of a folder, which need not be in a repository.
// Its methods take paths in slash form within that folder.
type Filter struct {
	prefix    string          // the folder's path in its repository: empty, or ending in a slash
	tracked   map[string]bool // what Track was given, and the directories that hold it
	indexed   func() []string // what git tracks, in order. The index is read only once a rule matches.
	rules     rules
	inIgnored bool // the directory is ignored, and was entered for what is tracked there
	showAll   bool
}

// FilterAbove returns the filter of the repository around a folder, from which to enter ".".
// A folder that the repository ignores, such as one in the data directory, inherits nothing.
func FilterAbove(folder string) Filter {
	r, ok := Find(folder)
	if !ok {
		return Filter{}
	}
	f := Filter{rules: rules{}.with("", readWhole(filepath.Join(r.commonDir, "info", "exclude")))}
	if r.Dir != r.Root {
		for name := range strings.SplitSeq(r.Inner(), "/") {
			f.rules = f.rules.with(f.prefix, ReadIgnoreFile(filepath.Join(r.Root, f.prefix)))
			if f.rules.ignores(f.prefix+name, true) {
				return Filter{}
			}
			f.prefix += name + "/"
		}
	}
	f.indexed = sync.OnceValue(r.tracked)
	return f
}

// FilterAt returns the filter for the directory dir of a folder.
// If dir is itself ignored, nothing in it is: whoever names it wants to see it.
func FilterAt(folder, dir string) Filter {
	var f Filter
	if dir == "." {
		f = FilterAbove(folder)
	} else {
		f = FilterAt(folder, path.Dir(dir))
	}
	f = f.Enter(dir, ReadIgnoreFile(filepath.Join(folder, dir)))
	f.showAll = f.showAll || f.inIgnored
	return f
}

// Track exempts a path from the rules, as adding it to git would. Call it before Enter.
func (f *Filter) Track(name string) {
	if f.tracked == nil {
		f.tracked = map[string]bool{}
	}
	for ; name != "." && !f.tracked[name]; name = path.Dir(name) {
		f.tracked[name] = true
	}
}

// Enter returns the filter for a directory within this one's, given the content of its ignore file.
func (f Filter) Enter(dir string, ignoreFile []byte) Filter {
	base := f.prefix
	if dir != "." {
		f.inIgnored = f.inIgnored || f.rules.ignores(f.prefix+dir, true)
		base += dir + "/"
	}
	f.rules = f.rules.with(base, ignoreFile)
	return f
}

// Ignores reports whether git ignores an entry of the filter's directory.
func (f Filter) Ignores(name string, isDir bool) bool {
	if f.showAll || f.tracked[name] {
		return false
	}
	return (f.inIgnored || f.rules.ignores(f.prefix+name, isDir)) && !f.inIndex(f.prefix+name)
}

// inIndex reports whether git tracks a path, or something below it.
func (f Filter) inIndex(name string) bool {
	if f.indexed == nil {
		return false
	}
	paths := f.indexed()
	_, found := slices.BinarySearch(paths, name)
	below, _ := slices.BinarySearch(paths, name+"/")
	return found || below < len(paths) && strings.HasPrefix(paths[below], name+"/")
}

// ReadIgnoreFile returns the content of a directory's ignore file, if any. Like git, it follows no link.
func ReadIgnoreFile(dir string) []byte {
	name := filepath.Join(dir, IgnoreFile)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return readWhole(name)
}
