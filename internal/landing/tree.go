package landing

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/gitrepo"
)

// treeWith returns a tree with some paths replaced. The files pass through git's filters, as with git add.
func (r repository) treeWith(ctx context.Context, tree string, blobs filetree.Blobs, files map[string]filetree.File) (string, error) {
	g, done, err := r.withEmptyWorkTree(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if err := filetree.Write(ctx, blobs, g.dir, files); err != nil {
		return "", err
	}
	var gone, present []string
	for name, f := range files {
		if f.Exists() {
			present = append(present, name)
		} else {
			gone = append(gone, name)
		}
	}
	return g.stage(ctx, tree, gone, present)
}

func (g git) treeWithout(ctx context.Context, tree string, names []string) (string, error) {
	if len(names) == 0 {
		return tree, nil
	}
	return g.stage(ctx, tree, names, nil)
}

// stage returns a tree without some paths, and with others as the work tree has them.
func (g git) stage(ctx context.Context, tree string, gone, present []string) (string, error) {
	g, done, err := g.withIndexOf(ctx, tree)
	if err != nil {
		return "", err
	}
	defer done()
	if _, err := g.reading(nulEnded(gone)).run(ctx, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	if _, err := g.reading(nulEnded(present)).run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

// ignoredNew returns the files of a tree that none of some others has, and that its own ignore files or the user's name.
// A run has such files if it made them before their rule, or if the rule is a global one, which workers do not read.
func (r repository) ignoredNew(ctx context.Context, tree string, others ...string) ([]string, error) {
	g, removeWorkTree, err := r.withEmptyWorkTree(ctx)
	if err != nil {
		return nil, err
	}
	defer removeWorkTree()
	g, removeIndex, err := g.withIndexOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	defer removeIndex()
	all, err := g.list(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	ignoreFiles := slices.DeleteFunc(all, func(name string) bool { return path.Base(name) != gitrepo.IgnoreFile })
	if _, err := g.reading(nulEnded(ignoreFiles)).run(ctx, "checkout-index", "-z", "--stdin"); err != nil {
		return nil, err
	}
	ignored, err := g.list(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	if err != nil || len(ignored) == 0 {
		return nil, err
	}
	for _, other := range others {
		added, err := g.list(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", other, tree)
		if err != nil {
			return nil, err
		}
		ignored = among(ignored, added)
	}
	return ignored, nil
}

// withEmptyWorkTree runs git in a new folder, until done is called.
func (r repository) withEmptyWorkTree(ctx context.Context) (g git, done func(), err error) {
	gitDir, err := r.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return git{}, nil, err
	}
	dir, err := os.MkdirTemp("", "baton-land-")
	if err != nil {
		return git{}, nil, err
	}
	return git{dir: dir}.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir), func() { _ = os.RemoveAll(dir) }, nil
}

// withIndexOf gives git an index of its own, which starts as a tree, until done is called.
func (g git) withIndexOf(ctx context.Context, tree string) (_ git, done func(), err error) {
	dir, err := os.MkdirTemp("", "baton-land-")
	if err != nil {
		return git{}, nil, err
	}
	done = func() { _ = os.RemoveAll(dir) }
	g = g.with("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if _, err := g.run(ctx, "read-tree", "--no-sparse-checkout", tree); err != nil {
		done()
		return git{}, nil, err
	}
	return g, done, nil
}
