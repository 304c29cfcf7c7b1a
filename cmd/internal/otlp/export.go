package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// exporter posts batches of spans to a collector.
type exporter struct {
	client     *http.Client
	endpoint   string
	header     http.Header
	timeout    time.Duration
	json, gzip bool
}

// ExportSpans tries for as long as the collector may yet take the batch, and the timeout allows.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	body, header, err := e.encode(request(spans))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		again, wait, err := e.post(ctx, body, header)
		if !again {
			return err
		}
		select {
		case <-time.After(max(pause, wait)):
		case <-ctx.Done():
			return fmt.Errorf("%d spans were not sent: %w", len(spans), err)
		}
	}
}

func (e *exporter) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}

func (e *exporter) encode(m message) (body []byte, header http.Header, err error) {
	if header = e.header.Clone(); e.json {
		header.Set("Content-Type", "application/json")
		body, err = json.Marshal(m)
	} else {
		header.Set("Content-Type", "application/x-protobuf")
		body = m.protobuf()
	}
	if e.gzip {
		header.Set("Content-Encoding", "gzip")
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(body) // a buffer takes everything
		_ = w.Close()
		body = packed.Bytes()
	}
	return body, header, err
}

// post sends a batch once, and says whether and when to send it again.
func (e *exporter) post(ctx context.Context, body []byte, header http.Header) (again bool, wait time.Duration, err error) {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	r.Header = header
	answer, err := e.client.Do(r)
	if err != nil {
		return true, 0, err
	}
	defer answer.Body.Close()
	_, _ = io.CopyN(io.Discard, answer.Body, 64<<10) // so that the connection is used again
	if answer.StatusCode/100 == 2 {
		return false, 0, nil
	}
	switch answer.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		again = true
	}
	seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
	return again, time.Duration(seconds) * time.Second, fmt.Errorf("the collector answered %s", answer.Status)
}
