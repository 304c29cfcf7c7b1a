package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/baton/internal/gitrepo"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/handoff"
)

func observed(dir string, important ...string) handoff.State {
	s := handoff.State{Task: "Export", From: "a", To: "b", ImportantFiles: important, Decisions: []handoff.Decision{
		{Decision: "Keep the parser in csv.go."}, {Decision: "No cache", Rationale: "`src/other.go` is fast"}, {Decision: "Leave old_csv.go and lib/csv.go"},
	}}
	s.Evidence = Observe(dir, s)
	return s
}

func TestVerifyComparesFilesWithoutGit(t *testing.T) {
	t.Setenv("PATH", "")
	dir := write(t, t.TempDir(), files{"src/csv.go": "1", "gone.go": "1", "same.go": "1", "dir.go": "1"})
	s := observed(dir, "src/csv.go", "gone.go", "same.go", "dir.go", "new.go", "never.go")
	equal(t, Verify(t.Context(), dir, s), nil)

	NoError(t, os.Remove(filepath.Join(dir, "gone.go")))
	NoError(t, os.Remove(filepath.Join(dir, "dir.go")))
	write(t, dir, files{"src/csv.go": "2", "new.go": "", "same.go": "1", "dir.go/x": ""})
	s.Evidence.Files["../outside"] = hashOfABC
	equal(t, Describe(Verify(t.Context(), dir, s)), `The workspace differs from the handoff:
- dir.go can no longer be read (not a regular file)
- gone.go is gone
- new.go did not exist, and now does
- src/csv.go has changed
    Decision to check: Keep the parser in csv.go.`)

	s.Evidence = handoff.Evidence{}
	equal(t, Describe(Verify(t.Context(), dir, s)), "")
}

func TestVerifyListsTheCommitsSince(t *testing.T) {
	dir := newRepository(t, files{"src/csv.go": "1"})
	s, inner := observed(dir, "src/csv.go"), observed(filepath.Join(dir, "src"), "csv.go")
	equal(t, Verify(t.Context(), dir, s), nil)

	git(t, dir, "checkout", "-b", "next")
	first := commitOn(t, "2024-03-02", dir, "Rewrite the parser", files{"src/csv.go": "2"})
	empty := commitOn(t, "2024-03-03", dir, "Nothing", nil)
	second := commitOn(t, "2024-03-04", dir, "Add more", files{"src/other.go": "1", "é b.txt": ""})
	drift := Verify(t.Context(), dir, s)
	equal(t, drift, []Drift{
		{Kind: Branch, Detail: "The git branch was main and is now next"},
		{Head, "", "The git head moved from " + s.Evidence.Head[:7] + " to " + second[:7] + ", with 3 commits since",
			[]string{second, empty, first}, []string{"Keep the parser in csv.go.", "No cache"}},
		{Changed, "src/csv.go", "src/csv.go has changed", []string{first}, []string{"Keep the parser in csv.go."}},
	})
	equal(t, Verify(t.Context(), filepath.Join(dir, "src"), inner)[2].Commits, []string{first})

	later := observed(dir)
	git(t, dir, "reset", "--hard", "main")
	Contains(t, Describe(Verify(t.Context(), dir, later)), "lacks 3 commits that the handoff had", "No cache")
	Contains(t, Describe(Verify(t.Context(), t.TempDir(), later)), "no git head can be read here")
	t.Setenv("PATH", "")
	Contains(t, Describe(Verify(t.Context(), dir, later)), "The git head moved", "cannot be listed")
}

func TestARecordedHeadIsNeverAnOption(t *testing.T) {
	dir := newRepository(t, nil)
	for _, head := range []string{"--output=written", strings.Repeat("a", 40)} {
		equal(t, kinds(Verify(t.Context(), dir, handoff.State{Evidence: handoff.Evidence{Head: head}})), []string{Head})
	}
	equal(t, git(t, dir, "status", "--porcelain"), "")
	equal(t, Verify(t.Context(), dir, handoff.State{Evidence: handoff.Evidence{Head: git(t, dir, "rev-parse", "--short", "HEAD")}}), nil)
}

func TestARepositorysSettingsStartNoProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test's program is a shell script")
	}
	dir := newRepository(t, files{"a.txt": "1", ".gitattributes": "* filter=mine diff=mine\n"})
	s := observed(dir, "a.txt")
	commitOn(t, "2024-03-02", dir, "Change", files{"a.txt": "2"})
	// Only a signed commit makes git start the program that checks signatures.
	header, message, _ := strings.Cut(git(t, dir, "cat-file", "commit", "HEAD"), "\n\n")
	write(t, dir, files{".git/signed": header + "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n" + message + "\n"})
	git(t, dir, "update-ref", "HEAD", git(t, dir, "hash-object", "-t", "commit", "-w", ".git/signed"))

	program := filepath.Join(write(t, t.TempDir(), files{"program": "#!/bin/sh\n: > \"$0.ran\"\n"}), "program")
	for _, name := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.mine.textconv", "filter.mine.clean", "gpg.program"} {
		git(t, dir, "config", name, program)
	}
	git(t, dir, "config", "log.showSignature", "true")
	git(t, dir, "config", "filter.mine.required", "true")
	write(t, dir, files{"a.txt": "3"})

	Contains(t, Describe(Verify(t.Context(), dir, s)), "1 commit since", " Change")
	repo, _ := gitrepo.Of(dir)
	dirty, err := repo.Uncommitted(t.Context())
	NoError(t, err)
	equal(t, dirty, []string{"a.txt"})
	if _, err := os.Stat(program + ".ran"); err == nil {
		t.Fatal("a setting of the repository started a program")
	}
	for _, plain := range []string{"log", "status"} {
		git(t, dir, plain)
		NoError(t, os.Remove(program+".ran")) // plain git does start it
	}
}

func TestDescribeIsBriefAndPlain(t *testing.T) {
	d := Drift{Kind: Changed, Detail: "a\x1b[2J\n- b" + strings.Repeat("x", 9000), Commits: slices.Repeat([]string{"c"}, 200)}
	text := Describe(slices.Repeat([]Drift{d}, 100))
	Contains(t, text, "- a [2J - b", "and 197 more", "- and 70 more")
	if len(text) > 12_000 {
		t.Errorf("the description has %d bytes", len(text))
	}
}
