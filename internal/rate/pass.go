package rate

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/outage"
	"example.com/baton/internal/run"
)

// ErrLate means that a call has lost its room while its turn was claimed, and must join the line again.
var ErrLate = errors.New("the provider has no room for the call any more")

type stage int

const (
	inLine stage = iota
	forward
	sent
	answered
	ended
)

// Pass is one call on its way through a gate.
type Pass struct {
	gate  *Gate
	place run.Place
	// ready is closed when it leaves the line, and held when a round has left it there.
	ready, held chan struct{}

	// The gate's lock guards the rest.
	stage   stage
	prompt  int
	probe   bool
	room    time.Duration
	decided chan struct{}
	booked  booking
	outage  *outage.Provider
}

// Ready is closed once the call may be started, or [Pass.Outage] says why not.
func (p *Pass) Ready() <-chan struct{} { return p.ready }

// Held is closed once it is known that the call has to wait for the provider, and not only for the bus.
func (p *Pass) Held() <-chan struct{} { return p.held }

// Outage returns why a pass that is ready was turned away, or nil if it was not.
func (p *Pass) Outage() *outage.Provider { return p.outage }

func (p *Pass) callForward(c calledForward) {
	p.stage, p.probe, p.room = forward, c.probe, c.room
	p.gate.calls++
	close(p.ready)
}

func (p *Pass) hold() {
	select {
	case <-p.held:
	default:
		close(p.held)
	}
}

// Start returns at the moment for the request, whose prompt has that many tokens. Or it returns [ErrLate].
func (p *Pass) Start(ctx context.Context, prompt int) error {
	onTime, err := p.awaitMoment(ctx, prompt)
	if err == nil && !onTime { // only once more, or a slow bus would stop every call
		_, err = p.awaitMoment(ctx, prompt)
	}
	return err
}

// awaitMoment books a moment and waits for it. After a stall, the request would crowd the one that is booked next.
func (p *Pass) awaitMoment(ctx context.Context, prompt int) (onTime bool, err error) {
	select {
	case <-p.askToStart(prompt):
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	booked, due := p.take()
	switch {
	case booked.at.IsZero():
		return false, ErrLate
	case !bus.Sleep(ctx, time.Until(due)):
		return false, context.Cause(ctx)
	}
	return booked.gap == 0 || time.Since(due) < max(booked.gap/10, 50*time.Millisecond), nil
}

// askToStart returns a channel that is closed once the start is booked or refused.
func (p *Pass) askToStart(prompt int) <-chan struct{} {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	p.prompt, p.decided = prompt, make(chan struct{})
	if g.isCalm() {
		p.booked = booking{at: g.now()}
		close(p.decided)
	} else {
		g.starting = append(g.starting, p)
		g.news.Ring()
	}
	return p.decided
}

// take returns what was booked, if anything, and its moment by this machine's clock.
func (p *Pass) take() (booking, time.Time) {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if !p.booked.at.IsZero() {
		p.stage = sent
	}
	return p.booked, time.Now().Add(p.booked.at.Sub(p.gate.now()))
}

// Answered tells that the server works. The first piece of a reply shows that, so others need not wait for its end.
func (p *Pass) Answered() {
	p.gate.mu.Lock()
	defer p.gate.mu.Unlock()
	if p.stage == sent {
		p.stage = answered
		p.gate.report(report{booked: p.booked, answered: true})
	}
}

// Used ends a call that has used that many tokens.
func (p *Pass) Used(prompt, reply int) { p.end(report{prompt: prompt, reply: reply}) }

// Failed ends a call that has met an outage.
func (p *Pass) Failed(failure outage.Provider) { p.end(report{failure: &failure}) }

// Leave ends a pass, unless it has ended. If it was not used, another call gets its room.
func (p *Pass) Leave() { p.end(report{}) }

func (p *Pass) end(news report) {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	switch p.stage {
	case ended:
		return
	case inLine:
		g.line = slices.DeleteFunc(g.line, func(other *Pass) bool { return other == p })
	case forward:
		news.unused = p.room
		g.calls--
	default:
		g.calls--
	}
	p.stage, news.booked = ended, p.booked
	g.report(news)
}
