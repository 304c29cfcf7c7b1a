package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/gitrepo"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/scratch"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

const (
	sweepEvery = 10 * time.Second
	// spotChecks is how many runs a sweep reads in case the notice of their end was lost. Each may decompress a file of the log.
	// It is fixed, so that parked runs cost nothing while they wait.
	spotChecks = 4
)

// folders has a worker's copies of travelling files. They are a cache, kept so that only changes move.
type folders struct {
	journal   *journal.Journal
	workspace string
	// temporary keeps the copies out of the workspace.
	temporary bool
	// shared is the workspace itself, for the runs whose files do not travel.
	shared sharedFolder

	firstUse chan struct{} // closed when root is made

	mu    sync.Mutex
	root  *scratch.Dir
	runs  map[string]*runFolders
	made  int
	ended map[string]bool // the runs among them whose end was heard of
}

func newFolders(j *journal.Journal, workspace string, temporary bool) *folders {
	return &folders{
		journal: j, workspace: workspace, temporary: temporary,
		firstUse: make(chan struct{}), runs: map[string]*runFolders{}, ended: map[string]bool{},
	}
}

// take returns a branch's folder, locked.
func (c *folders) take(run, branch string) (*folder, error) {
	for {
		f, err := c.find(run, branch)
		if err != nil {
			return nil, err
		}
		f.inUse.Lock()
		if !f.removed {
			return f, nil
		}
		f.done()
	}
}

func (c *folders) find(run, branch string) (*folder, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.root == nil {
		parent := c.workspace
		if _, inRepository := workspace.GitRoot(parent); inRepository || c.temporary {
			parent = os.TempDir()
		}
		root, err := scratch.New(parent)
		if err != nil {
			return nil, err
		}
		c.root = root
		close(c.firstUse)
	}
	if c.runs[run] == nil {
		c.made++ // a name of its own, since the last folder of this run may be in the middle of its removal
		dir := filepath.Join(c.root.Path, fmt.Sprint(run, ".", c.made))
		c.runs[run] = &runFolders{
			dir: dir, blobs: c.journal.BlobsKeptIn(run, filepath.Join(dir, "blobs")), workspace: c.workspace,
			branches: map[string]*folder{}, templates: map[origin]*gitrepo.Template{},
		}
	}
	of := c.runs[run]
	if of.branches[branch] == nil {
		of.branches[branch] = &folder{of: of, run: run, branch: branch, slot: filepath.Join(of.dir, "branch."+branch)}
	}
	return of.branches[branch], nil
}

func (c *folders) has(run, branch string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.runs[run] != nil && c.runs[run].branches[branch] != nil
}

// reclaim removes what killed workers have left where this one would put its folders, until ctx ends.
func (c *folders) reclaim(ctx context.Context) {
	for ok := true; ok; ok = bus.Sleep(ctx, sweepEvery) {
		scratch.Reclaim(c.workspace)
		scratch.Reclaim(os.TempDir())
	}
}

// sweep removes the folders of runs that have ended, until ctx ends.
func (c *folders) sweep(ctx context.Context) {
	select {
	case <-c.firstUse: // a worker without folders need not hear of every run's end
	case <-ctx.Done():
		return
	}
	var hearing sync.WaitGroup
	defer hearing.Wait()
	hearing.Go(func() {
		_ = c.journal.Hear(ctx, events.Done, func(at events.Address, _ *journal.Message) { // the spot checks make up for it
			if at.Branch == events.MainBranch {
				c.noteEnd(at.Run)
			}
		})
	})
	for bus.Sleep(ctx, sweepEvery) {
		for _, run := range c.runsToCheck() {
			c.removeIfEnded(ctx, run)
		}
	}
}

func (c *folders) noteEnd(run string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.runs[run] != nil {
		c.ended[run] = true
	}
}

// runsToCheck takes the runs whose end was heard of, and adds a few others, picked by the map's random order.
func (c *folders) runsToCheck() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	runs := slices.Collect(maps.Keys(c.ended))
	for run := range c.runs {
		if len(runs) == len(c.ended)+spotChecks {
			break
		}
		if !c.ended[run] {
			runs = append(runs, run)
		}
	}
	clear(c.ended)
	return runs
}

// removeIfEnded asks the log, since a run may have been retried after its end.
func (c *folders) removeIfEnded(ctx context.Context, run string) {
	if !c.hasEnded(ctx, run) {
		return
	}
	c.mu.Lock()
	var branches []*folder
	if of := c.runs[run]; of != nil {
		branches = slices.Collect(maps.Values(of.branches))
	}
	c.mu.Unlock()
	for _, f := range branches {
		if f.inUse.TryLock() {
			c.remove(f)
		} else {
			c.noteEnd(run) // for the next sweep
		}
	}
}

func (c *folders) hasEnded(ctx context.Context, run string) bool {
	last, err := c.journal.Last(ctx, run, events.MainBranch)
	if err != nil || last != nil && journal.MidRun(*last) {
		return false // without reading a turn that may be long
	}
	r, err := c.journal.Load(ctx, run)
	return errors.Is(err, journal.ErrNotFound) || err == nil && r.Main().Ended()
}

// remove deletes a folder that the caller has locked, and unlocks it.
func (c *folders) remove(f *folder) {
	defer f.done()
	if f.removed {
		return
	}
	f.removed = true
	scratch.RemoveTree(f.slot)
	if last := c.forget(f); last {
		scratch.RemoveTree(f.of.dir)
	}
}

// forget reports whether the folder was the last of its run.
func (c *folders) forget(f *folder) (last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(f.of.branches, f.branch)
	if len(f.of.branches) > 0 {
		return false
	}
	delete(c.runs, f.run)
	delete(c.ended, f.run)
	return true
}

func (c *folders) removeAll() {
	if c.root != nil {
		c.root.Remove()
	}
}
