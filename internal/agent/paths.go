package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/baton/internal/lease"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
)

var errPathsLost = errors.New("the lease on the turn's paths was lost")

// claimPatience bounds how long a write waits for the bus to claim its file. After longer, the turn may be another worker's.
const claimPatience = 20 * time.Second

// paths is what a running turn may write. It is the [tools.Policy] of its calls.
type paths struct {
	keeper    *lease.Keeper
	stop      *shutdown
	life      *liveness
	rules     kvstate.Rules
	owns      []string
	interrupt context.CancelCauseFunc
	recording recording

	mu      sync.Mutex
	claims  []string
	changed bool // since the log last had the claims
}

// lease returns the lease that the turn needs in order to run, but for its token.
func (t *turn) lease() kvstate.Lease {
	b := t.branch
	l := kvstate.Lease{Workspace: t.workspace, Holder: b.Run + "/" + b.ID, Agent: b.Agent, TTL: t.life.lease}
	if b.Progress.Files != nil {
		l.Workspace = "run " + b.Run
	}
	l.Patterns = slices.Concat(t.member.Owns(b), b.Turn.Claims)
	return l
}

// newPaths returns the paths of a turn that has just been claimed. The claim's sequence is their fencing token.
func (t *turn) newPaths() *paths {
	b, l := t.branch, t.lease()
	l.Token = b.Last
	return &paths{
		keeper: lease.NewKeeper(t.ctx, t.bus, l, func() { t.interrupt(errPathsLost) }),
		stop:   t.stop, life: t.life, interrupt: t.interrupt, owns: t.member.Owns(b), claims: b.Turn.Claims,
		rules: run.PathRules(t.member.Ownership(b), b.Progress.Scope, b.Agent),
	}
}

// takePaths acquires the lease that the queue has admitted the turn to. A claim, which does not queue, may have been quicker.
func (t *turn) takePaths() error {
	err := t.paths.keeper.Hold(t.stop.bus, t.lease().Patterns)
	if conflict, ok := errors.AsType[*kvstate.ConflictError](err); ok {
		return t.block(lease.HeldBy(conflict))
	}
	if err != nil {
		return errors.Join(err, t.leave(err))
	}
	t.queued = false // acquiring gave the place up
	return nil
}

// hold sets the lease to what the turn owns and these claims. The caller has the lock.
func (p *paths) hold(ctx context.Context, claims []string) error {
	if err := p.keeper.Hold(ctx, slices.Concat(p.owns, claims)); err != nil {
		return err
	}
	p.changed = p.changed || !slices.Equal(claims, p.claims)
	p.claims = claims
	return nil
}

func (p *paths) release() { p.keeper.Release(p.stop.bus) }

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
		if err != nil {
			return nil, err
		}
		if err := run.MayClaim(p.rules, pattern); err != nil {
			return nil, err
		}
		if !slices.Contains(claims, pattern) {
			claims = append(claims, pattern)
		}
	}
	err := p.hold(ctx, claims)
	return p.keeper.Held(), err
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
	return p.keeper.Held(), err
}

// CheckWrite is asked under the file's lock, so what it records is what the tool replaces.
func (p *paths) CheckWrite(ctx context.Context, path string, appending bool) error {
	p.recording.beforeWrite(ctx, path)
	return p.mayWrite(ctx, path, appending)
}

// mayWrite applies the team's rules, and then the fence of the leases.
// The first write to an exclusive zone claims the file for the rest of the turn.
func (p *paths) mayWrite(ctx context.Context, path string, appending bool) error {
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
	if needsLease && !slices.ContainsFunc(p.keeper.Held(), func(held string) bool { return kvstate.Match(held, path) }) {
		ctx, cancel := context.WithTimeout(ctx, claimPatience)
		defer cancel()
		return p.hold(ctx, append(slices.Clip(p.claims), escapeGlob.Replace(path)))
	}
	return p.keeper.CheckWrite(ctx, path)
}

// escapeGlob makes a pattern of a path.
var escapeGlob = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// Protected returns what a sandboxed command may not write: by the rules, and because others have leased it.
func (p *paths) Protected(ctx context.Context) (readOnly, except []string, err error) {
	others, err := p.keeper.Others(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("read the leases: %w", err)
	}
	rules := p.rules
	for _, l := range others {
		rules.Siblings = append(slices.Clip(rules.Siblings), kvstate.Owner{Name: l.Holder, Patterns: l.Patterns})
	}
	readOnly, except = rules.Protected(p.keeper.Held())
	return readOnly, except, nil
}
