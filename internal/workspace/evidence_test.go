package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/baton/pkg/handoff"
)

const hashOfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

func TestObserveHashesOnlyFilesInside(t *testing.T) {
	outer := write(t, t.TempDir(), files{"outside.txt": "abc", "ws/a.go": "abc", "ws/my notes": "abc", "ws/src/b.go": "abc"})
	dir := filepath.Join(outer, "ws")
	if err := os.Symlink("../outside.txt", filepath.Join(dir, "link.txt")); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	s := handoff.State{
		ImportantFiles: []string{
			"`./a.go:12` holds the store", "my notes", "Makefile", "src", "src/*.go", "the whole design",
			"../outside.txt", filepath.Join(outer, "outside.txt"), "link.txt",
		},
		Evidence: handoff.Evidence{Head: "old", Files: files{"retired.go": "old"}, Written: []string{filepath.Join(dir, "src/b.go")}},
	}
	equal(t, Observe(dir, s), handoff.Evidence{
		Files: files{"a.go": hashOfABC, "my notes": hashOfABC, "src/b.go": hashOfABC, "Makefile": ""}, Written: s.Evidence.Written,
	})
	equal(t, s.Evidence.Files, files{"retired.go": "old"})
}

func TestPathsInText(t *testing.T) {
	f := openFolder(write(t, t.TempDir(), files{"Makefile": "", "main.go": "", "cmd/tool/x": ""}))
	defer f.close()
	for text, want := range map[string][]string{
		"**src/a.go**: the store":                          {"src/a.go"},
		"gone.py (lines 3 to 9)":                           {"gone.py"},
		"Makefile - the build":                             {"Makefile"},
		"See [the plan](docs/plan.md#two) and `db/`":       {"docs/plan.md", "db"},
		"Fix main.go:10-20, cmd/tool and web/app.tsx.":     {"main.go", "cmd/tool", "web/app.tsx"},
		"Port to Node.js and/or Deno, e.g. v1.2":           nil,
		"Match `Item.Kind` by `go test ./...` or `f(a.b)`": nil,
		"https://example.com/a.html or ~/notes.md":         nil,
	} {
		equal(t, f.pathsIn(text), want)
	}
}

func TestObserveReadsTheHeadAsGitDoes(t *testing.T) {
	dir := newRepository(t, files{"sub/a": "a"})
	head, linked := git(t, dir, "rev-parse", "HEAD"), filepath.Join(t.TempDir(), "linked")
	observed := func(dir, branch, head string) {
		t.Helper()
		equal(t, Observe(dir, handoff.State{}), handoff.Evidence{Branch: branch, Head: head})
	}
	observed(filepath.Join(dir, "sub"), "main", head)
	git(t, dir, "worktree", "add", "-b", "feature/x", linked)
	observed(linked, "feature/x", head)
	git(t, dir, "pack-refs", "--all")
	observed(dir, "main", head)
	observed(linked, "feature/x", head)
	git(t, dir, "checkout", "--detach")
	observed(dir, "", head)
	git(t, dir, "checkout", "--orphan", "fresh")
	observed(dir, "fresh", "")

	run := filepath.Join(write(t, dir, files{".baton/.gitignore": "*\n", ".baton/runs/r1/a": ""}), ".baton/runs/r1")
	observed(run, "", "")
	for from, want := range map[string]string{run: dir, filepath.Join(linked, "sub"): linked} {
		root, ok := GitRoot(from)
		equal(t, root, want)
		equal(t, ok, true)
	}
}

func BenchmarkObserve(b *testing.B) {
	dir := newRepository(b, files{"a.go": "a", "src/b.go": "b"})
	for b.Loop() {
		Observe(dir, handoff.State{ImportantFiles: []string{"a.go", "src/b.go"}})
	}
}
