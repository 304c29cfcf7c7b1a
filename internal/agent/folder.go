package agent

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"example.com/baton/internal/filetree"
	"example.com/baton/internal/gitrepo"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/scratch"
	"example.com/baton/pkg/events"
)

// runFolders is what a worker has of one run. On disk:
//
//	blobs/                what was fetched
//	git-N/                the template of .git, for the Nth origin
//	branch.NAME/files/    the top of a branch's work tree, with its .git
//	branch.NAME/index     what git knows of those files' times
type runFolders struct {
	dir       string
	blobs     *journal.Blobs
	workspace string             // the worker's, which may be a clone of the run's repository
	branches  map[string]*folder // under the lock of [folders]

	mu        sync.Mutex
	templates map[origin]*gitrepo.Template
}

// An origin is what a run's files started from. It changes when a run is continued on a new base.
type origin struct {
	seed string
	base events.Base
}

// folder is one branch's copy. One turn at a time has it.
type folder struct {
	*filetree.Folder // nil until the first checkout
	of               *runFolders
	run, branch      string
	slot             string // all that is the branch's own
	dir              string // where agents work: the top of the work tree, or below it
	inUse            sync.Mutex
	removed          bool

	origin origin
	// git is nil if the folder is no repository. gitFor is the turn for which its .git was made.
	git    *gitrepo.Template
	gitFor uint64

	prepared bool
	// unrecorded is what prepare made of a tree. It reaches the log with the next call that can change files.
	unrecorded struct{ from, to string }
	// lastCall is the latest call that the ignored files here are in step with.
	lastCall string
	// notice is what the model has yet to be told.
	notice string
}

func (f *folder) done() { f.inUse.Unlock() }

func (f *folder) top() string { return filepath.Join(f.slot, "files") }

// checkout makes the folder equal to a branch's files.
func (f *folder) checkout(ctx context.Context, files events.Files) error {
	if err := f.startFrom(origin{files.Seed, files.Base}); err != nil {
		return err
	}
	if f.prepared && files.Tree == f.unrecorded.from {
		return f.Checkout(ctx, f.unrecorded.to)
	}
	return f.Checkout(ctx, files.Tree)
}

// startFrom empties the folder, unless it is of that origin.
func (f *folder) startFrom(o origin) error {
	if f.Folder != nil && f.origin == o {
		return nil
	}
	if err := gitrepo.CheckBase(o.base); err != nil {
		return err
	}
	scratch.RemoveTree(f.slot)
	f.dir = filepath.Join(f.top(), filepath.FromSlash(o.base.Dir))
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	f.Folder, f.origin = filetree.NewFolder(f.dir, f.of.blobs), o
	f.git, f.gitFor, f.prepared, f.lastCall = nil, 0, false, ""
	return nil
}
