package gitrepo

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const alternates = "objects/info/alternates"

// Access lists real paths outside a workspace. Where one lies within another, the inner one decides.
type Access struct{ Write, Read []string }

// notOfOneWorktree is what a linked worktree has no need to write in its repository's git directory.
var notOfOneWorktree = []string{"config", "config.worktree", "hooks", "info", "HEAD", "index", "worktrees", "modules"}

var workTreeSetting = regexp.MustCompile(`(?im)^\s*worktree\s*=\s*"?(.*?)"?\s*$`)

// Needs returns what git must reach, beyond the workspace itself, to work there.
//
// Whoever works in the workspace can rewrite its .git. So a directory is
// only to be written if it says itself that it belongs to this workspace.
func Needs(workspace string) (a Access) {
	r, ok := Find(workspace)
	if !ok {
		return a
	}
	gitDir, commonDir := realPath(r.gitDir), realPath(r.commonDir)
	switch {
	case r.Dir != r.Root:
		if !r.isInstalled() {
			return a
		}
		a.Write = []string{gitDir} // of a run that was seeded from a subdirectory
	case gitDir != commonDir:
		back := relativeTo(gitDir, readSmall(filepath.Join(gitDir, "gitdir")))
		if filepath.Dir(gitDir) != filepath.Join(commonDir, "worktrees") || realPath(filepath.Dir(back)) != realPath(r.Root) {
			return a
		}
		a.Write = []string{commonDir, gitDir}
		for _, name := range notOfOneWorktree {
			if p := filepath.Join(commonDir, name); realPath(p) == p {
				a.Read = append(a.Read, p)
			}
		}
	default:
		back := workTreeSetting.FindSubmatch(readWhole(filepath.Join(gitDir, "config")))
		if back != nil && realPath(relativeTo(gitDir, string(back[1]))) == realPath(r.Root) {
			a.Write = []string{gitDir} // of a submodule
		}
	}
	a.Read = append(a.Read, borrowed(filepath.Join(commonDir, "objects"))...)
	return a
}

// borrowed returns the object directories that one takes objects from.
func borrowed(objects string) []string {
	const most = 16
	dirs := []string{objects}
	for i := 0; i < len(dirs); i++ {
		for line := range strings.Lines(string(readWhole(filepath.Join(dirs[i], "info", "alternates")))) {
			dir := realPath(relativeTo(dirs[i], strings.TrimSpace(line)))
			holdsObjects := filepath.Base(dir) == "objects" && isRegular(filepath.Join(filepath.Dir(dir), "HEAD"))
			if holdsObjects && len(dirs) <= most && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs[1:]
}

// realPath follows links, where the path exists.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}
