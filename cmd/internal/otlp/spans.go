package otlp

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// request returns an ExportTraceServiceRequest. The spans share one resource, as they come from one provider.
func request(spans []sdktrace.ReadOnlySpan) message {
	if len(spans) == 0 {
		return nil
	}
	byScope := map[string][]message{}
	for _, s := range spans {
		name := s.InstrumentationScope().Name
		byScope[name] = append(byScope[name], span(s))
	}
	var scopes []message
	for name, own := range byScope {
		scopes = append(scopes, message{{1, "scope", message{{1, "name", name}}}, {2, "spans", own}})
	}
	return message{{1, "resourceSpans", []message{{
		{1, "resource", message{{1, "attributes", attributes(spans[0].Resource().Attributes())}}},
		{2, "scopeSpans", scopes},
	}}}}
}

// statusCodes is needed because the API numbers them in another order than the protocol.
var statusCodes = map[codes.Code]enum{codes.Ok: 1, codes.Error: 2}

// span leaves out events and links, which Baton's spans do not have.
func span(s sdktrace.ReadOnlySpan) message {
	traceID, spanID, parentID := s.SpanContext().TraceID(), s.SpanContext().SpanID(), s.Parent().SpanID()
	m := message{
		{1, "traceId", id(traceID[:])},
		{2, "spanId", id(spanID[:])},
		{5, "name", s.Name()},
		{6, "kind", enum(s.SpanKind())},
		{7, "startTimeUnixNano", nanos(s.StartTime().UnixNano())},
		{8, "endTimeUnixNano", nanos(s.EndTime().UnixNano())},
		{9, "attributes", attributes(s.Attributes())},
		{15, "status", message{{2, "message", s.Status().Description}, {3, "code", statusCodes[s.Status().Code]}}},
	}
	if parentID.IsValid() {
		m = append(m, field{4, "parentSpanId", id(parentID[:])})
	}
	return m
}

func attributes(list []attribute.KeyValue) []message {
	all := make([]message, len(list))
	for i, a := range list {
		all[i] = message{{1, "key", string(a.Key)}, {2, "value", message{anyValue(a.Value)}}}
	}
	return all
}

func anyValue(v attribute.Value) field {
	switch v.Type() {
	case attribute.BOOL:
		return field{2, "boolValue", v.AsBool()}
	case attribute.INT64:
		return field{3, "intValue", long(v.AsInt64())}
	case attribute.FLOAT64:
		return field{4, "doubleValue", v.AsFloat64()}
	default:
		return field{1, "stringValue", v.String()}
	}
}
