package agent

import (
	"context"
	"sync"
	"time"

	"example.com/baton/internal/journal"
)

// An assistant takes hundreds of megabytes, so few of an agent's are kept, and not for long.
const (
	mostKept = 4
	keptFor  = 15 * time.Minute
)

// kept has the assistants that wait for a permission while their turn is parked. An approval that comes
// soon lets the very call run. After that the program is resumed, and its model must make the call again.
type kept struct {
	mu      sync.Mutex
	entries map[branchKey]*keptTalk
	waits   sync.WaitGroup
}

type branchKey struct{ run, branch string }

type keptTalk struct {
	*talk
	release context.CancelFunc
	taken   bool
}

// keep holds an assistant until it is taken, its time is up, or its run ends.
func (k *kept) keep(key branchKey, c *talk, ends *journal.Notices) {
	k.mu.Lock()
	defer k.mu.Unlock()
	ctx, release := context.WithTimeout(context.Background(), keptFor)
	entry := &keptTalk{talk: c, release: release}
	if k.entries == nil {
		k.entries = map[branchKey]*keptTalk{}
	}
	if len(k.entries) < mostKept && k.entries[key] == nil {
		k.entries[key] = entry
	} else {
		release()
	}
	k.waits.Go(func() {
		defer ends.Close()
		defer release()
		select {
		case <-ctx.Done():
		case <-ends.C:
		}
		if !k.forget(key, entry) {
			c.Close()
		}
	})
}

// forget ends the keeping of an entry, and reports whether it was taken.
func (k *kept) forget(key branchKey, entry *keptTalk) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.entries[key] == entry {
		delete(k.entries, key)
	}
	return entry.taken
}

// take hands over the assistant that was kept for a branch, or nil.
func (k *kept) take(key branchKey) *talk {
	k.mu.Lock()
	defer k.mu.Unlock()
	entry := k.entries[key]
	if entry == nil {
		return nil
	}
	delete(k.entries, key)
	entry.taken = true
	entry.release()
	return entry.talk
}

func (k *kept) close() {
	k.mu.Lock()
	for _, entry := range k.entries {
		entry.release()
	}
	k.mu.Unlock()
	k.waits.Wait()
}
