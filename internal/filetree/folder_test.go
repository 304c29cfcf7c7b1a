package filetree

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

func TestAFolderArrivesAsItWas(t *testing.T) {
	content := files{
		"a.txt": "a\n", "empty": "", "bin/run": "x:#!/bin/sh\n", "logs": "/", "deep/er/b": "a\n", "deep/up": "-> ../a.txt",
		"dangling": "-> nowhere", "50% \"naïve\"\n.txt": "odd", "private": "key",
	}
	if runtime.GOOS == "linux" {
		content["latin-\xe9"] = "not UTF-8"
	}
	blobs, from, to := newMemory(), write(t, t.TempDir(), content), filepath.Join(t.TempDir(), "new")
	NoError(t, os.Chmod(filepath.Join(from, "private"), 0o400))
	tree := snapshot(t, NewFolder(from, blobs))

	other := newMemory()
	NoError(t, Copy(t.Context(), blobs, other, tree))
	NoError(t, NewFolder(to, other).Checkout(t.Context(), tree))
	equal(t, read(t, to), content)
	if again := snapshot(t, NewFolder(to, other)); again != tree {
		t.Errorf("the copy is tree %s, want %s", again, tree)
	}
	if info, err := os.Stat(filepath.Join(to, "private")); err != nil || info.Mode() != 0o400 {
		t.Errorf("the mode was not kept: %v, %v", info, err)
	}
	if tree := treeOf(t, blobs, nil); tree != "" {
		t.Errorf("the empty tree is named %q", tree)
	}
}

func TestOnlyChangesMove(t *testing.T) {
	content := files{}
	for i := range 60 {
		content[fmt.Sprintf("d%d/f%d", i%6, i)] = fmt.Sprint(i)
	}
	blobs, dir := newMemory(), write(t, t.TempDir(), content)
	sender, receiver := NewFolder(dir, blobs), NewFolder(t.TempDir(), blobs)
	NoError(t, receiver.Checkout(t.Context(), snapshot(t, sender)))

	blobs.puts, blobs.gets = 0, 0
	NoError(t, receiver.Checkout(t.Context(), snapshot(t, sender)))
	snapshot(t, receiver)
	write(t, dir, files{"d1/f1": "new"})
	NoError(t, receiver.Checkout(t.Context(), snapshot(t, sender)))
	if blobs.puts != 3 || blobs.gets != 3 {
		t.Errorf("%d puts and %d gets, want 3 each: the file and two manifests", blobs.puts, blobs.gets)
	}
}

func TestAHashIsReusedOnlyWhileTheFileIsUntouched(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{"a": "one"})
	name, f := filepath.Join(dir, "a"), NewFolder(dir, blobs)
	info, err := os.Stat(name)
	NoError(t, err)
	f.now = func() time.Time { return changeTime(info) }
	if snapshot(t, f); f.current.child("a").seen.holds(info) {
		t.Error("trusted the times of a file that was written just now")
	}
	f.now = func() time.Time { return time.Now().Add(time.Hour) }
	if snapshot(t, f); !f.current.child("a").seen.holds(info) {
		t.Error("would hash an untouched file again")
	}
	for now := info; changeTime(now).Equal(changeTime(info)); { // as cp -p does, until the clock ticks
		write(t, dir, files{"a": "two"})
		NoError(t, os.Chtimes(name, info.ModTime(), info.ModTime()))
		now, err = os.Stat(name)
		NoError(t, err)
	}
	equal(t, filesOf(t, blobs, snapshot(t, f)), files{"a": "two"})
}

func TestAFileThatChangesWhileItIsStored(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{"a": "one"})
	blobs.beforePut = func() { write(t, dir, files{"a": "two"}) }
	equal(t, filesOf(t, blobs, snapshot(t, NewFolder(dir, blobs))), files{"a": "two"})
	if _, ok := blobs.blobs[hashOf([]byte("one"))]; ok {
		t.Error("stored content under another's hash")
	}
}

