package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.com/baton/internal/control"
	"example.com/baton/internal/gitrepo"
	"example.com/baton/pkg/events"
)

// reflogAction marks the moves of a branch that Baton made.
const reflogAction = "baton land"

// A repository runs git at the top of a work tree.
type repository struct {
	git
	inner     string // the folder from which it was opened: empty, or ending in a slash
	commonDir string
}

func open(ctx context.Context, dir string) (repository, error) {
	if _, err := os.Stat(dir); err != nil {
		return repository{}, err
	}
	out, err := git{dir: dir}.run(ctx, "rev-parse", "--show-toplevel", "--show-prefix", "--path-format=absolute", "--git-common-dir")
	if exitedWith(err, 128) {
		dir, _ = filepath.Abs(dir)
		return repository{}, refused("%s is no git repository to land in (%v)", dir, err)
	}
	if err != nil {
		return repository{}, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return repository{}, errOldGit
	}
	return repository{git{dir: lines[0]}, lines[1], lines[2]}, nil
}

// find returns the repository to land in: that of dir, or with none given, the
// first that has the run's base, of the one here and the one that the run came from.
func find(ctx context.Context, dir string, base events.Base) (repository, error) {
	if err := gitrepo.CheckBase(base); err != nil {
		return repository{}, fmt.Errorf("the run's base: %w", err)
	}
	r, err := openAt(ctx, cmp.Or(dir, "."), base)
	if dir == "" && base.Repository != "" && (err != nil || base.Commit == "") {
		if origin, err := openAt(ctx, strings.TrimSuffix(base.Repository, string(filepath.Separator)+".git"), base); err == nil {
			return origin, nil
		}
	}
	return r, err
}

func openAt(ctx context.Context, dir string, base events.Base) (repository, error) {
	r, err := open(ctx, dir)
	if err != nil || base.Commit == "" {
		return r, err
	}
	found, err := r.with("GIT_NO_LAZY_FETCH=1").resolve(ctx, base.Commit+"^{commit}") // its settings are not checked yet
	if err == nil && found == "" {
		err = refused("%s does not have commit %.12s, from which the run started: fetch it, or land in another repository", r.dir, base.Commit)
	}
	return r, err
}

// lock keeps other landings out until unlock is called, or this process dies.
func (r repository) lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	lock := flock.New(filepath.Join(r.commonDir, "baton-land.lock"), flock.SetPermissions(0o666))
	free, err := lock.TryLock()
	if err == nil && !free {
		waiting()
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}

func ref(branch string) string { return "refs/heads/" + branch }

// head returns the commit of a branch that must exist.
func (r repository) head(ctx context.Context, branch string) (string, error) {
	id, err := r.run(ctx, "show-ref", "--verify", "--hash", ref(branch))
	if exitedWith(err, 128) {
		err = refused("%s has no branch %.80q", r.dir, branch)
	}
	return id, err
}

// headOrNone is head, but gives "" for a branch that is checked out and has no commit yet, as after git init.
func (r repository) headOrNone(ctx context.Context, branch string) (string, error) {
	id, err := r.head(ctx, branch)
	if errors.Is(err, control.ErrRefused) {
		if dir, _ := r.checkoutOf(ctx, branch); dir != "" {
			return "", nil
		}
	}
	return id, err
}

// commit makes a commit as the user, signed if theirs are.
func (r repository) commit(ctx context.Context, tree, parent, message string) (string, error) {
	args := []string{tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	sign, err := r.run(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if sign == "true" {
		args = append(args, "--gpg-sign")
	}
	return r.reading(message).run(ctx, "commit-tree", args...)
}

// setRef moves a branch that is not checked out, if it is still at from. With no from, it must not exist.
func (r repository) setRef(ctx context.Context, branch, from, to string) error {
	_, err := r.run(ctx, "update-ref", "--create-reflog", "-m", reflogAction, ref(branch), to, from)
	return err
}

// untouched reports whether the last to move a branch was Baton.
func (r repository) untouched(ctx context.Context, branch string) (bool, error) {
	last, err := r.run(ctx, "log", "--walk-reflogs", "--max-count=1", "--no-show-signature", "--format=%gs", ref(branch), "--")
	return last == reflogAction, err
}
