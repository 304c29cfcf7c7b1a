// Package trace makes one OpenTelemetry trace of each run, across processes.
//
// It uses only the API and the global tracer provider, so it costs next to
// nothing until a program installs one. Names follow the GenAI conventions.
// Spans hold no prompt, argument or result.
package trace

import (
	"context"
	"crypto/rand"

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

func start(ctx context.Context, kind trace.SpanKind, operation, target string, attributes ...attribute.KeyValue) (context.Context, Span) {
	ctx, span := otel.Tracer("example.com/baton").Start(ctx, operation+" "+target, trace.WithSpanKind(kind))
	if span.IsRecording() {
		span.SetAttributes(append(attributes, attribute.String("gen_ai.operation.name", operation))...)
	}
	return ctx, Span{span}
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
	return start(Within(ctx, traceparent), trace.SpanKindInternal, "invoke_agent", agent, attribute.String("gen_ai.agent.name", agent),
		attribute.String("gen_ai.conversation.id", run), attribute.String("baton.branch", branch))
}

// Model starts the span of a model call.
func Model(ctx context.Context, provider, model string) (context.Context, Span) {
	return start(ctx, trace.SpanKindClient, "chat", model,
		attribute.String("gen_ai.provider.name", provider), attribute.String("gen_ai.request.model", model))
}

// Tool starts the span of a tool call.
func Tool(ctx context.Context, name, callID string) (context.Context, Span) {
	return start(ctx, trace.SpanKindInternal, "execute_tool", name,
		attribute.String("gen_ai.tool.name", name), attribute.String("gen_ai.tool.call.id", callID))
}

// End ends the span, with what the event data that came of the work says. d may be nil.
func (s Span) End(d events.Data) {
	fail := func(kind string) {
		s.span.SetStatus(codes.Error, "")
		s.span.SetAttributes(attribute.String("error.type", kind))
	}
	switch d := d.(type) {
	case events.ModelReplied:
		s.span.SetAttributes(attribute.String("gen_ai.response.model", d.Model),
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
