package agent

import (
	"context"
	"errors"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/quota"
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
	request, size := b.Request(), b.NextSize()
	// Some servers count the reply's cap against the window.
	if room := b.Turn.Prompt.Window - size; room > 0 && room < m.provider.MaxOutputTokens {
		request.MaxTokens = room
	}
	ctx, cancel := t.callContext()
	defer cancel()
	ctx, answered := t.urgent.guard(ctx, b.Last)
	defer answered()
	defer t.access.leave()
	if err := t.access.start(ctx, size); err != nil {
		return t.sync() // and then decide again
	}
	ctx, span := trace.Model(ctx, m.provider.Type, m.provider.Model)
	live := t.journal.Broadcast(b)
	request.Stream = live.Add
	reply, err := t.complete(ctx, request)
	live.Close(err == nil)
	if err == nil {
		replied := m.price(m.Replied(b, request, withoutSecretCalls(reply, t.journal.Secrets())))
		span.End(replied)
		return t.record(replied)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	span.End(t.failure(err))
	if t.ctx.Err() != nil || errors.Is(err, errCutShort) {
		return t.sync()
	}
	if down, ok := errors.AsType[*outage.Provider](err); ok {
		return t.stumble(*down)
	}
	return t.askFailed(err)
}

func (t *turn) failure(err error) events.ModelFailed {
	failed := events.ModelFailed{Error: events.Shorten(t.journal.Redact(err.Error()), 2000)}
	if tooLong, ok := errors.AsType[*provider.OverflowError](err); ok {
		failed.Overflow, failed.Window = true, tooLong.Window
	}
	// With nobody to take over and no time to wait for, a limit is a failure like any other.
	if spent, ok := errors.AsType[*quota.Error](err); ok && (t.member.Agent.OnLimit != "" || !spent.Until.IsZero()) {
		failed.Limit, failed.Until = true, spent.Until.UTC()
	}
	return failed
}

// askFailed records why a model or an assistant gave no reply, or ends the turn if nothing can mend that.
func (t *turn) askFailed(err error) error {
	failed := t.failure(err)
	if provider.IsPermanent(err) && !failed.Overflow && !failed.Limit && t.branch.Turn.Trigger == nil {
		return t.end(run.ModelFailure(t.branch, failed.Error))
	}
	return t.record(failed)
}

// complete makes the call, and tells the provider's gate how it went.
func (t *turn) complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	a := t.access
	if a.gate == nil {
		return complete(ctx, t.member.model, request)
	}
	pass, show := a.pass, request.Stream
	request.Stream = func(d provider.Delta) {
		pass.Answered()
		show(d)
	}
	reply, err := complete(outage.WithCallerWaiting(ctx), t.member.model, request)
	if down, ok := errors.AsType[*outage.Provider](err); ok {
		told := *down
		told.Cause = t.failure(err).Error // without secrets
		pass.Failed(told)
		return reply, &told
	}
	if ctx.Err() == nil { // a refusal is an answer too, and the others must not wait to get theirs
		a.failures = 0
		a.gate.answered.Store(true)
		pass.Answered()
		pass.Used(reply.PromptTokens, reply.CompletionTokens)
	}
	return reply, err
}

func complete(ctx context.Context, model provider.Provider, request provider.Request) (provider.Reply, error) {
	return await(ctx, goGuarded(func() (provider.Reply, error) { return model.Complete(ctx, request) }))
}
