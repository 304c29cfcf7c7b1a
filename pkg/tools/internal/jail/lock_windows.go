package jail

import (
	"context"
	"sync"
)

var writing sync.Mutex

// Lock keeps other writers in this process from coming between a check of a
// file and the write. On Windows a locked file could not be replaced.
func (j *Jail) Lock(context.Context, string) (unlock func()) {
	writing.Lock()
	return writing.Unlock
}
