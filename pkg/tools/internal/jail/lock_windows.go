package jail

import (
	"context"
	"sync"
)

var writing sync.Mutex

// Lock keeps other writers in this process from coming between a check of a
// file and the write. Windows cannot lock a folder.
func (j *Jail) Lock(context.Context) (unlock func()) {
	writing.Lock()
	return writing.Unlock
}
