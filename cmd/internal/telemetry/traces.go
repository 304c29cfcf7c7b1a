package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"example.com/baton"
)

// flushTimeout is how long a collector that is down can hold up an exit.
const flushTimeout = 3 * time.Second

// Trace exports this process's spans over OTLP/HTTP, if the OTEL_ variables ask for that.
// Call flush before exiting. Tracing never stops the work: whatever goes wrong goes to warn.
func Trace(service string, warn func(error)) (flush func()) {
	wanted, err := tracingWanted(os.Getenv)
	if err != nil {
		warn(err)
	}
	if !wanted {
		return func() {}
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		warn(err)
		return func() {}
	}
	// The variables come last, so that OTEL_SERVICE_NAME wins.
	about, err := resource.New(context.Background(), resource.WithTelemetrySDK(), resource.WithHost(), resource.WithProcessPID(),
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.version", baton.Version())), resource.WithFromEnv())
	if err != nil {
		warn(err) // about still has all that could be read
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(about))
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(fmt.Errorf("the last spans were not sent: %w", err))
		}
	}
}

func tracingWanted(getenv func(string) string) (bool, error) {
	value := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv("OTEL_" + name))) }
	exporter := value("TRACES_EXPORTER")
	endpoint := cmp.Or(value("EXPORTER_OTLP_TRACES_ENDPOINT"), value("EXPORTER_OTLP_ENDPOINT"))
	protocol := cmp.Or(value("EXPORTER_OTLP_TRACES_PROTOCOL"), value("EXPORTER_OTLP_PROTOCOL"))
	switch {
	case value("SDK_DISABLED") == "true", exporter == "none", exporter == "" && endpoint == "":
		return false, nil
	case exporter != "" && exporter != "otlp":
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and only otlp is built in", exporter)
	case protocol == "grpc":
		return false, fmt.Errorf("the OTLP protocol is %s, and Baton sends over HTTP: use http/protobuf and the collector's HTTP port", protocol)
	}
	return true, nil
}
