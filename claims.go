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

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/kvstate"
)

const maxClaims = 256 // as many as one lease takes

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
	bus     *bus.Bus
	folders []string // the workspace as it was given, and with its links followed
	stop    func()

	mu    sync.Mutex
	lease kvstate.Lease
	lost  []string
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
	cl := &Claims{bus: c.control.Bus, folders: []string{given, dir}, lease: kvstate.Lease{
		Workspace: dir, Holder: "assistant " + strings.ToLower(rand.Text()[:8]), Agent: who.Name, Token: 1, TTL: ttl,
	}}
	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for bus.Sleep(ctx, ttl/4) {
			cl.renew(ctx)
		}
	})
	cl.stop = func() { cancel(); renewing.Wait() }
	return cl, nil
}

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
	paths, cl.lost = cl.lost, nil
	return paths
}

// Holders returns what is held here, and the leases that others have in the workspace.
func (cl *Claims) Holders(ctx context.Context) (held []string, others []kvstate.Lease, err error) {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	err = cl.request(ctx, func(ctx context.Context) (err error) {
		others, _, err = cl.bus.KV.Locks(ctx, cl.lease.Workspace)
		return err
	})
	return slices.Clone(cl.lease.Patterns), slices.DeleteFunc(others, func(l kvstate.Lease) bool { return l.Holder == cl.lease.Holder }), err
}

// Close gives up everything. If the bus is away, the claims lapse by themselves.
func (cl *Claims) Close() {
	cl.stop()
	ctx, cancel := context.WithTimeout(context.Background(), bus.RequestTimeout)
	defer cancel()
	_, _ = cl.Release(ctx)
}

func (cl *Claims) change(ctx context.Context, paths []string, decide func(held, given []string) []string) ([]string, error) {
	given := make([]string, len(paths))
	for i, path := range paths {
		var err error
		if given[i], err = kvstate.CleanPattern(cl.relative(path)); err != nil {
			return nil, err
		}
	}
	// Acquiring would quietly take back paths that somebody else has had in the meantime.
	cl.renew(ctx)
	cl.mu.Lock()
	defer cl.mu.Unlock()
	next := cl.lease
	next.Patterns = decide(slices.Clone(next.Patterns), given)
	if len(next.Patterns) > maxClaims {
		return nil, fmt.Errorf("at most %d paths can be held at once, not %d: claim their folder instead", maxClaims, len(next.Patterns))
	}
	if len(cl.lease.Patterns)+len(next.Patterns) == 0 {
		return nil, nil
	}
	if err := cl.request(ctx, func(ctx context.Context) error { return cl.bus.KV.Acquire(ctx, next) }); err != nil {
		return nil, err
	}
	cl.lease = next
	return slices.Clone(next.Patterns), nil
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

// renew notices a loss. After any other failure, the next renewal may do.
func (cl *Claims) renew(ctx context.Context) {
	cl.mu.Lock()
	defer cl.mu.Unlock()
	if len(cl.lease.Patterns) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout) // others wait for the lock
	defer cancel()
	if errors.Is(cl.request(ctx, func(ctx context.Context) error { return cl.bus.KV.Renew(ctx, cl.lease) }), kvstate.ErrLeaseLost) {
		cl.lost, cl.lease.Patterns = append(cl.lost, cl.lease.Patterns...), nil
	}
}

// request repeats a request about leases until it has an answer, across a change of host too.
func (cl *Claims) request(ctx context.Context, attempt func(context.Context) error) error {
	return cl.bus.Retry(ctx, func(ctx context.Context) error {
		err := attempt(ctx)
		if _, held := errors.AsType[*kvstate.ConflictError](err); held || errors.Is(err, kvstate.ErrLeaseLost) {
			return bus.Final(err)
		}
		return err
	})
}
