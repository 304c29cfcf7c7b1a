package gitrepo

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A Repository is a git work tree, as seen from a folder in it.
type Repository struct {
	Root string // the top of the work tree
	Dir  string // the folder, at or below Root

	gitDir    string // has this work tree's HEAD and index
	commonDir string // has what all work trees share: refs, settings and info/exclude
}

// Find returns the nearest repository at or above dir.
func Find(dir string) (Repository, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Repository{}, false
	}
	for root := dir; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if info, err := os.Stat(gitDir); err == nil {
			if info.IsDir() {
				return Repository{Root: root, Dir: dir, gitDir: gitDir, commonDir: gitDir}, true
			}
			if target, ok := strings.CutPrefix(readSmall(gitDir), "gitdir: "); ok { // a linked worktree or a submodule
				gitDir = relativeTo(root, target)
				commonDir := relativeTo(gitDir, readSmall(filepath.Join(gitDir, "commondir")))
				return Repository{Root: root, Dir: dir, gitDir: gitDir, commonDir: commonDir}, true
			}
		}
		if filepath.Dir(root) == root {
			return Repository{}, false
		}
	}
}

// Of returns the repository that a workspace is part of. It is [Find], except in a run's own folder.
// That is no part of a repository around it, from which a .gitignore of just "*" sets it apart. And
// what [Template.Install] puts in it differs from worker to worker, so nothing may be recorded of that.
func Of(dir string) (Repository, bool) {
	r, ok := Find(dir)
	if ok && r.isInstalled() {
		return Repository{}, false
	}
	for at := r.Dir; at != r.Root; at = filepath.Dir(at) {
		if readSmall(filepath.Join(at, IgnoreFile)) == "*" {
			return Repository{}, false
		}
	}
	return r, ok
}

// Inner returns the path of Dir within Root, in slash form: "." at the top.
func (r Repository) Inner() string {
	inner, _ := filepath.Rel(r.Root, r.Dir) // one is below the other
	return filepath.ToSlash(inner)
}

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readSmall returns the start of a file without the space around it, or "".
func readSmall(name string) string {
	file, ok := openRegular(name)
	if !ok {
		return ""
	}
	defer file.Close()
	var data [1024]byte
	n, _ := file.Read(data[:])
	return strings.TrimSpace(string(data[:n]))
}

// readWhole returns nothing for a file that it cannot read. Git, too, goes on without it.
func readWhole(name string) []byte {
	if !isRegular(name) {
		return nil
	}
	data, _ := os.ReadFile(name)
	return data
}

func openRegular(name string) (io.ReadCloser, bool) {
	if !isRegular(name) {
		return nil, false
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // without O_NONBLOCK, Go makes four more system calls
	return file, err == nil
}

// isRegular is asked before each open, because opening a named pipe blocks.
func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
