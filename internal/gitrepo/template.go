package gitrepo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/baton/pkg/events"
)

// installedMark is the file by which a .git is known to be a run's own.
const installedMark = "baton-own-folder"

// A Template is what the .git of each of a run's folders is made from: the base's commit as its head, and the
// run's seed as its index. It borrows the objects of the user's repository, and writes nothing there.
//
// Agents can write a folder's .git, so Baton never runs git on that, only on the template.
type Template struct {
	dir  string
	base events.Base
	// HasHistory is false if the base's commit is not on this machine. The seed is then the only commit.
	HasHistory bool
}

// NewTemplate makes a template in dir. The work tree at top must hold the seed and nothing else.
// The commit is looked for where the base says, and then in the repository around workspace.
func NewTemplate(ctx context.Context, dir, top string, base events.Base, workspace string) (*Template, error) {
	t := &Template{dir: dir, base: base}
	if err := t.init(ctx, top); err != nil {
		return nil, err
	}
	nearby, _ := Find(workspace)
	for _, source := range []string{base.Repository, nearby.commonDir} {
		if !t.HasHistory && base.Commit != "" && filepath.IsAbs(source) {
			var err error
			if t.HasHistory, err = t.borrow(ctx, top, source); err != nil {
				return nil, err
			}
		}
	}
	if t.HasHistory {
		if err := t.readCommit(ctx, top); err != nil {
			return nil, err
		}
	}
	// With that threshold the new objects go into one pack, not a file each.
	if _, err := t.git(ctx, top, "", "-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "--all", "--force", "."); err != nil {
		return nil, err
	}
	if !t.HasHistory && base.Commit != "" {
		_, err := t.git(ctx, top, "", "commit", "--quiet", "--allow-empty", "--message", "The files that the run started with")
		return t, err
	}
	return t, nil
}

func (t *Template) init(ctx context.Context, top string) error {
	if err := errors.Join(os.RemoveAll(t.dir), os.MkdirAll(filepath.Join(t.dir, "info"), 0o777)); err != nil {
		return err
	}
	args := []string{"init", "--quiet", "--bare", "--template="}
	if len(t.base.Commit) == 2*sha256.Size {
		args = append(args, "--object-format=sha256")
	}
	if _, err := output(command(ctx, t.dir, args)); err != nil {
		return err
	}
	const settings = "[core]\nbare = false\nsafecrlf = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[commit]\ngpgSign = false\n" +
		"[user]\nname = Baton agent\nemail = agent@baton.invalid\n"
	config := string(readWhole(filepath.Join(t.dir, "config"))) + settings
	if err := errors.Join(t.write("config", config), t.write("info/exclude", t.base.Ignore), t.write(installedMark, "")); err != nil {
		return err
	}
	_, err := t.git(ctx, top, "", "symbolic-ref", "HEAD", "refs/heads/"+cmp.Or(t.base.Branch, "baton"))
	return err
}

