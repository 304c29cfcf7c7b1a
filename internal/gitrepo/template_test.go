package gitrepo

import (
	"os"
	"path/filepath"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

// installed copies a folder as a run would get it, and returns the copy with its .git.
func installed(t *testing.T, folder string, base events.Base, workspace string) string {
	t.Helper()
	slot := t.TempDir()
	top := filepath.Join(slot, "files")
	dir := filepath.Join(top, base.Dir)
	NoError(t, os.MkdirAll(dir, 0o777))
	for _, name := range kept(t, folder, ".", FilterAt(folder, ".")) {
		WriteFile(t, dir, name, string(Must(os.ReadFile(filepath.Join(folder, name)))(t)))
	}
	template := Must(NewTemplate(t.Context(), filepath.Join(slot, "git"), top, base, workspace))(t)
	NoError(t, template.Install(t.Context(), top, filepath.Join(slot, "index")))
	return dir
}

func TestACopyShowsItsOwnChangesApartFromTheUsers(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		user := newRepository(t, format)
		git(t, user, "tag", "v1")
		WriteFile(t, user, "z.log", "the user's\n")
		WriteFile(t, user, "new.txt", "the user's\n")
		dir := installed(t, user, BaseOf(t.Context(), user), "")
		WriteFile(t, dir, "dist/app.js", "the run's\n")

		Equal(t, "status", git(t, dir, "status", "--short", "--branch"), "## main\n M dist/app.js\nA  new.txt\nM  z.log")
		Equal(t, "the log", git(t, dir, "log", "--format=%s%d"), "Start (HEAD -> main, tag: v1)")
		_, isOfARepository := Of(dir)
		Equal(t, "evidence would name its head", isOfARepository, false)
	}
}

func TestACopyOfASubdirectoryKeepsItsPathsAndTheRulesAbove(t *testing.T) {
	user := newRepository(t, "sha1")
	WriteFile(t, user, "pkg[1]/"+IgnoreFile, "/web/gen\n/top\n!keep.log\n")
	WriteFile(t, user, "pkg[1]/web/a.js", "one\n")
	WriteFile(t, user, ".git/info/exclude", "# mine\r\nnotes\r\n")
	git(t, user, "add", ".")
	git(t, user, "commit", "-q", "-m", "Add web")
	folder := filepath.Join(user, "pkg[1]", "web")
	dir := installed(t, folder, BaseOf(t.Context(), folder), "")
	for _, name := range []string{"a.js", "gen/x", "deep/gen", "top", "a.log", "keep.log", "notes"} {
		WriteFile(t, dir, name, "new\n")
	}
	Equal(t, "status", git(t, dir, "status", "--short"), " M a.js\n?? deep/\n?? keep.log\n?? top")
	Equal(t, "the file's log", git(t, dir, "log", "--format=%s", "a.js"), "Add web")
	Equal(t, "files on which git and the filter differ", len(disagreements(t, dir)), 0)
}

func TestACopyOfADetachedHeadIsDetached(t *testing.T) {
	user := newRepository(t, "sha1")
	git(t, user, "branch", "baton/r1")
	git(t, user, "checkout", "-q", "--detach")
	dir := installed(t, user, BaseOf(t.Context(), user), "")
	Equal(t, "the log", git(t, dir, "log", "--format=%s%d"), "Start (HEAD, main, baton/r1)")
}

func TestACopyOverlooksModesIfTheUsersGitDoes(t *testing.T) {
	user := newRepository(t, "sha1")
	git(t, user, "config", "core.fileMode", "false")
	git(t, user, "update-index", "--chmod=+x", "z.log")
	git(t, user, "commit", "-q", "-m", "A mode that the file on disk lacks")
	Equal(t, "status", git(t, installed(t, user, BaseOf(t.Context(), user), ""), "status", "--short"), "")
}

func TestWhereACopyFindsItsHistory(t *testing.T) {
	user := newRepository(t, "sha1")
	git(t, user, "commit", "-q", "--allow-empty", "-m", "Second")
	shallow := filepath.Join(t.TempDir(), "shallow")
	git(t, user, "clone", "-q", "--depth=1", "file://"+filepath.ToSlash(user), shallow)
	base := BaseOf(t.Context(), user)
	base.Repository = filepath.Join(t.TempDir(), "on-another-machine")

	for workspace, log := range map[string]string{user: "Second\nStart", shallow: "Second", t.TempDir(): "The files that the run started with"} {
		dir := installed(t, user, base, workspace)
		Equal(t, "the log", git(t, dir, "log", "--format=%s"), log)
		Equal(t, "status", git(t, dir, "status", "--short"), "")
	}
}

func TestTheBaseOfOtherFolders(t *testing.T) {
	user := newRepository(t, "sha1")
	Equal(t, "of an ignored folder", BaseOf(t.Context(), filepath.Join(user, "dist")), events.Base{})

	linked := filepath.Join(t.TempDir(), "linked")
	git(t, user, "worktree", "add", "-q", "--detach", linked)
	base := BaseOf(t.Context(), linked)
	Equal(t, "a linked worktree's repository", realPath(base.Repository), realPath(filepath.Join(user, ".git")))
	Equal(t, "its log", git(t, installed(t, linked, base, ""), "log", "--format=%s"), "Start")

	unborn := t.TempDir()
	git(t, unborn, "init", "-q")
	Equal(t, "status with no commit and no file", git(t, installed(t, unborn, BaseOf(t.Context(), unborn), ""), "status", "--short"), "")

	for _, bad := range []events.Base{{Dir: "../up"}, {Dir: "/etc"}, {Dir: "a/.GIT/hooks"}, {Commit: "--output=x"}} {
		if CheckBase(bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}
