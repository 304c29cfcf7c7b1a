package filetree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "example.com/baton/internal/testkit"
)

func TestTheManifestFormat(t *testing.T) {
	blobs := newMemory()
	dir := write(t, t.TempDir(), files{"a b": "hi", "d": "/", "l": "-> d/x"})
	NoError(t, os.Chmod(filepath.Join(dir, "a b"), 0o644))
	want := `{"version":1,"entries":[{"name":"a%20b","kind":"file","mode":420,"size":2,"hash":"` + hashOf([]byte("hi")) +
		`"},{"name":"d","kind":"dir"},{"name":"l","kind":"link","target":"d%2Fx"}]}`
	if got := string(blobs.blobs[snapshot(t, NewFolder(dir, blobs))]); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestABadTreeIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	blobs := newMemory()
	list := func(entries string) string { return blobs.add(`{"version":1,"entries":[` + entries + `]}`) }
	file := func(name string) string {
		return fmt.Sprintf(`{"name":%q,"kind":"file","mode":420,"size":1,"hash":%q}`, name, blobs.add("x"))
	}
	link := func(target string) string { return fmt.Sprintf(`{"name":"l","kind":"link","target":%q}`, target) }
	dir := func(name, hash string) string { return fmt.Sprintf(`{"name":%q,"kind":"dir","hash":%q}`, name, hash) }
	endless := list(file("x"))
	for range 40 {
		endless = list(dir("a", endless) + "," + dir("b", endless))
	}
	for words, trees := range map[string][]string{
		"not a file name": {list(file("..")), list(file("../x")), list(file("%2Fx")), list(file("")), list(dir("..", list(file("x"))))},
		".git does not travel": {
			list(dir(".git", list(file("config")))), list(file(".GIT")), list(file("GIT~1")), list(file(".git. ")), list(file(".g%E2%80%8Cit")),
		},
		"could lead out": {
			list(link("..")), list(link("/x")), list(link(`..\x`)), list(link("C:/x")), list(link(".git/hooks")),
			list(dir("d", list(link("../..")))), list(dir("d", list(link("other/..")))),
		},
		"listed twice":    {list(link(".") + "," + dir("l", list(file("x"))))},
		"permission bits": {list(`{"name":"s","kind":"file","mode":8389101,"size":1,"hash":"` + blobs.add("x") + `"}`)},
		"unknown kind":    {list(`{"name":"p","kind":"pipe"}`)},
		"not a SHA-256":   {"../other-run", list(dir("d", "../other-run"))},
		"not a manifest":  {blobs.add("x"), blobs.add("{}")},
		"upgrade Baton":   {blobs.add(`{"version":2,"entries":"anything"}`)},
		"1000000 paths":   {endless},
	} {
		for _, tree := range trees {
			outer := write(t, t.TempDir(), files{"folder/mine": "m"})
			folder := filepath.Join(outer, "folder")
			wantError(t, NewFolder(folder, blobs).Checkout(t.Context(), tree), words)
			wantError(t, Export(t.Context(), blobs, tree, folder), words)
			wantError(t, Diff(t.Context(), blobs, "", tree, io.Discard), words)
			equal(t, read(t, outer), files{"folder/mine": "m"})
		}
	}
}

// disk is a store that keeps nothing in memory.
type disk string

func (d disk) Put(_ context.Context, hash string, r io.Reader) error {
	file, err := os.Create(filepath.Join(string(d), hash))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(file, r)
	return err
}

func (d disk) Get(_ context.Context, hash string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(string(d), hash))
}

func TestLargeFilesAreStreamed(t *testing.T) {
	const size = 2 * maxText
	blobs, dir, out := disk(t.TempDir()), write(t, t.TempDir(), files{"big": ""}), t.TempDir()
	f := NewFolder(dir, blobs)
	grown := func(by int64) string {
		NoError(t, os.Truncate(filepath.Join(dir, "big"), size+by))
		return snapshot(t, f)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	tree, _, err := Merge(t.Context(), blobs, grown(0), []Side{{Tree: grown(1)}, {Tree: grown(2)}}, func(string) bool { return true })
	NoError(t, err)
	NoError(t, Export(t.Context(), blobs, tree, out))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > size/2 {
		t.Errorf("allocated %d bytes for a file of %d", used, size)
	}
	if info, err := os.Stat(filepath.Join(out, "big")); err != nil || info.Size() != size+3 {
		t.Errorf("the merged file is %v, %v", info, err)
	}
}
