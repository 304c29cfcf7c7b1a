package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/tools"
)

func link(t *testing.T, env tools.Env, name, target string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(env.Dir, name)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
}

func TestReadFile(t *testing.T) {
	env := workspace(t, "a.txt", "1\n2\n3\n", "dos.txt", "\xef\xbb\xbf1\r\n2\r\n3\r\n", "old.txt", "caf\xe9\n", "bin", "\x7fELF\x02\x01\x01\x00\x00\x00\x00\xff", "big", "")
	for _, path := range []string{"a.txt", "dos.txt", "./x/../a.txt", filepath.Join(env.Dir, "a.txt")} {
		wantText(t, call(env, "read_file", args{"path": path}), "1\n2\n3\n")
	}
	wantText(t, call(env, "read_file", args{"path": "a.txt", "offset": 2, "limit": 1}), "2\n[lines 2-2 of 3; go on with offset 3]")
	wantText(t, call(env, "read_file", args{"path": "a.txt", "offset": 3, "limit": nil}), "3\n")
	wantSuccess(t, call(env, "read_file", args{"path": "old.txt"}))
	wantError(t, call(env, "read_file", args{"path": "a.txt", "offset": 4}), "past the last line, 3")
	wantError(t, call(env, "read_file", args{"path": "bin"}), "binary")
	wantError(t, call(env, "read_file", args{"path": "."}), "is a folder")
	wantError(t, call(env, "read_file", args{"path": "nope"}), "failed: nope: ")
	NoError(t, os.Truncate(filepath.Join(env.Dir, "big"), tools.MaxOutput+1))
	wantError(t, call(env, "read_file", args{"path": "big"}), "larger than 32 MiB")
}

func TestWritesSayHowMuchTheyWrote(t *testing.T) {
	env := workspace(t)
	wantText(t, call(env, "write_file", args{"path": "a", "content": "x"}), "Wrote a (1 byte)")
	wantText(t, call(env, "append_file", args{"path": "a", "content": "yz"}), "Added 2 bytes to a")
}

func TestListExistsAndSearch(t *testing.T) {
	env := workspace(t, "b.go", "one\r\nneedle two\r\n", "a/c.go", "needle", ".git/x", "needle", "bin", "needle\x00\x00\x00\xff",
		"long", strings.Repeat("é", 5000)+"pin", "many", strings.Repeat("hay\n", 1500))
	r := call(env, "list_files", args{})
	wantText(t, r, ".git/\na/\nb.go\nbin\nlong\nmany")
	if r = call(env, "list_files", args{"path": "a"}); string(r.Value) != `["a/c.go"]` {
		t.Errorf("value %s", r.Value)
	}
	for path, want := range map[string]string{"a": "true", "a/c.go": "true", "z/z": "false", "b.go/z": "false"} {
		wantText(t, call(env, "file_exists", args{"path": path}), want)
	}
	wantText(t, call(env, "search_files", args{"pattern": "^needle( two)?$"}), "a/c.go:1:needle\nb.go:2:needle two")
	wantText(t, call(env, "search_files", args{"pattern": "needle", "path": ".git"}), ".git/x:1:needle")
	wantText(t, call(env, "search_files", args{"pattern": "pin"}), "long:1:..."+strings.Repeat("é", 50)+"pin...")
	wantError(t, call(env, "search_files", args{"pattern": "("}), "Invalid arguments")
	if text := call(env, "search_files", args{"pattern": "hay"}).Text; strings.Count(text, "\n") != 1000 || !strings.Contains(text, "stopped at") {
		t.Errorf("a search with too many matches ends in %q", text[len(text)-80:])
	}
}

