package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A ledger lists the stand-ins of a workspace: empty folders made only so that
// a protected folder which does not exist yet can be mounted.
//
// Removing one would undo that mount for every running command. So each
// command holds a shared lock on the ledger, and the last to end sweeps up,
// also after those whose worker was killed.
type ledger struct {
	root *os.Root
	lock *flock.Flock
}

func openLedger(ctx context.Context, workspace string) (*ledger, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprint("baton-sandbox-", os.Geteuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(workspace))))
	for {
		lock := flock.New(file)
		if _, err := lock.TryRLockContext(ctx, time.Millisecond); err != nil {
			return nil, err
		}
		if !current(lock) { // a sweeper removed it as we came
			_ = lock.Close()
			continue
		}
		root, err := os.OpenRoot(workspace)
		if err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		return &ledger{root, lock}, nil
	}
}

// current reports whether the locked file is still the one at its path.
func current(lock *flock.Flock) bool {
	held, heldErr := lock.Stat()
	named, namedErr := os.Stat(lock.Path())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

// make creates the folder name and its parents where they are missing.
func (l *ledger) make(name string) error {
	if _, err := l.root.Lstat(name); name == "." || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := l.make(path.Dir(name)); err != nil {
		return err
	}
	f, err := os.OpenFile(l.lock.Path(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(name + "\x00")
	_ = l.root.Mkdir(name, 0o777) // where we cannot make it, neither can the command
	return errors.Join(err, f.Close())
}

// close removes the stand-ins that are still empty, unless a command is running.
func (l *ledger) close() {
	defer func() { _ = errors.Join(l.lock.Close(), l.root.Close()) }()
	_ = l.lock.Unlock()
	if last, _ := l.lock.TryLock(); !last || !current(l.lock) {
		return
	}
	data, _ := os.ReadFile(l.lock.Path())
	for _, name := range slices.Backward(slices.Sorted(strings.SplitSeq(string(data), "\x00"))) {
		if info, err := l.root.Lstat(name); err == nil && info.IsDir() {
			_ = l.root.Remove(name) // fails if its owner has filled it
		}
	}
	_ = os.Remove(l.lock.Path())
}
