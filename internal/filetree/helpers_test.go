package filetree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	. "example.com/baton/internal/testkit"
)

// memory is a store that counts what moves.
type memory struct {
	mu         sync.Mutex
	blobs      map[string][]byte
	puts, gets int
	beforePut  func()
}

func newMemory() *memory { return &memory{blobs: map[string][]byte{}} }

func (m *memory) Put(_ context.Context, hash string, r io.Reader) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.puts++; m.beforePut != nil {
		m.beforePut()
	}
	if _, ok := m.blobs[hash]; ok {
		return nil
	}
	m.mu.Unlock() // r may read from this store
	data, err := io.ReadAll(r)
	m.mu.Lock()
	if err == nil {
		m.blobs[hash] = data
	}
	return err
}

func (m *memory) Get(_ context.Context, hash string) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gets++
	data, ok := m.blobs[hash]
	if !ok {
		return nil, fmt.Errorf("no blob %s", hash)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (m *memory) add(text string) string {
	m.blobs[hashOf([]byte(text))] = []byte(text)
	return hashOf([]byte(text))
}

// files describes a folder. A value is a file's text, unless it starts with
// "-> " (a link) or "x:" (an executable), or is "/" (an empty directory).
type files map[string]string

func (f files) with(other files) files {
	all := files{}
	maps.Copy(all, f)
	maps.Copy(all, other)
	return all
}

func write(t testing.TB, dir string, content files) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the test's folders have modes and links")
	}
	for name, text := range content {
		name = filepath.Join(dir, name)
		NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			NoError(t, os.Symlink(target, name))
		} else if text, ok := strings.CutPrefix(text, "x:"); ok {
			NoError(t, os.WriteFile(name, []byte(text), 0o755))
		} else if text == "/" {
			NoError(t, os.MkdirAll(name, 0o755))
		} else {
			NoError(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	return dir
}

func read(t testing.TB, dir string) files {
	t.Helper()
	found := files{}
	NoError(t, filepath.WalkDir(dir, func(name string, d fs.DirEntry, err error) error {
		if err != nil || name == dir {
			return err
		}
		rel := filepath.ToSlash(name[len(dir)+1:])
		info, err := d.Info()
		NoError(t, err)
		switch {
		case d.IsDir():
			if children, _ := os.ReadDir(name); len(children) == 0 {
				found[rel] = "/"
			}
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(name)
			NoError(t, err)
			found[rel] = "-> " + target
		default:
			data, err := os.ReadFile(name)
			NoError(t, err)
			if found[rel] = string(data); info.Mode()&0o100 != 0 {
				found[rel] = "x:" + string(data)
			}
		}
		return nil
	}))
	return found
}

func snapshot(t testing.TB, f *Folder) string {
	t.Helper()
	tree, err := f.Snapshot(t.Context())
	NoError(t, err)
	return tree
}

func treeOf(t testing.TB, blobs Blobs, content files) string {
	t.Helper()
	return snapshot(t, NewFolder(write(t, t.TempDir(), content), blobs))
}

func filesOf(t testing.TB, blobs Blobs, tree string) files {
	t.Helper()
	dir := t.TempDir()
	NoError(t, Export(t.Context(), blobs, tree, dir))
	return read(t, dir)
}

func equal(t testing.TB, got, want files) {
	t.Helper()
	for name := range got.with(want) {
		g, isThere := got[name]
		w, shouldBe := want[name]
		if g != w || isThere != shouldBe {
			t.Errorf("%q: got %.200q (there: %v), want %.200q (there: %v)", name, g, isThere, w, shouldBe)
		}
	}
}

func wantError(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

func git(t testing.TB, dir, stdin string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s\n%.2000s", args, err, out, stdin)
	}
	return string(out)
}
