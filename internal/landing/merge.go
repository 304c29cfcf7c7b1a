package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/filetree"
)

var errOldGit = errors.New("landing needs git 2.38 or later")

// A merge is two versions of a tree, joined.
type merge struct {
	tree string // with conflict markers, if there are conflicts
	// conflicts has paths from the top of the repository, and reasons has git's words for them.
	conflicts, reasons []string
	// ours and theirs are what git calls the two sides, in markers and reasons.
	ours, theirs string
	// uncommitted has those of the conflicts where the run began from a file that its base commit does not have.
	uncommitted []string
	// ignored has the run's new files that were left out, as git add would.
	ignored []string
}

// apply merges a run's changes onto a commit, which may be none.
func (r repository) apply(ctx context.Context, set changes.Set, onto string) (m merge, err error) {
	before, after := map[string]filetree.File{}, map[string]filetree.File{}
	for _, c := range set.Changes {
		name := path.Join(r.folderOf(set), c.Path)
		before[name], after[name] = c.Before, c.After
	}
	// With the rest of the base around the files, git can follow those that were renamed since.
	base, err := r.treeOf(ctx, cmp.Or(set.Base.Commit, onto))
	if err != nil {
		return m, err
	}
	if err := r.checkSubmodules(ctx, base, slices.Sorted(maps.Keys(after))); err != nil {
		return m, err
	}
	start, err := r.treeWith(ctx, base, set.Blobs, before)
	if err != nil {
		return m, err
	}
	result, err := r.treeWith(ctx, start, set.Blobs, after)
	if err != nil {
		return m, err
	}
	target, err := r.treeOf(ctx, onto)
	if err != nil {
		return m, err
	}
	ignored, err := r.ignoredNew(ctx, result, base, target)
	if err != nil {
		return m, err
	}
	if start, err = r.treeWithout(ctx, start, ignored); err != nil {
		return m, err
	}
	if result, err = r.treeWithout(ctx, result, ignored); err != nil {
		return m, err
	}
	m, err = r.merge(ctx, start, target, result)
	m.ignored = ignored
	if err != nil || len(m.conflicts) == 0 {
		return m, err
	}
	uncommitted, err := r.differing(ctx, base, start)
	m.uncommitted = among(m.conflicts, uncommitted)
	return m, err
}

// folderOf returns where a run's files belong. Those that came from no repository go where the user is.
func (r repository) folderOf(set changes.Set) string {
	if set.Base.Repository == "" {
		return r.inner
	}
	return set.Base.Dir
}

func (r repository) checkSubmodules(ctx context.Context, tree string, names []string) error {
	entries, err := r.list(ctx, "ls-tree", "-r", "-d", "-z", tree)
	for _, entry := range entries {
		about, dir, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(about, "160000 ") && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, dir+"/") }) {
			return refused("the run changed files of the submodule %s, which a commit here cannot hold: apply its diff by hand", dir)
		}
	}
	return err
}

// merge joins two trees that come from a third. git merge-tree takes only commits, so each gets one that nothing refers to.
func (r repository) merge(ctx context.Context, base, ours, theirs string) (m merge, err error) {
	nobody := r.with("GIT_AUTHOR_NAME=Baton", "GIT_AUTHOR_EMAIL=baton", "GIT_COMMITTER_NAME=Baton", "GIT_COMMITTER_EMAIL=baton")
	root, err := nobody.run(ctx, "commit-tree", "-m", "base", base)
	if err != nil {
		return m, err
	}
	if m.ours, err = nobody.run(ctx, "commit-tree", "-m", "ours", "-p", root, ours); err != nil {
		return m, err
	}
	if m.theirs, err = nobody.run(ctx, "commit-tree", "-m", "theirs", "-p", root, theirs); err != nil {
		return m, err
	}
	out, err := r.run(ctx, "merge-tree", "--write-tree", "--name-only", "-z", m.ours, m.theirs)
	switch {
	case err == nil:
		m.tree = strings.TrimRight(out, "\x00")
		return m, nil
	case exitedWith(err, 129):
		return m, errOldGit
	case !exitedWith(err, 1) || out == "":
		return m, err
	}
	paths, messages, _ := strings.Cut(out, "\x00\x00")
	fields := strings.Split(paths, "\x00")
	m.tree, m.conflicts = fields[0], fields[1:]
	for field := range strings.SplitSeq(messages, "\x00") {
		if strings.HasPrefix(field, "CONFLICT (") && strings.Contains(field, "): ") {
			m.reasons = append(m.reasons, strings.TrimSpace(field))
		}
	}
	if len(m.conflicts) == 0 { // as when a folder was split up
		return m, fmt.Errorf("git cannot merge the changes: %s", strings.Join(m.reasons, " "))
	}
	return m, nil
}

// differing returns the paths at which two trees differ.
func (g git) differing(ctx context.Context, from, to string) ([]string, error) {
	return g.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
}

// among returns those of the names that the other list has too.
func among(names, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return !found
	})
}
