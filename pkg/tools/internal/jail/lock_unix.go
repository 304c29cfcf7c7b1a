//go:build unix

package jail

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// patience bounds the wait for a lock, whose holder may be a stopped process.
const patience = 10 * time.Second

// Lock keeps other writers of the workspace, in any process, from coming
// between a check of a file and the write. It gives way rather than fail.
func (j *Jail) Lock(ctx context.Context) (unlock func()) {
	f, err := j.root.Open(".")
	if err != nil {
		return func() {}
	}
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < patience; time.Sleep(time.Millisecond) {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	return func() { _ = f.Close() }
}
