package agent

import (
	"context"
	"errors"
	"fmt"

	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

// echoEnding returns the ending of a turn in which Echo has nothing to carry out.
// No model and no tool is called then, so the turn needs no claim.
func (t *turn) echoEnding() run.Action {
	echo, ok := t.member.model.(provider.Echo)
	if !ok || t.claimed() || len(t.branch.Turn.Steps) > 0 || len(t.branch.Turn.Messages) > 0 {
		return nil
	}
	request := run.Opening(events.Prompt{Tools: t.member.specs})
	request.Origin = t.branch.Origin()
	reply, err := echo.Complete(t.ctx, request)
	if err != nil || len(reply.Calls) > 0 {
		return nil
	}
	return t.member.EndWith(t.branch, handoff.Update{Summary: reply.Content}, 0)
}

func (t *turn) askModel() error {
	m, b := t.member, t.branch
	request := b.Request()
	// Some servers count the reply's cap against the window.
	if room := b.Turn.Prompt.Window - b.NextSize(); room > 0 && room < m.provider.MaxOutputTokens {
		request.MaxTokens = room
	}
	ctx, cancel := t.callContext()
	defer cancel()
	ctx, answered := t.urgent.guard(ctx, b.Last)
	defer answered()
	ctx, span := trace.Model(ctx, m.provider.Type, m.provider.Model)
	live := t.journal.Broadcast(b)
	request.Stream = live.Add
	reply, err := complete(ctx, m.model, request)
	live.Close(err == nil)
	if err == nil {
		replied := m.price(m.Replied(b, request, withoutSecretCalls(reply, t.journal.Secrets())))
		span.End(replied)
		return t.record(replied)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	tooLong, overflow := errors.AsType[*provider.OverflowError](err)
	failed := events.ModelFailed{Error: events.Shorten(t.journal.Redact(err.Error()), 2000), Overflow: overflow}
	if overflow {
		failed.Window = tooLong.Window
	}
	span.End(failed)
	switch {
	case t.ctx.Err() != nil, errors.Is(err, errCutShort):
		return t.sync()
	case !overflow && provider.IsPermanent(err) && b.Turn.Trigger == nil:
		return t.end(run.End{State: b.State, Error: fmt.Sprintf("the model of %s failed: %s", b.Agent, failed.Error)})
	}
	return t.record(failed)
}

func complete(ctx context.Context, model provider.Provider, request provider.Request) (provider.Reply, error) {
	return await(ctx, goGuarded(func() (provider.Reply, error) { return model.Complete(ctx, request) }))
}
