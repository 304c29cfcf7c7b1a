package sandbox

import (
	"path/filepath"

	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/tools/internal/jail"
)

// admitGit mounts what git needs outside the workspace: the git directory of a linked worktree or a
// submodule, which is as writable as a .git in the workspace would be, and the objects that it borrows.
func (m mounts) admitGit(workspace string) {
	needs, granted := gitrepo.Needs(workspace), mounts{}
	for _, p := range needs.Read {
		granted[p] = readOnly
	}
	for _, p := range needs.Write {
		granted[p] = m.at(filepath.Join(workspace, ".git"))
	}
	for p := range granted {
		// What is hidden stays so, and a cache stays writable.
		if _, inside := jail.Within(workspace, p); inside || m.at(p) != readOnly {
			delete(granted, p)
		}
	}
	for p, a := range granted {
		m[p] = a
	}
}
