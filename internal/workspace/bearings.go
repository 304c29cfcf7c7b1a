package workspace

import (
	"cmp"
	"context"
	"io/fs"
	"strings"

	"example.com/baton/internal/gitrepo"
)

// Bearings returns lines that tell a newcomer what is in dir: its git branch and status, and a short listing.
func Bearings(ctx context.Context, dir string) []string {
	repo, ok := gitrepo.Of(dir)
	if !ok {
		return []string{"It is not a git repository.", Listing(dir)}
	}
	branch, head := repo.Head()
	git := "Git: branch " + oneLine(cmp.Or(branch, "none")) + ", at commit " + cmp.Or(short(head), "none yet")
	switch changed, err := repo.Uncommitted(ctx); {
	case err != nil:
		git += "; its status cannot be read (" + oneLine(err.Error()) + ")"
	case len(changed) == 0:
		git += "; nothing is uncommitted"
	default:
		git += "; uncommitted: " + names(changed, 15)
	}
	return []string{git, Listing(dir)}
}

// Listing returns a line that names what is at the top of dir.
func Listing(dir string) string {
	f := openFolder(dir)
	defer f.close()
	if f.err != nil {
		return "The folder cannot be read."
	}
	entries, _ := fs.ReadDir(f.root.FS(), ".") // what could be read is listed
	var shown []string
	for _, entry := range entries {
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			shown = append(shown, entry.Name()+"/")
		default:
			shown = append(shown, entry.Name())
		}
	}
	return "It holds, without names that start with a dot: " + cmp.Or(names(shown, 40), "nothing")
}

func names(paths []string, most int) string {
	paths = atMost(most, paths)
	for i, name := range paths {
		paths[i] = oneLine(name)
	}
	return strings.Join(paths, ", ")
}
