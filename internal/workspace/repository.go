package workspace

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// GitRoot returns the top of the git work tree that holds dir.
func GitRoot(dir string) (string, bool) {
	r, ok := findRepository(dir, func(string) bool { return false })
	return r.root, ok
}

// A repository is read straight from its files, since every handoff asks for
// its head and a subprocess would cost more than the handoff.
type repository struct {
	dir    string // the workspace, at or below root
	root   string
	gitDir string
}

// repositoryOf finds the repository that dir is part of. A run's own folder is
// not part of the one that happens to hold the data directory.
func repositoryOf(dir string) (repository, bool) {
	return findRepository(dir, func(dir string) bool { return readSmall(filepath.Join(dir, ".gitignore")) == "*" })
}

func findRepository(dir string, boundary func(dir string) bool) (repository, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return repository{}, false
	}
	for root := dir; ; root = filepath.Dir(root) {
		gitDir := filepath.Join(root, ".git")
		if info, err := os.Stat(gitDir); err == nil {
			if info.IsDir() {
				return repository{dir, root, gitDir}, true
			}
			if target, ok := strings.CutPrefix(readSmall(gitDir), "gitdir: "); ok { // a worktree or a submodule
				return repository{dir, root, relativeTo(root, target)}, true
			}
		}
		if filepath.Dir(root) == root || boundary(root) {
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
	common := relativeTo(r.gitDir, readSmall(filepath.Join(r.gitDir, "commondir")))
	value := readSmall(filepath.Join(r.gitDir, "HEAD"))
	for range 5 { // as deep as git follows symbolic refs
		ref, symbolic := strings.CutPrefix(value, "ref: ")
		// ".invalid" marks the reftable format, which only git can read.
		if !symbolic || !strings.HasPrefix(ref, "refs/") || strings.Contains(ref, "..") || ref == "refs/heads/.invalid" {
			break
		}
		branch = strings.TrimPrefix(ref, "refs/heads/")
		if value = readSmall(filepath.Join(common, ref)); value == "" {
			value = packedRef(common, ref)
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
	data, _ := io.ReadAll(io.LimitReader(file, 4096))
	return strings.TrimSpace(string(data))
}

// openRegular looks before it opens, because opening a named pipe blocks.
func openRegular(name string) (*os.File, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.Open(name)
	return file, err == nil
}
