//go:build unix

package tools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "example.com/baton/internal/testkit"
)

// asTester makes git independent of this machine's settings.
const asTester = `export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_NAME=T GIT_AUTHOR_EMAIL=t@example.com \
	GIT_COMMITTER_NAME=T GIT_COMMITTER_EMAIL=t@example.com; set -e; `

// repositories makes repo, with the linked worktrees linked and other, and the submodule repo/module.
func repositories(t *testing.T) string {
	needGit(t)
	dir := Must(filepath.EvalSymlinks(t.TempDir()))(t)
	cmd := exec.Command("sh", "-c", asTester+`
		for name in repo library; do git init -q $name; git -C $name commit -q --allow-empty -m first; done
		cd repo; git worktree add -q ../linked; git worktree add -q ../other
		git -c protocol.file.allow=always submodule add -q ../library module`)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

func TestSandboxCommitsInALinkedWorktreeAndASubmodule(t *testing.T) {
	env, dir := sandboxed(t), repositories(t)
	for _, name := range []string{"repo/module", "linked"} {
		env.Dir = filepath.Join(dir, name)
		wantText(t, shell(env, asTester+"touch n; git add n; git commit -qm second; git branch x; git branch -qd x 2>/dev/null; git log --format=%s"), "second\nfirst\n")
	}
	common := filepath.Join(dir, "repo/.git")
	wantWritable(t, env, map[string]bool{
		common + "/hooks/pre-commit": false, common + "/config": false, common + "/index": false, common + "/HEAD": false,
		common + "/worktrees/other/index": false, common + "/worktrees/linked/note": true,
	})
}

func TestSandboxOpensNoGitDirectoryOfAnotherFolder(t *testing.T) {
	env, dir := sandboxed(t), repositories(t)
	for _, name := range []string{"repo/.git", "repo/.git/worktrees/other", "repo/.git/modules/module"} {
		gitDir := filepath.Join(dir, name)
		WriteFile(t, env.Dir, ".git", "gitdir: "+gitDir)
		wantWritable(t, env, map[string]bool{gitDir + "/note": false})
	}
}
