package workspace

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/gitrepo"
)

// GitRoot returns the top of the git work tree that holds dir.
func GitRoot(dir string) (string, bool) {
	r, ok := gitrepo.Find(dir)
	return r.Root, ok
}

// A history lists commits, newest first.
type history []gitrepo.Commit

func short(id string) string { return id[:min(len(id), 7)] }

func commitLine(c gitrepo.Commit) string { return short(c.ID) + " " + c.Subject }

// touching returns the commits that changed one of the paths, or a file below it.
func (h history) touching(paths ...string) history {
	return slices.DeleteFunc(slices.Clone(h), func(c gitrepo.Commit) bool { return !anyWithin(c.Files, paths...) })
}

func anyWithin(files []string, paths ...string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		return slices.ContainsFunc(paths, func(p string) bool { return file == p || strings.HasPrefix(file, p+"/") })
	})
}

// files returns what the commits changed, the latest first.
func (h history) files() []string {
	var files []string
	for _, c := range h {
		files = append(files, c.Files...)
	}
	return unique(files)
}

func (h history) lines() []string {
	var lines []string
	for _, c := range h {
		lines = append(lines, commitLine(c))
	}
	return lines
}

// count says how many commits there are, as far as they were read.
func (h history) count() string {
	if len(h) == gitrepo.MaxLog {
		return fmt.Sprintf("%d or more commits", gitrepo.MaxLog)
	}
	return plural(len(h), "commit")
}
