package gitrepo

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always", "-c", "core.ignoreCase=false"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// newRepository has one commit, of files that its rules ignore.
func newRepository(t *testing.T, format string) string {
	dir := t.TempDir()
	git(t, dir, "init", "-q", "-b", "main", "--object-format="+format)
	for _, name := range []string{"dist/app.js", "dist/" + strings.Repeat("long", 50), "src/a.log", "z.log"} {
		WriteFile(t, dir, name, "")
	}
	WriteFile(t, dir, IgnoreFile, "dist/\n*.log\n")
	git(t, dir, "add", "--force", ".")
	git(t, dir, "commit", "-q", "-m", "Start")
	return dir
}

// kept lists the files below dir that the filter lets through.
func kept(t *testing.T, folder, dir string, f Filter) (names []string) {
	for _, entry := range Must(os.ReadDir(filepath.Join(folder, dir)))(t) {
		switch name := path.Join(dir, entry.Name()); {
		case entry.Name() == ".git" || f.Ignores(name, entry.IsDir()):
		case entry.IsDir():
			names = append(names, kept(t, folder, name, f.Enter(name, ReadIgnoreFile(filepath.Join(folder, name))))...)
		default:
			names = append(names, name)
		}
	}
	return names
}

// disagreements lists the files in a folder that only one of git and the filter ignores.
func disagreements(t *testing.T, folder string) (names []string) {
	gits := strings.Split(git(t, folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
	ours := kept(t, folder, ".", FilterAt(folder, "."))
	NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if slices.Contains(gits, name) != slices.Contains(ours, name) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestEveryLayoutIsReadAsGitReadsIt(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		dir := newRepository(t, format)
		agrees := func(layout, folder string) {
			t.Helper()
			for _, name := range []string{"dist/new.js", "new.log", "new.txt", "notes"} {
				WriteFile(t, folder, name, "")
			}
			if names := disagreements(t, folder); len(names) > 0 {
				t.Errorf("%s, %s: git judges %q otherwise", format, layout, names)
			}
			r, _ := Of(folder)
			branch, commit := r.Head()
			Equal(t, layout+": top", Must(filepath.EvalSymlinks(r.Root))(t), filepath.Clean(git(t, folder, "rev-parse", "--show-toplevel")))
			Equal(t, layout+": branch", branch, git(t, folder, "branch", "--show-current"))
			Equal(t, layout+": commit", commit, git(t, folder, "rev-parse", "HEAD"))
		}
		WriteFile(t, dir, ".git/info/exclude", "notes\n")
		agrees("index version 2", dir)
		agrees("a subdirectory", filepath.Join(dir, "src"))
		git(t, dir, "add", "--intent-to-add", "new.txt") // such an entry has extended flags
		agrees("index version 3", dir)
		git(t, dir, "update-index", "--index-version", "4")
		agrees("index version 4", dir)

		linked := filepath.Join(t.TempDir(), "linked")
		git(t, dir, "worktree", "add", "-q", "-b", "side", linked)
		git(t, dir, "pack-refs", "--all")
		agrees("a linked worktree", linked)
		git(t, linked, "clean", "-qfdx")
		git(t, linked, "sparse-checkout", "set", "--cone", "--sparse-index", "src")
		agrees("a sparse index", linked)

		git(t, dir, "submodule", "add", "-q", newRepository(t, format), "module")
		agrees("a submodule", filepath.Join(dir, "module"))
	}
}

func TestASplitIndexAndExcludesFileAreNotRead(t *testing.T) {
	dir := newRepository(t, "sha1")
	git(t, dir, "update-index", "--split-index")
	git(t, dir, "config", "core.excludesFile", filepath.Join(dir, ".git", "mine"))
	WriteFile(t, dir, ".git/mine", "notes\n")
	WriteFile(t, dir, "notes", "")
	Equal(t, "kept", strings.Join(kept(t, dir, ".", FilterAt(dir, ".")), " "), ".gitignore notes")
}

func TestACutIndexGivesItsWholeEntries(t *testing.T) {
	dir := newRepository(t, "sha1")
	for _, version := range []string{"2", "4"} {
		git(t, dir, "update-index", "--index-version", version)
		index := readWhole(filepath.Join(dir, ".git", "index"))
		all := indexPaths(index, 20)
		Equal(t, "paths", strings.Join(all, "\n"), git(t, dir, "ls-files"))
		for n := range index {
			if got := indexPaths(index[:n], 20); !slices.Equal(got, all[:len(got)]) {
				t.Fatalf("an index cut off at %d gave %q", n, got)
			}
		}
	}
}

func TestIgnoreRulesAreGits(t *testing.T) {
	ruleFiles := []string{"a\n!b/", "*\n!*/\n!d", "a/**\n!a/a", "**/b/a", "\uFEFFd\r\nab\r\n", `[\d]`, "[c-a]", "/a[!a]a", `d\\ `, "[]", "[!]", "#d"}
	parts := []string{"a", "b", "d", "/", "/", "*", "**", "?", "[ab]", "[!a]", `\a`, " ", `\ `, "[[:alpha:]]", "[a-c]", "[", "[]a]"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var text strings.Builder
		for range 1 + random.IntN(3) {
			text.WriteString([]string{"", "", "!"}[random.IntN(3)])
			for range 1 + random.IntN(4) {
				text.WriteString(parts[random.IntN(len(parts))])
			}
			text.WriteString("\n")
		}
		ruleFiles = append(ruleFiles, text.String())
	}
	dir := t.TempDir()
	git(t, dir, "init", "-q")
	for i, text := range ruleFiles {
		folder := filepath.Join(dir, strconv.Itoa(i))
		WriteFile(t, folder, IgnoreFile, text)
		for _, name := range []string{"c", "d", "ab", "a b", "a/a", "a/b/b/a", "b/a", "b/ab/d"} {
			WriteFile(t, folder, name, "")
		}
	}
	for _, name := range disagreements(t, dir) {
		folder, inner, _ := strings.Cut(name, "/")
		t.Errorf("under %q, git judges %q otherwise", ruleFiles[Must(strconv.Atoi(folder))(t)], inner)
	}
}
