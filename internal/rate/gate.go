package rate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/team"
)

// calmLasts is how long calls pass without a round after one that found no cause to hold any.
const calmLasts = 250 * time.Millisecond

// Config says which provider a gate is for.
type Config struct {
	// Account is the same for all who share the provider's limits. Only a digest of it is stored.
	Account string
	Limits  team.Rate
	Worker  string
	// Lease is how long the calls of a silent worker count as under way.
	Lease time.Duration
	Log   zerolog.Logger
}

// Gate is one worker's way to one provider.
type Gate struct {
	bus    *bus.Bus
	config Config
	key    string
	news   bus.Alarm
	stop   context.CancelFunc
	rounds sync.WaitGroup

	mu        sync.Mutex
	line      []*Pass
	starting  []*Pass
	reports   []report
	calls     int
	played    bool
	calmUntil time.Time
	// skew is how far the bus's clock is ahead, as measured at skewAt.
	skew   time.Duration
	skewAt time.Time
}

// Open returns a gate. Close it.
func Open(b *bus.Bus, config Config) *Gate {
	ctx, stop := context.WithCancel(context.Background())
	digest := sha256.Sum256([]byte(config.Account))
	g := &Gate{bus: b, config: config, key: fmt.Sprintf("provider.%x", digest[:8]), news: bus.NewAlarm(), stop: stop}
	g.rounds.Go(func() { g.keep(ctx) })
	return g
}

// Close tells the other workers what they do not know yet. Every pass must have ended.
func (g *Gate) Close() {
	g.stop()
	g.rounds.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if !g.skewAt.IsZero() && !g.isCalm() {
		_, _ = g.playRound(ctx) // the worker's share lapses by itself
	}
}

// Join puts a call in the line. Its prompt's size in tokens is 0 if that is not known yet. The pass must be ended.
func (g *Gate) Join(place run.Place, prompt int) *Pass {
	p := &Pass{gate: g, place: place, prompt: prompt, ready: make(chan struct{}), held: make(chan struct{})}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isCalm() {
		p.callForward(calledForward{})
		return p
	}
	g.line = append(g.line, p)
	g.news.Ring()
	return p
}

func (g *Gate) isCalm() bool { return time.Now().Before(g.calmUntil) && len(g.reports) == 0 }

func (g *Gate) now() time.Time { return time.Now().Add(g.skew).UTC() }

// keep plays a round whenever there is news, or the last one has asked for another.
func (g *Gate) keep(ctx context.Context) {
	var due <-chan time.Time
	for g.news.Wait(ctx, due) {
		again, err := g.playRound(ctx)
		if err != nil && ctx.Err() == nil {
			g.config.Log.Warn().Err(err).Msg("cannot share a provider's rate with the other workers; still trying")
			_ = g.bus.CreateMissing(ctx)
			again = refresh
		}
		due = nil
		if again > 0 {
			due = time.After(again)
		}
	}
}

// playRound changes the record, and returns how soon to do so again.
func (g *Gate) playRound(ctx context.Context) (again time.Duration, err error) {
	// With the leases, since every worker may write there, and a released Baton takes the record for an empty workspace.
	bucket := g.bus.KV.Bucket(kvstate.LeasesBucket)
	if err := g.readClock(ctx); err != nil {
		return 0, err
	}
	for {
		stored, revision, err := bucket.Get(ctx, g.key)
		if err != nil && !errors.Is(err, kvstate.ErrNotFound) {
			return 0, err
		}
		r := g.newRound()
		if json.Unmarshal(stored, &r.record) != nil {
			r.record, stored = record{}, []byte("{}")
		}
		r.play()
		changed, err := json.Marshal(r.record)
		if err == nil && !bytes.Equal(changed, stored) {
			_, err = bucket.Swap(ctx, g.key, changed, revision)
		}
		switch {
		case err == nil:
			g.carryOut(r)
			return r.again, nil
		case !errors.Is(err, kvstate.ErrConflict):
			return 0, err
		}
	}
}

// readClock measures the bus's clock once a minute, since the workers' own may differ by more than a gap between calls.
func (g *Gate) readClock(ctx context.Context) error {
	if time.Since(g.skewAt) < time.Minute {
		return nil
	}
	return g.bus.Retry(ctx, func(ctx context.Context) error {
		asked := time.Now()
		info, err := g.bus.Stream("KV_"+kvstate.LeasesBucket).Info(ctx, "")
		if err != nil {
			return err
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		// The clock was read between asking and now. A slow answer must not spoil a skew that fits that.
		g.skewAt = time.Now()
		g.skew = min(max(g.skew, info.Now.Sub(g.skewAt)), info.Now.Sub(asked))
		return nil
	})
}

func (g *Gate) newRound() *round {
	g.mu.Lock()
	defer g.mu.Unlock()
	return &round{
		worker: g.config.Worker, limits: g.config.Limits, lease: g.config.Lease, now: g.now(), first: !g.played,
		reports: slices.Clone(g.reports), starting: callsOf(g.starting), line: callsOf(g.line), calls: g.calls,
	}
}

func callsOf(passes []*Pass) []call {
	calls := make([]call, len(passes))
	for i, p := range passes {
		calls[i] = call{pass: p, place: p.place, prompt: p.prompt, probe: p.probe}
	}
	return calls
}

// carryOut tells the passes what a round has decided. Some may have ended meanwhile.
func (g *Gate) carryOut(r *round) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.played = true
	g.reports = g.reports[len(r.reports):]
	g.starting = g.starting[len(r.starting):]
	for _, c := range r.starting {
		c.pass.booked = r.booked[c.pass]
		close(c.pass.decided)
	}
	for _, c := range r.called {
		if c.pass.stage == inLine {
			c.pass.callForward(c)
		} else {
			g.report(report{unused: c.room})
		}
	}
	for _, c := range r.turnedAway {
		if c.pass.stage == inLine {
			c.pass.stage, c.pass.outage = ended, r.Trouble.outage(r.now)
			close(c.pass.ready)
		}
	}
	for _, c := range r.line {
		c.pass.hold()
	}
	g.line = slices.DeleteFunc(g.line, func(p *Pass) bool { return p.stage != inLine })
	g.calmUntil = time.Time{}
	if r.calm() {
		g.calmUntil = time.Now().Add(calmLasts)
	}
}

// report keeps news for the next round. While all is calm, only a failure is news.
func (g *Gate) report(news report) {
	if news.failure != nil || g.calmUntil.IsZero() || len(g.reports) > 0 {
		g.reports = append(g.reports, news)
		g.news.Ring()
	}
}
