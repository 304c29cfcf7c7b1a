package baton

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/baton/internal/lease"
	"example.com/baton/pkg/kvstate"
)

// Claimant says who claims paths from outside a run.
type Claimant struct {
	// Workspace is the folder that the paths are in. The default is the current one.
	Workspace string
	// Name is what others are told when a claim is in their way.
	Name string
	// Lease is how long the claims outlast a process that dies: 1s to 1h, and 15s by default.
	Lease time.Duration
}

// Claims is the paths that one caller holds. They are the leases that the agents in the
// workspace respect, and are renewed until [Claims.Close]. It is safe for concurrent use.
type Claims struct {
	holder       string
	folders      []string // the workspace as it was given, and with its links followed
	stopRenewing func()
	newKeeper    func() *lease.Keeper

	mu     sync.Mutex
	keeper *lease.Keeper
	lost   []string
}

// NewClaims returns claims that hold nothing yet. Close them before the client.
func (c *Client) NewClaims(who Claimant) (*Claims, error) {
	dir, err := realFolder(who.Workspace)
	if err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	given, err := filepath.Abs(who.Workspace)
	if err != nil {
		return nil, err
	}
	ttl := cmp.Or(who.Lease, 15*time.Second)
	if ttl < time.Second || ttl > time.Hour {
		return nil, fmt.Errorf("a lease lasts from 1s to 1h, not %v", ttl)
	}
	// No other process ever acts for this holder, so there is nothing for tokens to order.
	holder := kvstate.Lease{Workspace: dir, Holder: "assistant " + strings.ToLower(rand.Text()[:8]), Agent: who.Name, Token: 1, TTL: ttl}
	renewing, stop := context.WithCancel(context.Background())
	newKeeper := func() *lease.Keeper { return lease.NewKeeper(renewing, c.control.Bus, holder, nil) }
	return &Claims{holder: holder.Holder, folders: []string{given, dir}, stopRenewing: stop, newKeeper: newKeeper, keeper: newKeeper()}, nil
}

// Holder returns the name under which [Client.Locks] lists these claims.
func (cl *Claims) Holder() string { return cl.holder }

// Claim adds paths or patterns (see [kvstate.CleanPattern]), all of them or none, and returns
// what is held. It never waits: if another holder is in the way, the error is a
// [*kvstate.ConflictError]. An absolute path must be inside the workspace.
func (cl *Claims) Claim(ctx context.Context, paths ...string) (held []string, err error) {
	return cl.change(ctx, paths, func(held, given []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(held, given))))
	})
}

// Release gives up paths, named as they were claimed, or all if none is named. It returns what is still held.
func (cl *Claims) Release(ctx context.Context, paths ...string) (held []string, err error) {
	return cl.change(ctx, paths, func(held, given []string) []string {
		return slices.DeleteFunc(held, func(p string) bool { return len(given) == 0 || slices.Contains(given, p) })
	})
}

// Lost returns the claims that were lost since it was last called. All are lost when
// this process is out of touch for longer than the lease, and somebody takes one.
func (cl *Claims) Lost() (paths []string) {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.startOverIfLost()
	paths, cl.lost = cl.lost, nil
	return paths
}

// Holders returns what is held here, and the leases that others have in the workspace.
func (cl *Claims) Holders(ctx context.Context) (held []string, others []kvstate.Lease, err error) {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	others, err = cl.keeper.Others(ctx)
	cl.startOverIfLost()
	return cl.keeper.Held(), others, err
}

// Close gives up everything. If the bus is away, the claims lapse by themselves.
func (cl *Claims) Close() {
	cl.stopRenewing()
	cl.mu.Lock()
	defer cl.mu.Unlock()
	cl.keeper.Release(context.Background())
}

func (cl *Claims) change(ctx context.Context, paths []string, decide func(held, given []string) []string) ([]string, error) {
	var given []string
	for _, path := range paths {
		pattern, err := kvstate.CleanPattern(cl.relative(path))
		if err != nil {
			return nil, err
		}
		given = append(given, pattern)
	}
	cl.mu.Lock()
	defer cl.mu.Unlock()
	hold := func() error {
		cl.startOverIfLost()
		return cl.keeper.Hold(ctx, decide(cl.keeper.Held(), given))
	}
	err := hold()
	if errors.Is(err, kvstate.ErrLeaseLost) { // the loss came to light only now
		err = hold()
	}
	if err != nil {
		return nil, err
	}
	return cl.keeper.Held(), nil
}

// startOverIfLost notes the paths of a lease that was lost, and goes on with none. The caller has the lock.
func (cl *Claims) startOverIfLost() {
	if cl.keeper.Lost() {
		cl.lost = append(cl.lost, cl.keeper.Held()...)
		cl.keeper = cl.newKeeper()
	}
}

// relative shortens an absolute path that is inside the workspace, and leaves any other as it is.
func (cl *Claims) relative(path string) string {
	for _, dir := range cl.folders {
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			return filepath.ToSlash(inside)
		}
	}
	return path
}
