package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/tools"
)

// runFunction runs an agent that is a Go function. A quick one needs no claim,
// so its whole turn is one append. A slow one gets a claim while it runs.
func (t *turn) runFunction() error {
	ctx, cancel := t.callContext()
	defer cancel()
	state, function := privateCopy(t.branch.State), t.member.Agent.Func
	heard := len(t.branch.Turn.Messages)
	done := goGuarded(func() (handoff.Update, error) { return function(ctx, state) })
	slow := time.NewTimer(t.life.pulse())
	defer slow.Stop()
	var o outcome[handoff.Update]
	select {
	case o = <-done:
	case <-slow.C:
		for !t.claimed() && t.mine() {
			if err := t.claim(); err != nil {
				return err
			}
		}
		if !t.mine() {
			return nil
		}
		o.value, o.err = await(ctx, done)
	}
	if o.err != nil {
		if ctx.Err() != nil {
			o.err = fmt.Errorf("%w; %w", context.Cause(ctx), tools.ErrUnknown)
		}
		return t.recordResult(events.ToolFinished{CallID: t.branch.NextCallID(1), Name: run.FunctionCall,
			Error: events.Shorten(o.err.Error(), 2000), Unknown: errors.Is(o.err, tools.ErrUnknown)})
	}
	// A request may come between, and the function must not run again for that.
	for t.mine() {
		if err := t.do(t.member.EndWith(t.branch, o.value, heard)); err != nil {
			return err
		}
	}
	return nil
}

// privateCopy returns a copy of s that a user's code may sort or filter in place without changing the record.
func privateCopy(s handoff.State) handoff.State {
	e := &s.Evidence
	for _, list := range []*[]string{&s.Completed, &s.Pending, &s.Constraints, &s.NextSteps, &s.ImportantFiles, &s.Errors, &s.Risks, &e.Written} {
		*list = slices.Clone(*list)
	}
	s.Decisions, s.Notes, s.Retired = slices.Clone(s.Decisions), slices.Clone(s.Notes), slices.Clone(s.Retired)
	e.Files, e.Commands = maps.Clone(e.Files), slices.Clone(e.Commands)
	return s
}