func TestWriteFile(t *testing.T) {
	env := workspace(t, "run.sh", "old")
	r := call(env, "write_file", args{"path": "./new/dir/a.txt", "content": "x"})
	wantFile(t, env, "new/dir/a.txt", "x")
	const hashOfX = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
	if !slices.Equal(r.Effects.Wrote, []string{"new/dir/a.txt"}) || r.Effects.Seen["new/dir/a.txt"] != hashOfX || string(r.Value) != `"new/dir/a.txt"` {
		t.Errorf("got %+v", r)
	}
	wantText(t, call(env, "list_files", args{"path": "new/dir"}), "new/dir/a.txt")
	wantError(t, call(env, "write_file", args{"path": "new", "content": ""}), "is a folder")

	script := filepath.Join(env.Dir, "run.sh")
	NoError(t, os.Chmod(script, 0o750))
	wantSuccess(t, call(env, "write_file", args{"path": "run.sh", "content": "new"}))
	if mode := must(os.Stat(script)).Mode(); mode != 0o750 && runtime.GOOS != "windows" {
		t.Errorf("the mode became %v", mode)
	}
}

func TestEditFile(t *testing.T) {
	env := workspace(t, "a", "one two two aaa", "dos", "\xef\xbb\xbfa\r\nb\r\nc\r\n")
	edit := func(path, from, to string) tools.Result {
		return call(env, "edit_file", args{"path": path, "old": from, "new": to})
	}
	wantError(t, edit("a", "two", "2"), "more than once")
	wantError(t, edit("a", "aa", "b"), "more than once")
	wantError(t, edit("a", "three", "3"), "does not occur")
	wantError(t, edit("a", "", "3"), "Invalid arguments")
	wantError(t, edit("b", "x", "y"), "does not exist")
	wantSuccess(t, edit("a", "one ", ""))
	wantFile(t, env, "a", "two two aaa")
	wantSuccess(t, edit("dos", "a\nb", "x\ny"))
	wantSuccess(t, edit("dos", "c", "c\nd"))
	wantFile(t, env, "dos", "\xef\xbb\xbfx\r\ny\r\nc\r\nd\r\n")
}

func TestStaleWrites(t *testing.T) {
	env := workspace(t, "a", "first")
	env.Seen = map[string]string{}
	write := func(content string) tools.Result {
		return call(env, "write_file", args{"path": "a", "content": content})
	}
	wantSuccess(t, write("never read"))
	wantSuccess(t, call(env, "append_file", args{"path": "a", "content": "+"}))
	wantSuccess(t, write("after its own changes"))

	put(t, env, "a", "theirs")
	wantError(t, write("mine"), "changed since you read it")
	wantError(t, call(env, "edit_file", args{"path": "./a", "old": "theirs", "new": "mine"}), "changed since you read it")
	wantSuccess(t, call(env, "append_file", args{"path": "a", "content": "+"}))
	wantError(t, write("mine"), "changed since you read it")
	wantFile(t, env, "a", "theirs+")
	call(env, "read_file", args{"path": "a"})
	wantSuccess(t, write("mine"))

	put(t, env, "a", "written just before a crash")
	wantSuccess(t, write("written just before a crash"))
	NoError(t, os.Remove(filepath.Join(env.Dir, "a")))
	wantSuccess(t, write("nothing to overwrite"))
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const n = 12
	var slots string
	for i := range n {
		slots += fmt.Sprintf("<%d>\n", i)
	}
	env := workspace(t, "log", slots)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			wantSuccess(t, call(env, "append_file", args{"path": "log", "content": strings.Repeat(string(rune('a'+i)), 9000) + "\n"}))
		})
		wg.Go(func() {
			wantSuccess(t, call(env, "edit_file", args{"path": "log", "old": fmt.Sprintf("<%d>", i), "new": "#"}))
		})
	}
	wg.Wait()
	text := call(env, "read_file", args{"path": "log"}).Text
	for i := range n {
		if !strings.Contains(text, "\n"+strings.Repeat(string(rune('a'+i)), 9000)+"\n") || strings.Count(text, "#") != n {
			t.Fatalf("append %d or an edit was lost", i)
		}
	}
}

