package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/providertype"
	"example.com/baton/internal/quota"
)

// patience bounds the retries of one model.
type patience struct {
	tries int
	waits time.Duration // in all
}

var (
	// lastResort is for a model that has no fallback behind it.
	lastResort = patience{tries: 8, waits: 5 * time.Minute}
	// replaceable is for one that has.
	replaceable = patience{tries: 3, waits: 10 * time.Second}
	// once is for the last model of a caller that does the waiting itself.
	once = patience{tries: 1}
	// triesFor lowers the tries for failures that seldom pass.
	triesFor = map[failureKind]int{transient: lastResort.tries, unreachable: 5, timedOut: 2}
)

// rest is how long a model that failed is tried last instead of first.
const rest = time.Minute

// remote is the provider for a server: its models in order of preference, and
// the retries around them.
type remote struct {
	server *endpoint
	models []*model
}

func newRemote(c Config, kind providertype.Type) (*remote, error) {
	c, faults := c.resolve(kind)
	server, err := newEndpoint(c)
	if err := errors.Join(faults, err); err != nil {
		return nil, err
	}
	r := &remote{server: server}
	for _, name := range append([]string{c.Model}, c.Fallbacks...) {
		c.Model = name
		r.models = append(r.models, newModel(server, c))
	}
	return r, nil
}

func (r *remote) Window(ctx context.Context) int { return r.inOrder()[0].window(ctx) }

func (r *remote) Complete(ctx context.Context, request Request) (Reply, error) {
	request.Stream = withoutIdleRestarts(request.Stream)
	var failed error
	var lifts time.Time // the first of the models' limits
	var passing *outage.Provider
	permanent, limited := true, true
	models, last := r.inOrder(), lastResort
	if outage.CallerWaits(ctx) {
		last = once
	}
	for i, m := range models {
		p := replaceable
		if i == len(models)-1 {
			p = last
		}
		reply, err := persist(ctx, m, request, p)
		if err == nil {
			m.restsUntil.Store(0)
			return reply, nil
		}
		err = fmt.Errorf("model %s at %s: %w", m.config.Model, r.server.url.Host, err)
		f, ok := errors.AsType[*failure](err)
		if !ok { // cancelled, too long or malformed: the same for every model
			return Reply{}, err
		}
		if f.kind == badKey {
			return Reply{}, Permanent(err)
		}
		m.restsUntil.Store(time.Now().Add(rest).UnixNano())
		permanent = permanent && f.kind == refused
		if f.kind != refused {
			passing = passing.Or(outage.Provider{Wait: f.wait, Limited: f.status == http.StatusTooManyRequests, Unreachable: f.kind == unreachable})
		}
		until, atLimit := f.atLimit(time.Now())
		limited = limited && atLimit
		if lifts.IsZero() || !until.IsZero() && until.Before(lifts) {
			lifts = until
		}
		if failed != nil {
			err = fmt.Errorf("%w; then %w", failed, err)
		}
		failed = err
	}
	if passing != nil && outage.CallerWaits(ctx) {
		passing.Cause = failed.Error()
		return Reply{}, passing
	}
	if permanent {
		failed = Permanent(failed)
	}
	if limited {
		failed = &quota.Error{Err: failed, Until: lifts}
	}
	return Reply{}, failed
}

// inOrder puts the models that failed lately behind the others, so that an
// outage does not cost every call its retries.
func (r *remote) inOrder() []*model {
	var ready, resting []*model
	for _, m := range r.models {
		if time.Now().UnixNano() < m.restsUntil.Load() {
			resting = append(resting, m)
		} else {
			ready = append(ready, m)
		}
	}
	return append(ready, resting...)
}

// persist asks one model until it answers or waiting cannot help. It counts
// only the waits against p, since one honest attempt may take minutes.
func persist(ctx context.Context, m *model, request Request, p patience) (Reply, error) {
	delays := backoff.NewExponentialBackOff()
	delays.Multiplier, delays.MaxInterval = 2, 30*time.Second
	for try := 1; ; try++ {
		reply, err := m.ask(ctx, request)
		f, ok := errors.AsType[*failure](err)
		if !ok || triesFor[f.kind] == 0 || p == once {
			return reply, err
		}
		if try >= min(p.tries, triesFor[f.kind]) {
			return reply, fmt.Errorf("gave up after %d tries: %w", try, err)
		}
		wait := max(delays.NextBackOff(), f.wait)
		if p.waits -= wait; p.waits < 0 {
			return reply, fmt.Errorf("gave up rather than wait %s more: %w", wait.Round(time.Second), err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, fmt.Errorf("%w while waiting to retry after: %s", ctx.Err(), f.Error())
		}
	}
}
