package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
)

const prefix = "OTEL_EXPORTER_OTLP_"

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// setting prefers the variable for traces to the one for all signals.
func setting(name string) string {
	return cmp.Or(variable(prefix+"TRACES_"+name), variable(prefix+name))
}

// enabled reports whether the variables ask for tracing, which the SDK leaves to the program.
func enabled(warn func(error)) bool {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	names := strings.ToLower(variable("OTEL_TRACES_EXPORTER"))
	if names == "" {
		return setting("ENDPOINT") != ""
	}
	wanted := false
	for name := range strings.SplitSeq(names, ",") {
		switch strings.TrimSpace(name) {
		case "otlp":
			wanted = true
		case "none", "":
		default:
			warn(fmt.Errorf("OTEL_TRACES_EXPORTER names %q, and only otlp is built in", name))
		}
	}
	return wanted
}

// newExporter returns the official exporter, which reads the variables itself. The options cover what it would get wrong.
func newExporter(warn func(error)) (*otlptrace.Exporter, error) {
	// By default the first retry comes after five seconds, when a flush has given up.
	retry := otlptracehttp.RetryConfig{Enabled: true, InitialInterval: 250 * time.Millisecond, MaxInterval: 5 * time.Second}
	var options []otlptracehttp.Option

	switch protocol := strings.ToLower(setting("PROTOCOL")); protocol {
	case "", "http/protobuf":
	case "http/json": // the exporter knows it only in lower case
		options = append(options, otlptracehttp.WithEncoding(otlptracehttp.EncodingJSON))
	case "grpc":
		return nil, errors.New("the OTLP protocol is grpc: use http/protobuf or http/json, and the collector's HTTP port")
	default:
		warn(fmt.Errorf("the OTLP protocol %q is unknown, so http/protobuf is used", protocol))
	}

	// With a malformed endpoint, the exporter would send the spans to its default one.
	endpoint, err := url.Parse(cmp.Or(setting("ENDPOINT"), "http://localhost:4318"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errors.New("the OTLP endpoint must be an http:// or https:// URL")
	}
	if endpoint.Scheme == "http" { // its default is https, and it refuses certificates that http leaves unused
		options = append(options, otlptracehttp.WithInsecure(), otlptracehttp.WithTLSClientConfig(nil))
	}
	if endpoint.User != nil || endpoint.RawQuery != "" {
		client := wholeURLClient(endpoint)
		options = append(options, otlptracehttp.WithHTTPClient(client))
		retry.MaxElapsedTime = client.Timeout
	}
	return otlptracehttp.New(context.Background(), append(options, otlptracehttp.WithRetry(retry))...)
}
