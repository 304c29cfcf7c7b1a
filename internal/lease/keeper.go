// Package lease holds paths for turns and for callers outside a run, and queues the turns that wait for them.
//
// Who may have what is decided in a workspace's record, by [kvstate.Store]. This package
// is the part that lasts: it renews, notices a loss, and calls the next in the queue.
package lease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/pkg/kvstate"
)

// maxPatterns is as many as one lease takes.
const maxPatterns = 256

// Keeper keeps one lease alive. Once the lease is lost, it stays lost. It is safe for concurrent use.
type Keeper struct {
	bus           *bus.Bus
	onLoss        func()
	startRenewing func()

	mu    sync.Mutex
	lease kvstate.Lease // with the patterns that are held, or were when it was lost
	loss  error
}

// NewKeeper returns a keeper for l's holder that holds nothing yet, and renews until ctx ends.
// onLoss, if set, is called once when the lease is lost, and must not call the keeper.
func NewKeeper(ctx context.Context, b *bus.Bus, l kvstate.Lease, onLoss func()) *Keeper {
	l.Patterns = nil
	k := &Keeper{bus: b, onLoss: onLoss, lease: l}
	k.startRenewing = sync.OnceFunc(func() { go k.keepRenewing(ctx, l.TTL/4) })
	return k
}

// Hold makes the lease cover exactly these patterns. It never waits for paths: if another
// holder is in the way, nothing changes and the error is a [*kvstate.ConflictError].
func (k *Keeper) Hold(ctx context.Context, patterns []string) error {
	if len(patterns) > maxPatterns {
		return fmt.Errorf("at most %d paths can be held at once, not %d: claim their folder instead", maxPatterns, len(patterns))
	}
	for _, pattern := range patterns {
		if _, err := kvstate.CleanPattern(pattern); err != nil {
			return err
		}
	}
	// Acquiring alone would quietly take back paths that somebody else has had in the meantime.
	k.renew(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.loss != nil || len(k.lease.Patterns)+len(patterns) == 0 {
		return k.loss
	}
	next := k.lease
	next.Patterns = slices.Clone(patterns)
	if err := k.retry(ctx, func(ctx context.Context) error { return k.bus.KV.Acquire(ctx, next) }); err != nil {
		return k.noticeLoss(err)
	}
	k.lease = next
	k.startRenewing()
	return nil
}

// Held returns the patterns that are held, or were when the lease was lost.
func (k *Keeper) Held() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.lease.Patterns)
}

// Lost reports whether the lease is known to be lost.
func (k *Keeper) Lost() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.loss != nil
}

// CheckWrite is the fence before a write to path.
// It does not outwait an outage, after which its caller may have been replaced.
func (k *Keeper) CheckWrite(ctx context.Context, path string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.loss != nil {
		return k.loss
	}
	return k.noticeLoss(k.bus.KV.CheckWrite(ctx, k.lease, path))
}

// Others returns the leases that other holders have in the workspace.
func (k *Keeper) Others(ctx context.Context) (others []kvstate.Lease, err error) {
	k.mu.Lock()
	own := k.lease
	k.mu.Unlock()
	err = k.retry(ctx, func(ctx context.Context) (err error) {
		others, _, err = k.bus.KV.Locks(ctx, own.Workspace)
		return err
	})
	return slices.DeleteFunc(others, func(l kvstate.Lease) bool { return l.Holder == own.Holder }), err
}

// Release gives up everything. If the bus is away, the lease lapses by itself.
func (k *Keeper) Release(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.lease.Patterns) == 0 || k.loss != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, min(k.lease.TTL, bus.RequestTimeout))
	defer cancel()
	_ = k.retry(ctx, func(ctx context.Context) error { return k.bus.KV.Release(ctx, k.lease) })
	k.lease.Patterns = nil
}

func (k *Keeper) keepRenewing(ctx context.Context, every time.Duration) {
	tick := time.NewTicker(every)
	defer tick.Stop()
	for !k.Lost() {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-k.bus.Session().Done(): // the lease may have lapsed while the bus was away
		}
		k.renew(ctx)
	}
}

// renew notices a loss. After any other failure, the next renewal may do.
func (k *Keeper) renew(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.lease.Patterns) == 0 || k.loss != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, bus.RequestTimeout) // others wait for the lock
	defer cancel()
	_ = k.noticeLoss(k.retry(ctx, func(ctx context.Context) error { return k.bus.KV.Renew(ctx, k.lease) }))
}

// noticeLoss passes err on. The caller has the lock.
func (k *Keeper) noticeLoss(err error) error {
	if errors.Is(err, kvstate.ErrLeaseLost) {
		k.loss = err
		if k.onLoss != nil {
			k.onLoss()
		}
	}
	return err
}

// retry repeats a request until it has an answer, across a change of host too.
func (k *Keeper) retry(ctx context.Context, request func(context.Context) error) error {
	return k.bus.Retry(ctx, func(ctx context.Context) error {
		err := request(ctx)
		_, taken := errors.AsType[*kvstate.ConflictError](err)
		if taken || errors.Is(err, kvstate.ErrLeaseLost) {
			return bus.Final(err)
		}
		return err
	})
}
