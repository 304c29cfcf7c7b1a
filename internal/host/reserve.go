package host

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"example.com/baton/internal/bus"
)

const (
	mib = 1 << 20
	// ample is the free room above which no reserve is laid in.
	ample = 1 << 30
)

// disk is the size of a file system, and how much of it is free.
type disk struct{ size, free int64 }

// reserveSize is what a cancel, a prune and the compaction after it may need.
func (d disk) reserveSize() int64 { return min(max(d.size/32, 2*mib), 16*mib) }

// margin is left free for writes that are under way, and for leases and the run index, which never wait.
func (d disk) margin() int64 { return min(max(d.size/64, mib), 64*mib) }

// reserve is a file that keeps room on the store's disk, also from other programs.
type reserve struct {
	dir     string
	measure func(dir string) (disk, error)

	mu sync.Mutex
}

func (r *reserve) path() string { return filepath.Join(r.dir, "reserve") }

func (r *reserve) held() int64 {
	info, err := os.Stat(r.path())
	if err != nil {
		return 0
	}
	return info.Size()
}

// balance returns the room for new work. It fills the reserve while there is some, and
// gives half of it up when there is none, so that the server can still start and answer.
func (r *reserve) balance() bus.Room {
	r.mu.Lock()
	defer r.mu.Unlock()
	d, err := r.measure(r.dir)
	if err != nil || d.size == 0 { // some file systems do not tell
		return bus.Room{Bytes: bus.NoLimit}
	}
	held, kept := r.held(), d.reserveSize()+d.margin()
	left := d.free + held - kept
	if left <= 0 {
		r.shrink(d.reserveSize() / 2)
		return bus.Room{Lack: fmt.Sprintf("the disk of %s has %s free, and new work needs more than %s", r.dir, inMiB(d.free+held), inMiB(kept))}
	}
	if held < d.reserveSize() && d.free < ample {
		r.grow(d.reserveSize() - held)
	}
	return bus.Room{Bytes: left}
}

// draw gives up all that is left. The next balance that finds room lays it in again.
func (r *reserve) draw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shrink(0)
}

func (r *reserve) shrink(to int64) {
	if r.held() > to {
		_ = os.Truncate(r.path(), to) // if it fails, so do the writes, which say why
	}
}

// grow writes random bytes, since a file system that compresses would keep no room for zeros.
func (r *reserve) grow(by int64) {
	if f, err := os.OpenFile(r.path(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = io.CopyN(f, rand.Reader, by) // the next balance goes on where this stopped
		_ = f.Close()
	}
}

func inMiB(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/mib) }