func TestNoPathLeavesTheWorkspace(t *testing.T) {
	outer := workspace(t, "secret", "needle", "work/.baton/secret", "needle", "work/sub/a", "", "workshop/secret", "needle")
	env := outer
	env.Dir = filepath.Join(outer.Dir, "work")
	env.Hidden = []string{filepath.Join(env.Dir, ".baton"), filepath.Join(env.Dir, "later")}
	for name, target := range map[string]string{
		"up": "..", "abs": outer.Dir, "file": "../secret", "dangling": "../new", "data": ".baton", "sub/hop": "../data/secret", "loop": "loop",
	} {
		link(t, env, name, target)
	}
	for _, path := range []string{
		"../secret", "sub/../../secret", "missing/../../secret", "../workshop/secret", filepath.Join(outer.Dir, "secret"), env.Dir + "shop/secret",
		"up/secret", "abs/secret", "file", "dangling", "loop", "missing/../up/secret",
		".baton", ".baton/secret", ".baton/new", "data/secret", "sub/hop", "later/new", "sub/../.baton/secret",
	} {
		for name, a := range map[string]args{
			"read_file": {}, "list_files": {}, "file_exists": {}, "search_files": {"pattern": "needle"},
			"write_file": {"content": "x"}, "append_file": {"content": "x"}, "edit_file": {"old": "needle", "new": "x"},
		} {
			a["path"] = path
			if r := call(env, name, a); r.Success || !strings.Contains(r.Error, path) {
				t.Errorf("%s %s: %+v", name, path, r)
			}
		}
	}
	wantFile(t, outer, "secret", "needle")
	wantText(t, call(outer, "list_files", args{}), "secret\nwork/\nworkshop/")
	wantText(t, call(env, "search_files", args{"pattern": "needle"}), "(no matches)")
	if text := call(env, "list_files", args{}).Text; strings.Contains(text, ".baton") {
		t.Errorf("the listing shows the data directory: %s", text)
	}

	env.Hidden = []string{outer.Dir}
	wantSuccess(t, call(env, "write_file", args{"path": "below/a/hidden/folder", "content": "x"}))
}

func TestPolicySeesThroughLinks(t *testing.T) {
	env := workspace(t, "theirs/a", "old", "mine/a", "old")
	env.Policy = policy{readOnly: []string{"theirs"}}
	link(t, env, "folder", "theirs")
	link(t, env, "mine/file", filepath.Join(env.Dir, "theirs/a"))
	link(t, env, "mine/dangling", "../theirs/new")
	link(t, env, "alias", "mine/a")
	for _, path := range []string{"theirs/a", "folder/a", "folder/new/b", "mine/file", "mine/dangling"} {
		wantError(t, call(env, "write_file", args{"path": path, "content": "x"}), "belongs to another agent")
	}
	wantError(t, call(env, "edit_file", args{"path": "folder/a", "old": "old", "new": "x"}), "theirs/a belongs")
	wantSuccess(t, call(env, "append_file", args{"path": "folder/a", "content": "+"}))
	wantFile(t, env, "theirs/a", "old+")
	wantText(t, call(env, "list_files", args{"path": "theirs"}), "theirs/a")
	wantSuccess(t, call(env, "write_file", args{"path": "alias", "content": "new"}))
	wantFile(t, env, "mine/a", "new")
}

func TestPreview(t *testing.T) {
	env := workspace(t, "sub/a", "one\ntwo\n")
	for _, c := range []struct {
		name string
		args args
		want string
	}{
		{"edit_file", args{"path": "sub/a", "old": "two", "new": "2"}, "--- a/sub/a\n+++ b/sub/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"},
		{"append_file", args{"path": "sub/a", "content": "3\n"}, "--- a/sub/a\n+++ b/sub/a\n@@ -1,2 +1,3 @@\n one\n two\n+3\n"},
		{"write_file", args{"path": "b", "content": "x\n"}, "--- /dev/null\n+++ b/b\n@@ -0,0 +1,1 @@\n+x\n"},
		{"write_file", args{"path": "b", "content": ""}, "create the empty file b"},
		{"write_file", args{"path": "../b", "content": ""}, "Tool 'write_file' failed: ../b is outside the workspace"},
		{"run_command", args{"command": "touch b"}, "touch b"},
		{"run_command", args{"command": "touch b", "cwd": "sub"}, "# in \"sub\"\ntouch b"},
		{"read_file", args{"path": "b"}, "{\n  \"path\": \"b\"\n}"},
	} {
		got, err := builtins.Preview(t.Context(), request(env, c.name, c.args))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s %v: got %q, want %q", c.name, c.args, got, c.want)
		}
	}
	wantFile(t, env, "sub/a", "one\ntwo\n")
	if exists(env, "b") {
		t.Error("a preview wrote a file")
	}
}

