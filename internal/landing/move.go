package landing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/changes"
)

var errMoved = errors.New("the branch has moved")

// A move takes a branch from a commit, which may be none, to one that follows it, with its checkout if it has one.
type move struct {
	repository
	branch, from, to string

	checkout git
	// inPlace has the uncommitted files that hold their change already, as after a run in the shared workspace.
	inPlace []string
}

// plan changes nothing. It refuses a move that would overwrite uncommitted work.
func (m *move) plan(ctx context.Context) error {
	head, err := m.headOrNone(ctx, m.branch)
	switch {
	case err != nil:
		return err
	case head != m.from:
		return errMoved
	case m.beingRebased(m.branch):
		return refused("%s is being rebased: finish that, and land again", m.branch)
	}
	dir, err := m.checkoutOf(ctx, m.branch)
	m.checkout, m.inPlace = git{dir: dir}, nil
	if err != nil || dir == "" {
		return err
	}
	blocked, err := m.sortUncommitted(ctx)
	if err == nil && len(blocked) > 0 {
		err = refused("landing on %s would overwrite uncommitted work in %s: %s. Commit it or put it aside, and land again", m.branch, dir, changes.List(blocked))
	}
	return err
}

// sortUncommitted looks at the uncommitted files that the move changes. It sets inPlace, and returns the others.
func (m *move) sortUncommitted(ctx context.Context) (blocked []string, err error) {
	from, err := m.treeOf(ctx, m.from)
	if err != nil {
		return nil, err
	}
	changed, err := m.differing(ctx, from, m.to)
	if err != nil {
		return nil, err
	}
	args := []string{"--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"}
	if m.from == "" { // for a first commit, git merge does not spare ignored files
		args = append(args, "--ignored")
	}
	status, err := m.checkout.list(ctx, "status", args...)
	if err != nil {
		return nil, err
	}
	var dirty, staged []string
	for _, line := range status {
		dirty = append(dirty, line[len("XY "):])
		if !strings.Contains(" ?!", line[:1]) {
			staged = append(staged, line[len("XY "):])
		}
	}
	if dirty = among(changed, dirty); len(dirty) == 0 {
		return nil, nil
	}
	// A file holds its change if merging that in would leave it as it is.
	onDisk, err := m.checkout.stage(ctx, from, nil, dirty)
	if err != nil {
		return nil, err
	}
	merged, err := m.merge(ctx, from, onDisk, m.to+"^{tree}")
	if err != nil {
		return nil, err
	}
	lacking, err := m.differing(ctx, onDisk, merged.tree)
	if err != nil {
		return nil, err
	}
	stagedOtherwise, err := m.checkout.list(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", m.to)
	m.inPlace = slices.DeleteFunc(slices.Clone(dirty), func(name string) bool { return slices.Contains(staged, name) })
	return among(dirty, slices.Concat(lacking, merged.conflicts, among(staged, stagedOtherwise))), err
}

// make moves the branch. Once it has begun it is not cut off, which could leave a checkout half done.
func (m *move) make(ctx context.Context) error {
	if err := m.plan(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	var err error
	if m.checkout.dir == "" {
		err = m.setRef(ctx, m.branch, m.from, m.to)
	} else {
		err = m.fastForward(ctx)
	}
	if head, _ := m.head(ctx, m.branch); err != nil && head != m.from {
		return errMoved
	}
	return err
}

// fastForward leaves the last word to git, which refuses to overwrite what plan could not see: ignored files, and the latest edits.
func (m *move) fastForward(ctx context.Context) error {
	if err := m.index(ctx, m.to); err != nil { // git leaves a file alone if its index entry is the new one
		return err
	}
	_, err := m.checkout.with("GIT_REFLOG_ACTION="+reflogAction).run(ctx, "merge",
		"--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", m.to)
	if err != nil {
		err = refused("%s in %s cannot be moved: %s", m.branch, m.checkout.dir, strings.Join(strings.Fields(err.Error()), " "))
		return errors.Join(err, m.index(ctx))
	}
	return nil
}

// index sets the index entries of the files in place to those of a commit: by default the head, even if there is none.
func (m *move) index(ctx context.Context, commit ...string) error {
	if len(m.inPlace) == 0 {
		return nil
	}
	args := append([]string{"--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"}, commit...)
	if _, err := m.checkout.reading(nulEnded(m.inPlace)).run(ctx, "reset", args...); err != nil {
		return fmt.Errorf("update the index of %s: %w", m.checkout.dir, err)
	}
	return nil
}
