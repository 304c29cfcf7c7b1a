package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/tools/internal/jail"
)

// unentered folders are entered only when the call's path names them.
var unentered = []string{".git", ".hg", ".svn", "node_modules", ".venv", "__pycache__"}

// A walk visits what lies below one folder. It does not follow links: what they may lead to is visited by its own name.
type walk struct {
	jail  *jail.Jail
	start string
	glob  string
	depth int // zero means no limit

	ignored, unreadable int
}

func newWalk(j *jail.Jail, start, glob string, depth int) (*walk, error) {
	switch {
	case depth < 0:
		return nil, argumentError{errors.New("depth must not be negative")}
	case !doublestar.ValidatePattern(glob):
		return nil, argumentError{fmt.Errorf("glob %q is malformed", glob)}
	}
	return &walk{jail: j, start: start, glob: strings.TrimPrefix(glob, "./"), depth: depth}, nil
}

// run calls visit for each entry that matches the glob and that git does not ignore, until it returns false.
func (w *walk) run(ctx context.Context, visit func(name string, entry fs.DirEntry) bool) error {
	var below func(dir string, entries []fs.DirEntry, filter gitrepo.Filter, level int) bool
	below = func(dir string, entries []fs.DirEntry, filter gitrepo.Filter, level int) bool {
		for _, e := range entries {
			name := path.Join(dir, e.Name())
			if filter.Ignores(name, e.IsDir()) {
				w.ignored++
				continue
			}
			if ctx.Err() != nil || w.matches(name) && !visit(name, e) {
				return false
			}
			if !e.IsDir() || level == w.depth || slices.Contains(unentered, e.Name()) {
				continue
			}
			inner, err := w.jail.List(name)
			if err != nil {
				w.unreadable++
			}
			ignoreFile := gitrepo.ReadIgnoreFile(filepath.Join(w.jail.Dir, name))
			if !below(name, inner, filter.Enter(name, ignoreFile), level+1) {
				return false
			}
		}
		return true
	}
	entries, err := w.jail.List(w.start)
	if err != nil {
		return err
	}
	below(w.start, entries, gitrepo.FilterAt(w.jail.Dir, w.start), 1)
	return ctx.Err()
}

// matches takes a glob without a slash for a name, and any other for a path from the start or from the workspace.
func (w *walk) matches(name string) bool {
	if !strings.Contains(w.glob, "/") {
		return w.glob == "" || doublestar.MatchUnvalidated(w.glob, path.Base(name))
	}
	return doublestar.MatchUnvalidated(w.glob, name) || doublestar.MatchUnvalidated(w.glob, strings.TrimPrefix(name, w.start+"/"))
}

// report returns the lines found, or none, and says what was passed over.
func (w *walk) report(lines []string, none string, stopped bool) string {
	if len(lines) == 0 {
		lines = []string{none}
	}
	if stopped {
		lines = append(lines, fmt.Sprintf("[stopped at %d matches; narrow the call]", maxMatches))
	}
	if w.unreadable > 0 {
		lines = append(lines, fmt.Sprintf("[%d unreadable or too large to search]", w.unreadable))
	}
	if w.ignored > 0 {
		lines = append(lines, fmt.Sprintf("[%d left out that git ignores; give one as path to see it]", w.ignored))
	}
	return strings.Join(lines, "\n")
}
