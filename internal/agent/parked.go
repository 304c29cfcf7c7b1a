package agent

import (
	"slices"
	"sync"

	"example.com/baton/internal/run"
)

// mostParked bounds the memory that a worker spends on turns that it does not hold.
const mostParked = 128

// parked has the folds of the long turns that this worker parked last, so that waking one does not read it all again.
type parked struct {
	mu    sync.Mutex
	folds []*run.Branch // oldest first
}

// keep takes a fold over, if it is worth keeping. The caller must not use it again.
func (p *parked) keep(b *run.Branch) {
	if !b.Turn.Wait.Parked() || b.Ended() || b.Turn.Short() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.folds) == mostParked {
		p.folds = slices.Delete(p.folds, 0, 1)
	}
	p.folds = append(p.folds, b)
}

// take hands over the fold that was kept of a branch, or nil.
func (p *parked) take(id, branch string) *run.Branch {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.folds, func(b *run.Branch) bool { return b.Run == id && b.ID == branch })
	if i < 0 {
		return nil
	}
	b := p.folds[i]
	p.folds = slices.Delete(p.folds, i, i+1)
	return b
}
