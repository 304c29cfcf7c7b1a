// Package otlp exports the spans that internal/trace makes, with OpenTelemetry's exporter for OTLP/HTTP.
package otlp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr/funcr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"example.com/baton"
)

// flushTimeout is how long a collector that is down can hold up an exit.
const flushTimeout = 3 * time.Second

// Start exports this process's spans, if the OTEL_ variables ask for that.
// Call flush before exiting. Tracing never stops the work: whatever goes wrong goes to warn.
func Start(service string, warn func(error)) (flush func()) {
	if !enabled(warn) {
		return func() {}
	}
	// The SDK has a handler for failed exports, and logs the settings that it ignores. Its warnings are at verbosity 1.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(funcr.New(func(_, line string) { warn(errors.New(line)) }, funcr.Options{Verbosity: 1, LogInfoLevel: new("")}))
	exporter, err := newExporter(warn)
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