// borrow takes the objects, branches and tags of the git directory source, if that has the base's commit.
func (t *Template) borrow(ctx context.Context, top, source string) (bool, error) {
	if err := t.write(alternates, filepath.Join(source, "objects")+"\n"); err != nil {
		return false, err
	}
	if _, err := t.git(ctx, top, "", "cat-file", "-e", t.base.Commit+"^{tree}"); err != nil {
		return false, cmp.Or(ctx.Err(), t.write(alternates, ""))
	}
	// What cannot be read of these is done without.
	user := Repository{Dir: top}
	refs, _ := user.git(ctx, "--git-dir", source, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	for _, name := range []string{"core.autocrlf", "core.fileMode"} { // without these, the user's clean files could look changed
		if value, err := user.git(ctx, "--git-dir", source, "config", name); err == nil {
			_, _ = t.git(ctx, top, "", "config", name, strings.TrimSpace(value))
		}
	}
	if shallow := readWhole(filepath.Join(source, "shallow")); shallow != nil {
		if err := t.write("shallow", string(shallow)); err != nil {
			return false, err
		}
	}
	return true, t.write("packed-refs", refs)
}

// readCommit makes the base's commit the head and the index.
func (t *Template) readCommit(ctx context.Context, top string) error {
	setHead := []string{"update-ref", "HEAD", t.base.Commit}
	if t.base.Branch == "" { // detached like the user's: a branch of ours could clash with one of theirs
		setHead = []string{"update-ref", "--no-deref", "HEAD", t.base.Commit}
	}
	for _, args := range [][]string{setHead, {"read-tree", t.base.Commit}} {
		if _, err := t.git(ctx, top, "", args...); err != nil {
			return err
		}
	}
	if t.base.Dir != "" { // the rest of the work tree is not there, and must not look deleted
		paths, err := t.git(ctx, top, "", "ls-files", "-z", "--full-name", "--", top)
		if err != nil {
			return err
		}
		var outside strings.Builder
		for name := range strings.SplitSeq(paths, "\x00") {
			if name != "" && !strings.HasPrefix(name, t.base.Dir+"/") {
				outside.WriteString(filepath.Join(top, name) + "\x00")
			}
		}
		if _, err := t.git(ctx, top, outside.String(), "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
			return err
		}
	}
	// After this, git add reads only the files that differ.
	_, err := t.git(ctx, top, "", refresh...)
	return err
}

// refresh does not preload the index, which would look at each changed file twice.
var refresh = []string{"-c", "core.preloadIndex=false", "update-index", "-q", "--ignore-submodules", "--refresh"}

// Install gives the work tree at top a new .git, in place of whatever has become of the last one.
// What git knows of the files' times is kept in the file index, from one call to the next.
func (t *Template) Install(ctx context.Context, top, index string) error {
	if !isRegular(index) {
		if err := copyIndex(filepath.Join(t.dir, "index"), index); err != nil {
			return err
		}
	}
	cmd := command(ctx, top, append([]string{"--git-dir", t.dir, "--work-tree", top}, refresh...))
	cmd.Env = append(cmd.Env, noSettings, "GIT_INDEX_FILE="+index)
	if _, err := output(cmd); err != nil {
		return err
	}
	// It is made aside, since a command may have left links in the work tree.
	fresh := &Template{dir: index + ".git"}
	if err := errors.Join(os.RemoveAll(fresh.dir), t.copyTo(fresh)); err != nil {
		return err
	}
	if err := errors.Join(fresh.write(alternates, filepath.Join(t.dir, "objects")+"\n"), copyIndex(index, filepath.Join(fresh.dir, "index"))); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(top, ".git")); err != nil {
		return err
	}
	return os.Rename(fresh.dir, filepath.Join(top, ".git"))
}

// copyTo copies all but the objects and the index.
func (t *Template) copyTo(other *Template) error {
	return fs.WalkDir(os.DirFS(t.dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "index":
			return err
		case name == "objects":
			return fs.SkipDir
		case d.IsDir():
			return os.MkdirAll(filepath.Join(other.dir, name), 0o777)
		}
		return other.write(name, string(readWhole(filepath.Join(t.dir, name))))
	})
}

// copyIndex keeps the time, by which git tells which files were too young for their own times to be trusted.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return nil // git writes no index for an empty seed
	}
	if err := os.WriteFile(to, readWhole(from), 0o666); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

func (t *Template) write(name, content string) error {
	name = filepath.Join(t.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666))
}

// noSettings, with no HOME, leaves git only the template's own settings.
const noSettings = "GIT_CONFIG_NOSYSTEM=1"

// git runs in the run's folder within top.
func (t *Template) git(ctx context.Context, top, stdin string, args ...string) (string, error) {
	cmd := command(ctx, filepath.Join(top, t.base.Dir), append([]string{"--git-dir", t.dir, "--work-tree", top}, args...))
	cmd.Env, cmd.Stdin = append(cmd.Env, noSettings), strings.NewReader(stdin)
	out, err := output(cmd)
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}

func (r Repository) isInstalled() bool { return isRegular(filepath.Join(r.gitDir, installedMark)) }