func TestWhatStaysBehind(t *testing.T) {
	travels := files{".gitignore": "*.log\n", "src/a.go": "a"}
	stays := files{
		".git/config": "c", "src/.git": "gitdir: x", "src/a.log": "l", "data/token": "t",
		"absolute": "-> " + t.TempDir(), "src/out": "-> ../../x", "src/chain": "-> a/../..", "hooks": "-> .git/hooks",
	}
	blobs, dir := newMemory(), write(t, t.TempDir(), travels.with(stays))
	f := NewFolder(dir, blobs, filepath.Join(dir, "data"), filepath.Dir(dir))
	tree := snapshot(t, f)
	equal(t, filesOf(t, blobs, tree), travels)

	write(t, dir, files{"stray/file": "s", "src/a.go": "half-written"})
	NoError(t, f.Checkout(t.Context(), tree))
	equal(t, read(t, dir), travels.with(stays))
	wantError(t, f.Checkout(t.Context(), treeOf(t, blobs, files{"Data/token": "mine"})), "reserved")
	wantError(t, f.Checkout(t.Context(), treeOf(t, blobs, files{"data": "mine"})), "reserved")
}

func TestAFileInTheTreeStaysThoughIgnored(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{"dist/app.js": "1"})
	first := NewFolder(dir, blobs)
	snapshot(t, first)
	write(t, dir, files{".gitignore": "dist/\n"})

	next := NewFolder(t.TempDir(), blobs)
	NoError(t, next.Checkout(t.Context(), snapshot(t, first)))
	write(t, next.dir, files{"dist/app.js": "2", "dist/new.js": "3"})
	equal(t, filesOf(t, blobs, snapshot(t, next)), files{".gitignore": "dist/\n", "dist/app.js": "2"})
}

func TestCheckoutRemovesWhatAnAbandonedIgnoreFileHid(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{".gitignore": "junk\n", "junk": "j"})
	NoError(t, NewFolder(dir, blobs).Checkout(t.Context(), treeOf(t, blobs, files{"a": "a"})))
	equal(t, read(t, dir), files{"a": "a"})
}

// randomFiles draws from few names, so that files, links and directories take
// each other's places.
func randomFiles(r *rand.Rand) files {
	content := files{}
	var fill func(dir string, depth int)
	fill = func(dir string, depth int) {
		for _, name := range []string{"a", "b c", "é"} {
			switch r.IntN(8) {
			case 0, 1:
				if depth > 0 {
					fill(dir+name+"/", depth-1)
				}
			case 2:
				content[dir+name] = []string{"/", "-> a", "-> b c/a", "\x00\x01", "\x00\x02", "x:"}[r.IntN(6)]
			case 3, 4, 5:
				content[dir+name] = []string{"", "", "x:"}[r.IntN(3)] + randomText(r)
			}
		}
	}
	fill("", 2)
	return content
}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(30) {
		text.WriteString([]string{"a\n", "a\n", "a\n", "b\n", "\n", "c\r\n", "-- d"}[r.IntN(7)])
	}
	return text.String()
}

func TestCheckoutTurnsAnyFolderIntoAnyOther(t *testing.T) {
	r, blobs := rand.New(rand.NewPCG(1, 1)), newMemory()
	f := NewFolder(t.TempDir(), blobs)
	for i := range 100 {
		want := randomFiles(r)
		tree := treeOf(t, blobs, want)
		if i%3 == 0 { // a worker that has restarted
			f = NewFolder(f.dir, blobs)
		}
		NoError(t, f.Checkout(t.Context(), tree))
		equal(t, read(t, f.dir), want)
		if got := snapshot(t, f); got != tree {
			t.Fatalf("round %d: the folder is tree %s, want %s", i, got, tree)
		}
	}
}

