//go:build unix

package jail

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// patience bounds the wait for a lock, whose holder may be a stopped process.
const patience = 10 * time.Second

// Lock keeps other writers, in any process, from coming between a check of an
// existing file and the write. It gives way rather than fail.
func (j *Jail) Lock(ctx context.Context, name string) (unlock func()) {
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < patience; time.Sleep(time.Millisecond) {
		f, err := j.Open(name)
		if err != nil {
			break
		}
		err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if !errors.Is(err, unix.EWOULDBLOCK) && !j.replaced(name, f) {
			return func() { _ = f.Close() }
		}
		_ = f.Close()
	}
	return func() {}
}

// replaced reports whether name has become another file than f.
func (j *Jail) replaced(name string, f *os.File) bool {
	opened, openedErr := f.Stat()
	named, namedErr := j.Stat(name)
	return openedErr == nil && namedErr == nil && !os.SameFile(opened, named)
}
