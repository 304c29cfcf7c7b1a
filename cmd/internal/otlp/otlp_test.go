package otlp

import (
	"compress/gzip"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// setVariables leaves only the given NAME=value pairs of the OTEL_ variables. A name that starts with _ is an exporter's setting.
func setVariables(t *testing.T, pairs string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		if setting, short := strings.CutPrefix(name, "_"); short {
			name = prefix + setting
		}
		t.Setenv(name, value)
	}
}

// A collector answers with the given statuses in turn, and then with the last one.
type collector struct {
	statuses []int

	mu       sync.Mutex
	requests []*http.Request
	body     []byte
	warnings []error
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	c.body, _ = io.ReadAll(body)
	if len(c.statuses) > 0 {
		w.WriteHeader(c.statuses[min(len(c.requests), len(c.statuses)-1)])
	}
	c.requests = append(c.requests, r)
}

func (c *collector) warn(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warnings = append(c.warnings, err)
}

// export sends one span under the variables, in which HOST and CA stand for the collector's, and returns the warnings.
func (c *collector) export(t *testing.T, variables string) string {
	server := httptest.NewUnstartedServer(c)
	if strings.Contains(variables, "https://") {
		server.StartTLS()
	} else {
		server.Start()
	}
	other := httptest.NewTLSServer(nil) // all test servers have one certificate
	other.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	setVariables(t, strings.NewReplacer("HOST", server.Listener.Addr().String(), "=CA", "="+authority).Replace(variables))

	flush := Start("agentd", c.warn)
	_, span := otel.Tracer("baton").Start(t.Context(), "chat \xff")
	span.End()
	flush()
	server.Close()
	if err := errors.Join(c.warnings...); err != nil {
		return err.Error()
	}
	return ""
}

func TestTheVariablesDecide(t *testing.T) {
	const on = "_ENDPOINT=http://HOST"
	for _, want := range []struct{ variables, target, warning string }{
		{"OTEL_SERVICE_NAME=x", "", ""},
		{on + " OTEL_SDK_DISABLED=TRUE", "", ""},
		{on + " OTEL_TRACES_EXPORTER=none", "", ""},
		{on + " OTEL_TRACES_EXPORTER=zipkin", "", "only otlp"},
		{on + " OTEL_TRACES_EXPORTER=console,OTLP", "/v1/traces", "only otlp"},
		{on + "/base/", "/base/v1/traces", ""},
		{on + "/base?tenant=a", "/base/v1/traces?tenant=a", ""},
		{on + " _TRACES_ENDPOINT=http://HOST/as/given?key=1", "/as/given?key=1", ""},
		{on + " _CERTIFICATE=CA", "/v1/traces", ""},
		{on + " _TIMEOUT=0", "/v1/traces", ""},
		{on + " _PROTOCOL=grpc", "", "HTTP port"},
		{"_ENDPOINT=HOST", "", "http://"},
		// A setting that cannot be understood is named, and its default holds.
		{on + " _PROTOCOL=pigeon", "/v1/traces", "pigeon"},
		{on + " _HEADERS=secret", "/v1/traces", "OTEL_EXPORTER_OTLP_HEADERS"},
		{on + " _TIMEOUT=5s", "/v1/traces", "milliseconds"},
		{on + " _COMPRESSION=zip", "/v1/traces", "OTEL_EXPORTER_OTLP_COMPRESSION"},
		{on + " _CERTIFICATE=otlp.go", "/v1/traces", "certificate"},
		{on + " _CLIENT_CERTIFICATE=missing _CLIENT_KEY=missing", "/v1/traces", "client cert"},
		{on + "?a=b _CERTIFICATE=otlp.go", "/v1/traces?a=b", "certificate"},
	} {
		var c collector
		warnings, target := c.export(t, want.variables), ""
		if len(c.requests) > 0 {
			target = c.requests[0].RequestURI
		}
		if target != want.target || (warnings == "") != (want.warning == "") || !strings.Contains(warnings, want.warning) || strings.Contains(warnings, "secret") {
			t.Errorf("%s: got %q and %q, want %q and %q", want.variables, target, warnings, want.target, want.warning)
		}
	}
}

func TestTheExportersNameAloneTurnsTracingOn(t *testing.T) {
	setVariables(t, "OTEL_TRACES_EXPORTER=OTLP")
	if !enabled(func(err error) { t.Error(err) }) {
		t.Error("tracing is off")
	}
}

func TestProtobufIsTheDefaultAndItsTextIsValid(t *testing.T) {
	var c collector
	warnings := c.export(t, "_ENDPOINT=http://HOST")
	var got tracepb.TracesData
	if err := proto.Unmarshal(c.body, &got); err != nil || warnings != "" || got.ResourceSpans[0].ScopeSpans[0].Spans[0].Name != "chat \ufffd" {
		t.Errorf("got %v, %v and %q", &got, err, warnings)
	}
}

func TestExportUsesTheSettingsAndOutlastsABusyCollector(t *testing.T) {
	hexID := regexp.MustCompile(`"traceId":\s*"[0-9a-fA-F]{32}"`)
	for variables, authorization := range map[string]string{
		"_ENDPOINT=https://HOST _HEADERS=x=y,authorization=Basic%20a+b=": "Basic a+b=",
		"_ENDPOINT=https://me:pw@HOST":                                   "Basic bWU6cHc=",
	} {
		c := collector{statuses: []int{http.StatusServiceUnavailable, http.StatusOK}}
		warnings := c.export(t, variables+" _CERTIFICATE=CA _PROTOCOL=HTTP/JSON _COMPRESSION=gzip")
		if warnings != "" || len(c.requests) != 2 {
			t.Fatalf("%s: %d tries, and %q", variables, len(c.requests), warnings)
		}
		header := c.requests[1].Header
		if !hexID.Match(c.body) || header.Get("Content-Type") != "application/json" || header.Get("Content-Encoding") != "gzip" || header.Get("Authorization") != authorization {
			t.Errorf("%s: got %v with %q", variables, header, c.body)
		}
	}
}

func TestExportGivesUp(t *testing.T) {
	for _, want := range []struct {
		status           int
		variables, cause string
	}{
		{http.StatusUnauthorized, "_ENDPOINT=http://HOST?key=secret", "401"},
		{http.StatusTooManyRequests, "_ENDPOINT=http://HOST _TIMEOUT=50", "traces export"},
		{http.StatusTooManyRequests, "_ENDPOINT=http://HOST?key=secret _TIMEOUT=50", "max retry time"},
	} {
		c := collector{statuses: []int{want.status}}
		warnings := c.export(t, want.variables)
		if !strings.Contains(warnings, want.cause) || strings.Contains(warnings, "secret") || len(c.requests) > 1 {
			t.Errorf("%s: %d tries, and %q", want.variables, len(c.requests), warnings)
		}
	}
}