func TestExportDeletesNothing(t *testing.T) {
	blobs, outside := newMemory(), write(t, t.TempDir(), files{"target": "safe"})
	mine := files{"mine": "m", "dir/keep": "k", "out": "-> " + outside}
	dir := write(t, t.TempDir(), mine.with(files{"a": "old", "link": "-> " + filepath.Join(outside, "target")}))
	NoError(t, Export(t.Context(), blobs, treeOf(t, blobs, files{"a": "new", "link": "file"}), dir))
	for _, blocked := range []files{{"dir": "file"}, {"mine/x": "x"}, {"out/target": "x"}} {
		wantError(t, Export(t.Context(), blobs, treeOf(t, blobs, blocked), dir), "in the way")
	}
	equal(t, read(t, dir), mine.with(files{"a": "new", "link": "file"}))
	equal(t, read(t, outside), files{"target": "safe"})
}

func TestADamagedBlobLeavesTheOldFile(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{"a": "old"})
	tree := treeOf(t, blobs, files{"a": "new"})
	for _, damaged := range []string{"ne", "nEw", ""} {
		blobs.blobs[hashOf([]byte("new"))] = []byte(damaged)
		wantError(t, NewFolder(dir, blobs).Checkout(t.Context(), tree), `write "a": content does not match`)
		wantError(t, Copy(t.Context(), blobs, newMemory(), tree), "content does not match")
		equal(t, read(t, dir), files{"a": "old"})
	}
}

func TestASnapshotOfNamedPathsEqualsAWholeOne(t *testing.T) {
	r, blobs := rand.New(rand.NewPCG(2, 2)), newMemory()
	dir := write(t, t.TempDir(), files{".gitignore": "*.log\nout/\n", "empty": "/", "a/kept": "k"})
	named, whole := NewFolder(dir, blobs), NewFolder(dir, blobs)
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	for i := range 150 {
		name := pick("", "a/", "a/b/", "empty/", "out/", "new/out/", fmt.Sprint("d", i, "/e/")) + pick("x", "y", "z.log", "x", "y", ".gitignore")
		write(t, dir, files{name: pick("x\n", "!*.log\n", "out/\n", "")})
		if got, want := Must(named.Snapshot(t.Context(), name))(t), snapshot(t, whole); got != want {
			equal(t, filesOf(t, blobs, got), filesOf(t, blobs, want))
			t.Fatalf("round %d, after writing %s", i, name)
		}
	}
}

func TestASnapshotOfNamedPathsLooksNowhereElse(t *testing.T) {
	blobs, dir := newMemory(), write(t, t.TempDir(), files{"a/x": "1", "b/y": "1"})
	f := NewFolder(dir, blobs)
	snapshot(t, f)
	write(t, dir, files{"a/x": "2", "b/y": "2", "new": "2"})
	equal(t, filesOf(t, blobs, Must(f.Snapshot(t.Context(), "a/x", "new"))(t)), files{"a/x": "2", "b/y": "1", "new": "2"})
}

// Another program may space and order its manifests as it likes.
func TestATreeInAnotherSpellingKeepsItsNameUntilItChanges(t *testing.T) {
	blobs := newMemory()
	sub := blobs.add(fmt.Sprintf(`{"entries": [{"kind": "file", "name": "x", "hash": %q, "size": 1, "mode": 420}], "version": 1}`, blobs.add("x")))
	tree := blobs.add(fmt.Sprintf(`{"version": 1, "entries": [{"name": "sub", "kind": "dir", "hash": %q}]}`, sub))
	f := NewFolder(t.TempDir(), blobs)
	NoError(t, f.Checkout(t.Context(), tree))
	Equal(t, "the untouched folder's tree", snapshot(t, f), tree)
	write(t, f.dir, files{"y": "y"})
	equal(t, filesOf(t, blobs, Must(f.Snapshot(t.Context(), "y"))(t)), files{"sub/x": "x", "y": "y"})
}
