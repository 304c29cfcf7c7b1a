package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/baton/pkg/tools/internal/jail"
)

// maxMounts bounds the mounts for one pattern; bubblewrap slows with their square.
const maxMounts = 256

// fileName matches names such as main.go, .env, LICENSE and Makefile.
var fileName = regexp.MustCompile(`\.[A-Za-z]\w*$|^[A-Z_-]+$|^[A-Z]\w*file$`)

// protect adds the mounts for ReadOnly and Except.
func (b Box) protect(m mounts, standIns *ledger) error {
	if err := b.mount(m, b.ReadOnly, readOnly, standIns); err != nil {
		return err
	}
	return b.mount(m, b.Except, writable, standIns)
}

// mount gives access a to what the patterns match, where it has the opposite.
func (b Box) mount(m mounts, patterns []string, a access, standIns *ledger) error {
	// A link is passed over: it may lead anywhere, and rules go by real paths.
	changes := func(name string) (string, bool) {
		p := filepath.Join(b.Workspace, name)
		needed := m.at(p) != hidden && m.at(p) != a && (a == writable || !b.excepted(name))
		return p, needed && filepath.IsLocal(name) && jail.Real(p) == p
	}
	for _, pattern := range patterns {
		pattern, folder := widen(pattern)
		if _, ok := changes(pattern); ok && folder {
			if err := standIns.make(pattern); err != nil {
				return err
			}
		}
		names, err := b.expand(pattern)
		if err != nil {
			return fmt.Errorf("pattern %q: %w", pattern, err)
		}
		names = slices.DeleteFunc(names, func(name string) bool { _, ok := changes(name); return !ok })
		for a == readOnly && len(names) > maxMounts {
			names = coarsen(names)
		}
		for _, name := range names {
			if p, ok := changes(name); ok {
				m[p] = a
			}
		}
	}
	return nil
}

// excepted reports whether an exception covers name or a folder above it.
func (b Box) excepted(name string) bool {
	return slices.ContainsFunc(b.Except, func(pattern string) bool {
		pattern, _ = widen(pattern)
		return pattern == "." || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

func (b Box) expand(pattern string) ([]string, error) {
	if pattern == "." {
		return []string{"."}, nil
	}
	names, err := doublestar.Glob(os.DirFS(b.Workspace), pattern, doublestar.WithNoFollow())
	slices.Sort(names)
	return names, err
}

// widen turns a pattern for all that is in a folder into one for the folder,
// which covers new files too. It reports whether the result names one folder.
// A bare name is taken for one unless it looks like a file's.
func widen(pattern string) (widened string, folder bool) {
	folder = strings.HasSuffix(pattern, "/")
	pattern = path.Clean(pattern)
	if strings.HasSuffix("/"+pattern, "/*") {
		pattern, folder = path.Dir(pattern), true
	}
	for path.Base(pattern) == "**" {
		pattern, folder = path.Dir(pattern), true
	}
	folder = folder || !fileName.MatchString(path.Base(pattern))
	return pattern, folder && !strings.ContainsAny(pattern, `*?[{\`)
}

// coarsen replaces the names in the fullest folders, and of those the deepest,
// with their folder. It errs towards protecting too much.
func coarsen(names []string) []string {
	count := map[string]int{}
	for _, name := range names {
		count[path.Dir(name)]++
	}
	rank := func(dir string) int {
		if dir == "." {
			return 0 // the whole workspace is the last resort
		}
		return count[dir]<<8 + strings.Count(dir, "/")
	}
	best := 0
	for dir := range count {
		best = max(best, rank(dir))
	}
	kept := map[string]bool{}
	for _, name := range names {
		if rank(path.Dir(name)) == best {
			name = path.Dir(name)
		}
		kept[name] = true
	}
	return slices.Sorted(maps.Keys(kept))
}
