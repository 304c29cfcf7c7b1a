package landing

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// scratchReason marks the worktrees that Baton makes for a moment.
const scratchReason = "baton land: scratch"

// A worktree is the attributes that git lists for one, by name.
type worktree map[string]string

func (r repository) worktrees(ctx context.Context) (all []worktree, err error) {
	lines, err := r.list(ctx, "worktree", "list", "--porcelain", "-z")
	if exitedWith(err, 129) {
		return nil, errOldGit
	}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, " ")
		if name == "worktree" {
			all = append(all, worktree{})
		}
		all[len(all)-1][name] = value
	}
	return all, err
}

// checkoutOf returns the folder in which a branch is checked out, or "".
func (r repository) checkoutOf(ctx context.Context, branch string) (string, error) {
	all, err := r.worktrees(ctx)
	for _, w := range all {
		if _, gone := w["prunable"]; !gone && w["branch"] == ref(branch) {
			return w["worktree"], nil
		}
	}
	return "", err
}

// beingRebased reports whether a rebase has stopped half way through a branch. It would undo a move of that branch.
func (r repository) beingRebased(branch string) bool {
	linked, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	gitDirs := []string{r.commonDir}
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.commonDir, "worktrees", entry.Name()))
	}
	return slices.ContainsFunc(gitDirs, func(dir string) bool {
		merging, _ := os.ReadFile(filepath.Join(dir, "rebase-merge", "head-name"))
		applying, _ := os.ReadFile(filepath.Join(dir, "rebase-apply", "head-name"))
		return strings.TrimSpace(string(merging)+string(applying)) == ref(branch)
	})
}

// inScratch checks a commit out in a folder outside the repository, for as long as use takes. The caller has the lock.
func (r repository) inScratch(ctx context.Context, commit string, use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "baton-land-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	defer r.removeScratch(context.WithoutCancel(ctx))
	if _, err := r.run(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", "--lock", "--reason", scratchReason, dir, commit); err != nil {
		return err
	}
	// All of it, also if the user's own checkout is sparse.
	if _, err := (git{dir: dir}).run(ctx, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit); err != nil {
		return err
	}
	return use(dir)
}

// removeScratch also removes what a landing that was killed has left. What it cannot remove, the next one tries again.
func (r repository) removeScratch(ctx context.Context) {
	all, _ := r.worktrees(ctx)
	for _, w := range all {
		if w["locked"] == scratchReason {
			_, _ = r.run(ctx, "worktree", "remove", "--force", "--force", w["worktree"])
		}
	}
}
