package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

// folders has a worker's copies of travelling files. They are a cache, kept so that only changes move.
type folders struct {
	journal   *journal.Journal
	workspace string
	// temporary keeps the copies out of the workspace.
	temporary bool

	mu   sync.Mutex
	root string
	all  map[string]*folder
}

// folder is one branch's copy. One turn at a time has it.
type folder struct {
	*filetree.Folder
	dir, run string
	inUse    sync.Mutex
	removed  bool
}

func (f *folder) done() { f.inUse.Unlock() }

// take returns a branch's folder, locked.
func (c *folders) take(run, branch string) (*folder, error) {
	for {
		f, err := c.find(run, branch)
		if err != nil {
			return nil, err
		}
		if f.inUse.Lock(); !f.removed {
			return f, nil
		}
		f.done()
	}
}

func (c *folders) find(run, branch string) (f *folder, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.root == "" {
		// Inside a repository, an agent's git commands would find that repository.
		parent := c.workspace
		if _, inRepository := workspace.GitRoot(parent); inRepository || c.temporary {
			parent = ""
		}
		if c.root, err = os.MkdirTemp(parent, "baton-work-"); err != nil {
			return nil, err
		}
		c.all = map[string]*folder{}
	}
	dir := filepath.Join(c.root, run+"."+branch)
	if c.all[dir] == nil {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
		c.all[dir] = &folder{Folder: filetree.NewFolder(dir, c.journal.Blobs(run)), dir: dir, run: run}
	}
	return c.all[dir], nil
}

// sweep removes the folders of runs that have ended.
func (c *folders) sweep(ctx context.Context) {
	for bus.Sleep(ctx, 10*time.Second) {
		c.mu.Lock()
		var all []*folder
		for _, f := range c.all {
			all = append(all, f)
		}
		c.mu.Unlock()
		for _, f := range all {
			r, err := c.journal.Load(ctx, f.run)
			if (errors.Is(err, journal.ErrNotFound) || err == nil && r.Main().Ended()) && f.inUse.TryLock() {
				c.remove(f)
			}
		}
	}
}

// remove deletes a folder that the caller has locked, and unlocks it.
func (c *folders) remove(f *folder) {
	defer f.done()
	if f.removed {
		return
	}
	removeTree(f.dir)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.all, f.dir)
	f.removed = true
}

func (c *folders) removeAll() {
	if c.root != "" {
		removeTree(c.root)
	}
}

// removeTree removes a folder, read-only folders within it included. What stays is only a cache.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// fetchFiles makes the branch's folder equal to its files as of the last finished call.
// If that keeps failing, the turn has no folder: it is left to other workers if
// the fault is this machine's, and otherwise the branch fails.
func (t *turn) fetchFiles() (err error) {
	if t.folder == nil {
		if t.folder, err = t.folders.take(t.branch.Run, t.branch.ID); err != nil {
			return t.leaveToOthers(err)
		}
	}
	if err = t.retryTransfer(func() error { return t.folder.Checkout(t.stop.bus, t.branch.Progress.Files.Tree) }); err == nil || t.stop.bus.Err() != nil {
		return err
	}
	t.folders.remove(t.folder) // a part of the files would only take up room
	t.folder = nil
	if ofThisMachine(err) {
		return t.leaveToOthers(err)
	}
	_, err = t.tryAppend(t.run.Abort(t.branch, fmt.Sprintf("the run's files cannot be fetched: %v", err)))
	return err
}

// ofThisMachine tells a disk that is full, read-only or failing from files that no disk would take.
func ofThisMachine(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && errno != syscall.ENAMETOOLONG
}

// leaveToOthers records what the turn waits for, so that its delivery goes back.
func (t *turn) leaveToOthers(cause error) error {
	const wanted = "a worker that can write the run's files"
	// The first cause stays, or two such workers would add events by turns.
	if !strings.HasPrefix(t.branch.Turn.Wait.Detail, wanted) {
		t.log.Warn().Err(cause).Msg("cannot write a run's files here; leaving its turn to other workers")
		host, _ := os.Hostname()
		reason := fmt.Sprintf("%s (on %s: %s)", wanted, host, events.Shorten(cause.Error(), 300))
		if stored, err := t.tryAppend(events.TurnBlocked{Reason: reason}); !stored {
			return err
		}
	}
	return errUnfit
}

// saveFiles stores what a call changed, and returns the new tree, or nil if it is the same.
// If the files cannot be stored, the call fails and says so: they would be lost at the next handoff.
func (t *turn) saveFiles(f *events.ToolFinished) (*string, error) {
	var tree string
	known := t.folder.Stranded()
	// A transfer that waits for room in the store must end with its run, so that its chunks are dropped.
	saving, stop := context.WithCancel(t.stop.bus)
	defer stop()
	defer context.AfterFunc(t.ctx, func() {
		if errors.Is(context.Cause(t.ctx), errUnwanted) {
			stop()
		}
	})()
	err := t.retryTransfer(func() (err error) {
		tree, err = t.folder.Snapshot(saving)
		return err
	})
	f.Output += strandedNotice(known, t.folder.Stranded())
	switch {
	case t.stop.bus.Err() != nil:
		return nil, context.Cause(t.stop.bus)
	case err != nil:
		f.Success, f.Error = false, fmt.Sprintf("the files cannot be saved, and will not reach the next agent: %v", err)
	case tree != t.branch.Progress.Files.Tree:
		return &tree, nil
	}
	return nil, nil
}

// strandedNotice tells an agent of the links that its call has made in vain.
func strandedNotice(before, after []string) string {
	var names []string
	for _, name := range after {
		if !slices.Contains(before, name) {
			names = append(names, strconv.Quote(name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "\n[These links could lead out of the workspace, and will not reach the next agent: " + events.Shorten(strings.Join(names, ", "), 300) + "]"
}

// retryTransfer repeats a transfer that a change of connection may have broken off.
func (t *turn) retryTransfer(transfer func() error) error {
	for failures := 0; ; {
		session := t.bus.Session()
		err := transfer()
		if session.Err() == nil && t.life.alive() {
			failures++
		}
		if err == nil || failures == 3 || !bus.Sleep(t.stop.bus, 100*time.Millisecond) {
			return err
		}
	}
}
