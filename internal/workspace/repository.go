package workspace

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// GitRoot returns the top of the git work tree that holds dir.
func GitRoot(dir string) (string, bool) {
	r, ok := findRepository(dir)
	return r.root, ok
}

// A repository is read straight from its files, since every handoff asks for
// its head and a subprocess would cost more than the handoff.
type repository struct {
	dir    string // the workspace, at or below root
	root   string
	gitDir string
	common string // the gitDir of the main work tree, which has the refs
}

// repositoryOf finds the repository that dir is part of. A run's own folder is
// not part of the one that happens to hold the data directory.
func repositoryOf(dir string) (repository, bool) {
	r, ok := findRepository(dir)
	for at := r.dir; at != r.root; at = filepath.Dir(at) {
		if readSmall(filepath.Join(at, ".gitignore")) == "*" {
			return repository{}, false
		}
	}
	return r, ok
}

func findRepository(dir string) (repository, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return repository{}, false
	}
	for root := dir; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if info, err := os.Stat(gitDir); err == nil {
			if info.IsDir() {
				return repository{dir, root, gitDir, gitDir}, true
			}
			if target, ok := strings.CutPrefix(readSmall(gitDir), "gitdir: "); ok { // a worktree or a submodule
				gitDir = relativeTo(root, target)
				return repository{dir, root, gitDir, relativeTo(gitDir, readSmall(filepath.Join(gitDir, "commondir")))}, true
			}
		}
		if filepath.Dir(root) == root {
			return repository{}, false
		}
	}
}

var commitPattern = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// head returns the branch, unless detached, and the commit, if there is one yet.
func (r repository) head() (branch, commit string) {
	if r.gitDir == "" {
		return "", ""
	}
	value := readSmall(filepath.Join(r.gitDir, "HEAD"))
	for range 5 { // as deep as git follows symbolic refs
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		// ".invalid" marks the reftable format, which only git can read.
		if !symbolic || !strings.HasPrefix(ref, "refs/") || strings.Contains(ref, "..") || ref == "refs/heads/.invalid" {
			break
		}
		branch = strings.TrimPrefix(ref, "refs/heads/")
		if value = readSmall(filepath.Join(r.common, ref)); value == "" {
			value = packedRef(r.common, ref)
		}
	}
	return branch, commitPattern.FindString(value)
}

func packedRef(gitDir, ref string) string {
	file, ok := openRegular(filepath.Join(gitDir, "packed-refs"))
	if !ok {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if commit, name, _ := strings.Cut(lines.Text(), " "); name == ref {
			return commit
		}
	}
	return ""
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

// openRegular looks before it opens, because opening a named pipe blocks.
func openRegular(name string) (*os.File, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // which saves four system calls
	return file, err == nil
}
