package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
)

var errPathsLost = errors.New("the lease on the turn's paths was lost")

// paths is what a running turn may write. It is the [tools.Policy] of its calls.
type paths struct {
	kv        *kvstate.Store
	stop      *shutdown
	life      *liveness
	rules     kvstate.Rules
	owns      []string
	interrupt context.CancelCauseFunc

	mu      sync.Mutex
	lease   kvstate.Lease // with the patterns that are held now
	claims  []string
	changed bool
}

// lease returns the lease that the turn needs in order to run.
func (t *turn) lease() kvstate.Lease {
	b := t.branch
	l := kvstate.Lease{Workspace: t.workspace, Holder: b.Run + "/" + b.ID, Agent: b.Agent, Token: b.Last, TTL: t.life.lease}
	if b.Progress.Files != nil {
		l.Workspace = "run " + b.Run
	}
	l.Patterns = slices.Concat(t.member.Owns(b), b.Turn.Claims)
	return l
}

func (t *turn) newPaths(l kvstate.Lease) *paths {
	b := t.branch
	l.Patterns = nil
	return &paths{kv: t.bus.KV, stop: t.stop, life: t.life, interrupt: t.interrupt, lease: l, owns: t.member.Owns(b), claims: b.Turn.Claims,
		rules: run.PathRules(t.member.Ownership(b), b.Progress.Scope, b.Agent)}
}

// takePaths acquires the lease of a turn that has just been claimed. Another run may have been quicker.
func (t *turn) takePaths(l kvstate.Lease) error {
	if len(l.Patterns) == 0 {
		return nil
	}
	t.paths.mu.Lock()
	err := t.paths.hold(t.stop.bus, t.paths.claims)
	t.paths.mu.Unlock()
	if conflict, ok := errors.AsType[*kvstate.ConflictError](err); ok {
		return t.block(l, conflict)
	}
	if err != nil {
		return errors.Join(err, t.leave(err))
	}
	return nil
}

// hold sets the lease to what the turn owns and these claims. The caller has the lock.
func (p *paths) hold(ctx context.Context, claims []string) error {
	next := p.lease
	next.Patterns = slices.Concat(p.owns, claims)
	if err := p.kv.Acquire(ctx, next); err != nil {
		return p.noticeLoss(err)
	}
	p.lease, p.changed, p.claims = next, p.changed || !slices.Equal(claims, p.claims), claims
	return nil
}

func (p *paths) noticeLoss(err error) error {
	if errors.Is(err, kvstate.ErrLeaseLost) {
		p.interrupt(errPathsLost)
	}
	return err
}

// renew returns an error only if the lease is lost. After any other failure, the next renewal may do.
func (p *paths) renew(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.lease.Patterns) > 0 && errors.Is(p.kv.Renew(ctx, p.lease), kvstate.ErrLeaseLost) {
		return errPathsLost
	}
	return nil
}

func (p *paths) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.lease.Patterns) > 0 {
		ctx, cancel := context.WithTimeout(p.stop.bus, min(p.lease.TTL, 5*time.Second))
		defer cancel()
		_ = p.kv.Release(ctx, p.lease) // it expires anyway
		p.lease.Patterns = nil
	}
}

// changedClaims returns the claims if they have changed since it was last called.
func (p *paths) changedClaims() *[]string {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.changed {
		return nil
	}
	p.changed = false
	return new(append([]string{}, p.claims...))
}

func (p *paths) claim(ctx context.Context, patterns []string) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	claims := slices.Clone(p.claims)
	for _, given := range patterns {
		pattern, err := kvstate.CleanPattern(given)
		if err == nil {
			err = run.MayClaim(p.rules, pattern)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(claims, pattern) {
			claims = append(claims, pattern)
		}
	}
	err := p.hold(ctx, claims)
	return p.lease.Patterns, err
}

func (p *paths) unclaim(ctx context.Context, patterns []string) ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	claims := slices.Clone(p.claims)
	for _, given := range patterns {
		pattern, err := kvstate.CleanPattern(given)
		if err != nil {
			return nil, err
		}
		claims = slices.DeleteFunc(claims, func(c string) bool { return c == pattern })
	}
	err := p.hold(ctx, claims)
	return p.lease.Patterns, err
}

// CheckWrite applies the team's rules, and then the fence of the leases.
// The first write to an exclusive zone claims the file for the rest of the turn.
func (p *paths) CheckWrite(ctx context.Context, path string, appending bool) error {
	needsLease, err := p.rules.Check(path, appending)
	if err != nil {
		return err
	}
	if p.life.outOfTouch() {
		p.interrupt(errPathsLost)
		return errors.New("this worker has been out of touch for too long to write")
	}
	if appending && p.rules.AppendOnly(path) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if needsLease && !slices.ContainsFunc(p.lease.Patterns, func(held string) bool { return kvstate.Match(held, path) }) {
		return p.hold(ctx, append(slices.Clip(p.claims), literal.Replace(path)))
	}
	return p.noticeLoss(p.kv.CheckWrite(ctx, p.lease, path))
}

// literal makes a pattern of a path.
var literal = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Protected returns what a sandboxed command may not write: by the rules, and because others have leased it.
func (p *paths) Protected(ctx context.Context) (readOnly, except []string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	holders, _, err := p.kv.Locks(ctx, p.lease.Workspace)
	if err != nil {
		return nil, nil, fmt.Errorf("read the leases: %w", err)
	}
	rules := p.rules
	for _, l := range holders {
		if l.Holder != p.lease.Holder {
			rules.Siblings = append(slices.Clip(rules.Siblings), kvstate.Owner{Name: l.Holder, Patterns: l.Patterns})
		}
	}
	readOnly, except = rules.Protected(p.lease.Patterns)
	return readOnly, except, nil
}
