package landing

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/baton/internal/changes"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Rebase returns new files for a run that has ended. They start from the head of the branch o.Into, which seed
// stores, and hold the run's changes, with markers where the two conflict. The repository stays as it is.
func Rebase(ctx context.Context, reader changes.Reader, id string, o Options, seed func(dir string) (*events.Files, error)) (*run.NewBase, error) {
	w, done, err := begin(ctx, reader, id, o, func() {})
	if err != nil {
		return nil, err
	}
	defer done()
	head, err := w.head(ctx, o.Into)
	if err != nil {
		return nil, err
	}
	rest, err := w.remainder(ctx, head)
	if err != nil {
		return nil, err
	}
	m, err := w.apply(ctx, rest.Set, head)
	if err != nil {
		return nil, err
	}
	base := &run.NewBase{Hops: w.run.Hops}
	names := strings.NewReplacer(m.ours, o.Into, m.theirs, w.ownBranch())
	for _, reason := range m.reasons {
		base.Conflicts = append(base.Conflicts, names.Replace(reason))
	}
	return base, w.inScratch(ctx, head, func(top string) error {
		dir := filepath.Join(top, w.folderOf(w.all))
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		if base.Files, err = seed(dir); err != nil {
			return err
		}
		base.Files.Base.Branch = o.Into
		folder := filetree.NewFolder(dir, reader.Journal.Blobs(id))
		if err := folder.Checkout(ctx, base.Files.Seed); err != nil { // so that it stores only what differs
			return err
		}
		if _, err := (git{dir: top}).run(ctx, "read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", m.tree); err != nil {
			return err
		}
		if err := relabel(top, m.conflicts, names); err != nil {
			return err
		}
		base.Files.Tree, err = folder.Snapshot(ctx)
		return err
	})
}

// relabel names the sides of each conflict by their branches.
func relabel(dir string, conflicts []string, names *strings.Replacer) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range conflicts {
		data, err := root.ReadFile(name)
		if err != nil || !bytes.Contains(data, []byte("<<<<<<<")) {
			continue // not every conflict leaves a file with markers
		}
		if err := root.WriteFile(name, []byte(names.Replace(string(data))), 0o666); err != nil {
			return err
		}
	}
	return nil
}
