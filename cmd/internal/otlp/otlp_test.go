package otlp

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	. "example.com/baton/internal/testkit"
)

// variables reads NAME=value pairs, where a name that starts with _ is an exporter's setting.
func variables(pairs ...string) environment {
	set := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if setting, short := strings.CutPrefix(name, "_"); short {
			name = prefix + setting
		}
		set[name] = value
	}
	return func(name string) string { return set[name] }
}

func TestTheVariablesDecide(t *testing.T) {
	const on = "_ENDPOINT=http://c.test"
	for _, c := range []struct{ variables, endpoint, fault string }{
		{"OTEL_SERVICE_NAME=x", "", ""},
		{on + " OTEL_SDK_DISABLED=TRUE", "", ""},
		{on + " OTEL_TRACES_EXPORTER=none", "", ""},
		{"OTEL_TRACES_EXPORTER=OTLP", "http://localhost:4318/v1/traces", ""},
		{on + "/base/", "http://c.test/base/v1/traces", ""},
		{on + " _TRACES_ENDPOINT=https://t.test/as/given", "https://t.test/as/given", ""},
		{"OTEL_TRACES_EXPORTER=zipkin", "", "only otlp"},
		{on + " _PROTOCOL=grpc", "", "HTTP port"},
		{"_ENDPOINT=c.test:4318", "", "http://"},
		{on + " _HEADERS=secret", "", "name=value"},
		{on + " _TIMEOUT=5s", "", "milliseconds"},
		{on + " _CERTIFICATE=otlp.go", "", "PEM"},
		{on + " _CLIENT_CERTIFICATE=missing", "", "client certificate"},
	} {
		e, err := configure(variables(strings.Fields(c.variables)...))
		endpoint := ""
		if e != nil {
			endpoint = e.endpoint
		}
		if endpoint != c.endpoint || (err != nil) != (c.fault != "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %q and %v, want %q and %q", c.variables, endpoint, err, c.endpoint, c.fault)
		}
	}
}

var sample = tracetest.SpanStubs{{
	Name: "chat \xff", SpanKind: trace.SpanKindClient, StartTime: time.Unix(1, 2), EndTime: time.Unix(3, 4),
	SpanContext:          trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 1}, SpanID: trace.SpanID{7: 2}}),
	Parent:               trace.NewSpanContext(trace.SpanContextConfig{SpanID: trace.SpanID{7: 3}}),
	Attributes:           []attribute.KeyValue{attribute.Int("i", -300), attribute.Bool("b", true), attribute.Float64("f", 0.5)},
	Status:               sdktrace.Status{Code: codes.Error, Description: "no"},
	Resource:             resource.NewSchemaless(attribute.String("service.name", "agentd")),
	InstrumentationScope: instrumentation.Scope{Name: "baton"},
}}.Snapshots()

const sampleJSON = `{"resourceSpans": [{
	"resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "agentd"}}]},
	"scopeSpans": [{"scope": {"name": "baton"}, "spans": [{
		"traceId": "00000000000000000000000000000001", "spanId": "0000000000000002", "parentSpanId": "0000000000000003",
		"name": "chat \ufffd", "kind": 3, "startTimeUnixNano": "1000000002", "endTimeUnixNano": "3000000004",
		"attributes": [{"key": "i", "value": {"intValue": "-300"}}, {"key": "b", "value": {"boolValue": true}}, {"key": "f", "value": {"doubleValue": 0.5}}],
		"status": {"code": 2, "message": "no"}}]}]}]}`

func TestBothEncodingsAgreeWithTheOfficialSchema(t *testing.T) {
	var want, got tracepb.TracesData
	NoError(t, protojson.Unmarshal([]byte(sampleJSON), &want))
	text, err := json.Marshal(request(sample))
	NoError(t, err)
	if NoError(t, protojson.Unmarshal(text, &got)); !proto.Equal(&got, &want) {
		t.Errorf("JSON: %s", text)
	}
	// Plain protobuf JSON takes the hex of an id for base64.
	s := want.ResourceSpans[0].ScopeSpans[0].Spans[0]
	s.TraceId, s.SpanId, s.ParentSpanId = []byte{15: 1}, []byte{7: 2}, []byte{7: 3}
	if NoError(t, proto.Unmarshal(request(sample).protobuf(), &got)); !proto.Equal(&got, &want) {
		t.Errorf("protobuf: %v", &got)
	}
}

func export(t *testing.T, pairs ...string) error {
	e, err := configure(variables(pairs...))
	NoError(t, err)
	defer func() { NoError(t, e.Shutdown(context.Background())) }()
	return e.ExportSpans(t.Context(), sample)
}

func TestExportUsesTheSettingsAndOutlastsABusyCollector(t *testing.T) {
	var tries atomic.Int32
	collector := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		if unpacked, err := gzip.NewReader(r.Body); err == nil {
			body, _ = io.ReadAll(unpacked)
		}
		if !json.Valid(body) || r.Header.Get("Content-Type") != "application/json" || r.Header.Get("Content-Encoding") != "gzip" || r.Header.Get("Authorization") != "Basic a+b=" {
			t.Errorf("got %v with %q", r.Header, body)
		}
		if tries.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer collector.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: collector.Certificate().Raw}), 0o600))
	err := export(t, "_ENDPOINT="+collector.URL, "_CERTIFICATE="+authority, "_PROTOCOL=http/json", "_COMPRESSION=gzip", "_HEADERS=x=y, authorization=Basic%20a+b=")
	if err != nil || tries.Load() != 2 {
		t.Errorf("%d tries, and %v", tries.Load(), err)
	}
}

func TestExportGivesUp(t *testing.T) {
	for status, cause := range map[int]string{http.StatusUnauthorized: "401", http.StatusTooManyRequests: "1 spans were not sent"} {
		collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		timeout := map[int]string{http.StatusTooManyRequests: "50"}[status]
		if err := export(t, "_ENDPOINT="+collector.URL, "_TIMEOUT="+timeout); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("status %d: %v", status, err)
		}
		collector.Close()
	}
}
