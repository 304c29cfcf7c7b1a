package agent

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/filetree"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
)

const (
	sweepEvery = 10 * time.Second
	// spotChecks is how many runs a sweep reads in case the notice of their end was lost.
	// It is fixed, so that parked runs cost nothing while they wait.
	spotChecks = 16
)

// folders has a worker's copies of travelling files. They are a cache, kept so that only changes move.
type folders struct {
	journal   *journal.Journal
	workspace string
	// temporary keeps the copies out of the workspace.
	temporary bool

	firstUse chan struct{} // closed when root is made

	mu    sync.Mutex
	root  string
	runs  map[string]map[string]*folder // by run and branch
	ended map[string]bool               // the runs among them whose end was heard of
}

func newFolders(j *journal.Journal, workspace string, temporary bool) *folders {
	return &folders{
		journal: j, workspace: workspace, temporary: temporary,
		firstUse: make(chan struct{}), runs: map[string]map[string]*folder{}, ended: map[string]bool{},
	}
}

// folder is one branch's copy. One turn at a time has it.
type folder struct {
	*filetree.Folder
	dir, run, branch string
	inUse            sync.Mutex
	removed          bool
}

func (f *folder) done() { f.inUse.Unlock() }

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
	if c.root == "" {
		// Inside a repository, an agent's git commands would find that repository.
		parent := c.workspace
		if _, inRepository := workspace.GitRoot(parent); inRepository || c.temporary {
			parent = ""
		}
		root, err := os.MkdirTemp(parent, "baton-work-")
		if err != nil {
			return nil, err
		}
		c.root = root
		close(c.firstUse)
	}
	if f := c.runs[run][branch]; f != nil {
		return f, nil
	}
	dir := filepath.Join(c.root, run+"."+branch)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if c.runs[run] == nil {
		c.runs[run] = map[string]*folder{}
	}
	f := &folder{Folder: filetree.NewFolder(dir, c.journal.Blobs(run)), dir: dir, run: run, branch: branch}
	c.runs[run][branch] = f
	return f, nil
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
		_ = c.journal.HearEnds(ctx, func(run string, _ *journal.Message) { c.noteEnd(run) }) // the spot checks make up for it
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
	branches := slices.Collect(maps.Values(c.runs[run]))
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
	removeTree(f.dir)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.runs[f.run], f.branch)
	if len(c.runs[f.run]) == 0 {
		delete(c.runs, f.run)
		delete(c.ended, f.run)
	}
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
