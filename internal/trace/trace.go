// Package trace makes one OpenTelemetry trace of each run, across processes.
//
// It uses only the API and the global tracer provider, so it costs next to
// nothing until a program installs one. Names follow the GenAI conventions.
// Spans hold no prompt, argument or result.
package trace

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"example.com/baton/pkg/events"
)

const header = "traceparent"

// Span is a piece of work that is being timed.
type Span struct{ span trace.Span }

// placeKey finds, in the context of a turn that is traced, the attributes that all its spans share.
type placeKey struct{}

func start(ctx context.Context, kind trace.SpanKind, operation, target string, attributes ...attribute.KeyValue) (context.Context, Span) {
	ctx, span := otel.Tracer("example.com/baton").Start(ctx, strings.TrimSpace(operation+" "+target), trace.WithSpanKind(kind))
	if span.IsRecording() {
		place, _ := ctx.Value(placeKey{}).([]attribute.KeyValue)
		set(span, slices.Concat(place, attributes, []attribute.KeyValue{attribute.String("gen_ai.operation.name", operation)})...)
	}
	return ctx, Span{span}
}

// set leaves out texts that are not known.
func set(span trace.Span, attributes ...attribute.KeyValue) {
	for _, a := range attributes {
		if a.Value.Type() != attribute.STRING || a.Value.AsString() != "" {
			span.SetAttributes(a)
		}
	}
}

// Begin marks the start of a run, and returns the traceparent that all its events
// carry. With tracing off it makes one up, since a worker may well have it on.
func Begin(ctx context.Context, team, run string) string {
	ctx, s := start(ctx, trace.SpanKindProducer, "invoke_workflow", team,
		attribute.String("gen_ai.workflow.name", team), attribute.String("gen_ai.conversation.id", run))
	defer s.span.End()
	if !s.span.SpanContext().IsValid() {
		config := trace.SpanContextConfig{TraceFlags: trace.FlagsSampled}
		_, _ = rand.Read(config.TraceID[:])
		_, _ = rand.Read(config.SpanID[:])
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(config))
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[header]
}

// Within returns a context whose spans belong to the trace of a traceparent.
func Within(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{header: traceparent})
}

// Turn starts the span of an agent's turn.
func Turn(ctx context.Context, traceparent, run, branch, agent string) (context.Context, Span) {
	ctx, s := start(Within(ctx, traceparent), trace.SpanKindInternal, "invoke_agent", agent)
	if !s.span.IsRecording() {
		return ctx, s
	}
	place := []attribute.KeyValue{
		attribute.String("gen_ai.agent.name", agent), attribute.String("gen_ai.conversation.id", run), attribute.String("baton.branch", branch),
	}
	set(s.span, place...)
	return context.WithValue(ctx, placeKey{}, place), s
}

// Model starts the span of a model call. The conventions want the model on the turn's span too.
func Model(ctx context.Context, provider, model string) (context.Context, Span) {
	turn := trace.SpanFromContext(ctx)
	if !turn.IsRecording() {
		return ctx, Span{turn}
	}
	which := []attribute.KeyValue{attribute.String("gen_ai.provider.name", provider), attribute.String("gen_ai.request.model", model)}
	set(turn, which...)
	return start(ctx, trace.SpanKindClient, "chat", model, which...)
}

// Tool starts the span of a tool call.
func Tool(ctx context.Context, name, callID string) (context.Context, Span) {
	if turn := trace.SpanFromContext(ctx); !turn.IsRecording() {
		return ctx, Span{turn}
	}
	return start(ctx, trace.SpanKindInternal, "execute_tool", name,
		attribute.String("gen_ai.tool.name", name), attribute.String("gen_ai.tool.call.id", callID))
}

// End ends the span, with what the event data that came of the work says. d may be nil.
func (s Span) End(d events.Data) {
	if !s.span.IsRecording() {
		return
	}
	fail := func(kind string) {
		s.span.SetStatus(codes.Error, "")
		s.span.SetAttributes(attribute.String("error.type", kind))
	}
	switch d := d.(type) {
	case events.ModelReplied:
		set(s.span, attribute.String("gen_ai.response.model", d.Model),
			attribute.Int("gen_ai.usage.input_tokens", d.Usage.PromptTokens), attribute.Int("gen_ai.usage.output_tokens", d.Usage.CompletionTokens))
	case events.ModelFailed:
		fail("model_error")
	case events.ToolFinished:
		if !d.Success {
			fail("tool_error")
		}
	}
	s.span.End()
}
