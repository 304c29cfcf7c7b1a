package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nuid"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/outage"
	"example.com/baton/internal/providertype"
	"example.com/baton/internal/rate"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// How long a turn waits for a provider that sets no patience. A person waits for a worker that serves one run,
// and an address at which nothing has answered yet is more likely wrong than down.
const (
	daemonPatience    = time.Hour
	attendedPatience  = 10 * time.Minute
	wrongAddressAfter = 5 * time.Second
)

const (
	// quickTries is how often a call is tried before its turn parks. A single failure is not worth an event.
	quickTries = 3
	// mostAside bounds the turns that wait in a worker's memory. Further ones keep their slots, and so the queue keeps the rest.
	mostAside = 2048
)

var errInLine = errors.New("the turn waits for its provider's rate")

// gate is a worker's way to one provider.
type gate struct {
	*rate.Gate
	provider team.Provider
	attended bool
	waitsFor string
	answered atomic.Bool // at any time since the worker started
}

// openGates returns a gate for each provider that has a server or a rate, by name.
func (w *worker) openGates(agents *Agents) map[string]*gate {
	gates := map[string]*gate{}
	for _, m := range agents.members {
		name, p := m.Agent.Provider, m.provider
		kind, builtIn := providertype.Find(p.Type)
		if m.model == nil || gates[name] != nil || builtIn && !kind.RunsModel && p.Rate == (team.Rate{}) {
			continue
		}
		account := []string{m.Team.Name, name}
		if kind.RunsModel { // teams share what the server counts together
			c := ProviderConfig(p)
			account = []string{c.Type, strings.TrimRight(c.BaseURL, "/"), c.Model, c.APIKey}
		}
		config := rate.Config{Account: strings.Join(account, "\n"), Limits: p.Rate, Worker: nuid.Next(), Lease: w.config.Lease, Log: w.config.Log}
		gates[name] = &gate{Gate: rate.Open(w.bus, config), provider: p, attended: w.config.Only != "", waitsFor: rateOf(name, p.Rate)}
	}
	return gates
}

// rateOf completes "the run waits for".
func rateOf(provider string, r team.Rate) string {
	var limits []string
	add := func(n int, what string) {
		if n > 0 {
			limits = append(limits, fmt.Sprint(n, " ", what))
		}
	}
	add(r.RequestsPerMinute, "requests a minute")
	add(r.TokensPerMinute, "tokens a minute")
	add(r.Concurrent, "at once")
	if limits == nil {
		return "its turn at provider " + provider + ", which has said to wait or to slow down"
	}
	return "its turn at provider " + provider + " (" + strings.Join(limits, ", ") + ")"
}

func (g *gate) patience(b *run.Branch, o outage.Provider) run.Patience {
	switch {
	case g.provider.Patience != nil:
		return run.Patience{For: *g.provider.Patience, Given: true}
	case !g.attended:
		return run.Patience{For: daemonPatience}
	case o.Unreachable && !g.answered.Load() && b.Progress.Replies[b.Agent] == 0:
		return run.Patience{For: wrongAddressAfter}
	}
	return run.Patience{For: attendedPatience}
}

// access is a delivery's standing at its provider's gate. It outlasts a claim that is given up for the line.
type access struct {
	gate     *gate // nil if the agent needs none
	place    run.Place
	pass     *rate.Pass // for the next call
	failures int        // in a row
}

// start waits for the moment of a call that has been admitted.
func (a *access) start(ctx context.Context, promptTokens int) error {
	if a.gate == nil {
		return nil
	}
	return a.pass.Start(ctx, promptTokens)
}

func (a *access) leave() {
	if a.pass != nil {
		a.pass.Leave()
		a.pass = nil
	}
}

// admit reports whether the model may be asked now. If not, the turn has parked or must decide again, or it gives errInLine.
func (t *turn) admit() (bool, error) {
	a, b := t.access, t.branch
	if a.gate == nil {
		return true, nil
	}
	if a.pass == nil {
		size := 0
		if b.Turn.Prompt != nil {
			size = b.NextSize()
		}
		a.pass = a.gate.Join(a.place, size)
	}
	held, tired := a.pass.Held(), (<-chan time.Time)(nil)
	for {
		select {
		case <-a.pass.Ready():
			o := a.pass.Outage()
			if o == nil {
				return true, nil
			}
			a.leave()
			return false, t.waitOut(*o)
		case <-held:
			held, tired = nil, time.After(t.staysInLine())
		case <-tired:
			return false, t.stepAside()
		case <-t.ctx.Done():
			return false, nil
		case <-t.stop.steps.Done():
			return false, nil
		}
	}
}

// staysInLine returns how long the turn waits as it is. Stepping aside costs events, and a claim most of all.
func (t *turn) staysInLine() time.Duration {
	switch {
	case t.claimed():
		return time.Second
	case t.branch.Turn.Wait.Detail == t.access.gate.waitsFor:
		return 0
	}
	return 250 * time.Millisecond
}

// stepAside records what the turn waits for, which also gives up its claim.
func (t *turn) stepAside() error {
	if waitsFor := t.access.gate.waitsFor; t.branch.Turn.Wait.Detail != waitsFor {
		if stored, err := t.tryAppend(events.TurnBlocked{Reason: waitsFor}); !stored {
			return err
		}
	}
	return errInLine
}

// waitInLine frees the delivery's slot until its pass is ready, or its shift ends.
func (d *delivery) waitInLine() {
	w := d.worker
	d.inLine.Store(true)
	defer d.inLine.Store(false)
	defer w.aside.Add(-1)
	if w.aside.Add(1) <= mostAside {
		w.slots.Release(d.slots)
		w.busy.Add(-1)
		d.slots = 0
		defer w.busy.Add(1)
	}
	select {
	case <-d.access.pass.Ready():
	case <-d.shift.taking.Done():
	}
	if d.slots == 0 && w.slots.Acquire(d.shift.taking, 1) == nil {
		d.slots = 1
	}
}

// stumble deals with a call that has met an outage. The first few are tried again, if the gate lets them.
func (t *turn) stumble(o outage.Provider) error {
	a := t.access
	a.failures++
	if a.failures >= quickTries || !t.branch.Turn.OutageBegan.IsZero() || a.gate.patience(t.branch, o).For == 0 {
		if !a.gate.attended { // or the run's progress says so
			t.log.Warn().Str("provider", t.member.Agent.Provider).Str("cause", o.Cause).Msg("the provider is down, or says to wait")
		}
		return t.waitOut(o)
	}
	if !o.Limited && o.Wait == 0 { // or the gate sets the time
		pause := 125 * time.Millisecond << a.failures
		ctx, cancel := context.WithCancel(t.ctx)
		defer cancel()
		defer context.AfterFunc(t.stop.steps, cancel)()
		bus.Sleep(ctx, pause+rand.N(pause))
	}
	return nil
}

// waitOut parks the turn for an outage, or gives up on its model.
func (t *turn) waitOut(o outage.Provider) error {
	action := t.member.InOutage(t.branch, o, t.access.gate.patience(t.branch, o), rand.Float64(), time.Now())
	if run.NeedsClaim(action) && !t.claimed() {
		return t.claim() // and then ask the gate again
	}
	return t.do(action)
}