func TestAnEditShowsTheLinesThatItChangedOrMissed(t *testing.T) {
	env := workspace(t, "a.go", "package a\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n\nfunc Sub(a, b int) int { return 0 }\n")
	wantError(t, call(env, "edit_file", args{"path": "a.go", "old": "func Add(a,b int) int {\n    return a-b", "new": ""}),
		"starts at line 3:\nfunc Add(a, b int) int {\n\treturn a - b")
	if r := call(env, "edit_file", args{"path": "a.go", "old": "nothing like it", "new": ""}); r.Success || strings.Contains(r.Error, "nearest") {
		t.Errorf("got %+v", r)
	}
	wantError(t, call(env, "edit_file", args{"path": "a.go", "old": "int", "new": "uint"}), "first in line 3 and last in line 7")
	put(t, env, "b", "x 1\r\ny\nx 2\r\n")
	wantText(t, call(env, "edit_file", args{"path": "b", "old": "x", "new": "z", "replace_all": true}), "Wrote b (12 bytes)\n@@ -1,3 +1,3 @@\n-x 1\n+z 1\n y\n-x 2\n+z 2")
	wantFile(t, env, "b", "z 1\r\ny\nz 2\r\n")
}

func TestListingAndSearchingTakeGlobsAndDepthAndHonourGitignore(t *testing.T) {
	env := workspace(t, ".gitignore", "\ufeffout/\r\n*.log\r\n", "a.go", "pin", "x.log", "pin", "out/b.go", "pin",
		"src/.gitignore", "!keep.log\n", "src/c.go", "pin", "src/keep.log", "pin", "src/deep/d.go", "pin")
	const note = "\n[2 left out that git ignores; give one as path to see it]"
	wantText(t, call(env, "list_files", args{}), ".gitignore\na.go\nsrc/"+note)
	wantText(t, call(env, "list_files", args{"glob": "*.go"}), "a.go\nsrc/c.go\nsrc/deep/d.go"+note)
	wantText(t, call(env, "list_files", args{"glob": "**/*.go", "depth": 2}), "a.go\nsrc/c.go"+note)
	wantText(t, call(env, "list_files", args{"path": "src", "glob": "deep/*"}), "src/deep/d.go")
	wantText(t, call(env, "list_files", args{"path": "out"}), "out/b.go")
	wantText(t, call(env, "search_files", args{"pattern": "pin", "glob": "*.{log,txt}"}), "src/keep.log:1:pin"+note)
	wantText(t, call(env, "search_files", args{"pattern": "pin", "depth": 1}), "a.go:1:pin"+note)
	wantText(t, call(env, "search_files", args{"pattern": "pin", "path": "x.log"}), "x.log:1:pin")
	wantError(t, call(env, "list_files", args{"glob": "["}), "Invalid arguments")
}

func TestAnEditWithNothingOldCreatesAFileButReplacesNone(t *testing.T) {
	env := workspace(t)
	wantSuccess(t, call(env, "edit_file", args{"path": "new/f", "old": "", "new": "first\n"}))
	wantError(t, call(env, "edit_file", args{"path": "new/f", "old": "", "new": "second\n"}), "must not be empty")
	wantFile(t, env, "new/f", "first\n")
}
