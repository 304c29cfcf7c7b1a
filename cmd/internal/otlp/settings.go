package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const prefix = "OTEL_EXPORTER_OTLP_"

// environment reads the standard variables.
type environment func(name string) string

func (env environment) text(name string) string { return strings.TrimSpace(env(name)) }

// setting prefers the variable for traces to the one for all signals.
func (env environment) setting(name string) string {
	return cmp.Or(env.text(prefix+"TRACES_"+name), env.text(prefix+name))
}

// configure returns the exporter that the variables describe, or nil if they ask for none.
func configure(env environment) (*exporter, error) {
	kind, protocol := strings.ToLower(env.text("OTEL_TRACES_EXPORTER")), strings.ToLower(env.setting("PROTOCOL"))
	switch {
	case strings.EqualFold(env.text("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && env.setting("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and only otlp is built in", kind)
	case protocol != "" && protocol != "http/protobuf" && protocol != "http/json":
		return nil, fmt.Errorf("the OTLP protocol is %q: use http/protobuf or http/json, and the collector's HTTP port", protocol)
	}
	endpoint, endpointErr := env.endpoint()
	header, headerErr := env.header()
	timeout, timeoutErr := env.timeout()
	security, securityErr := env.tls()
	if err := errors.Join(endpointErr, headerErr, timeoutErr, securityErr); err != nil {
		return nil, err
	}
	return &exporter{
		endpoint: endpoint, header: header, timeout: timeout,
		json: protocol == "http/json", gzip: strings.EqualFold(env.setting("COMPRESSION"), "gzip"),
		client: &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security, IdleConnTimeout: time.Minute}},
	}, nil
}

func (env environment) endpoint() (string, error) {
	u, err := url.Parse(cmp.Or(env.setting("ENDPOINT"), "http://localhost:4318"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", errors.New("the OTLP endpoint must be an http:// or https:// URL")
	}
	if env.text(prefix+"TRACES_ENDPOINT") == "" {
		u = u.JoinPath("v1/traces")
	}
	return u.String(), nil
}

func (env environment) header() (http.Header, error) {
	header := http.Header{}
	for pair := range strings.FieldsFuncSeq(env.setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, escaped, paired := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !paired || err != nil {
			return nil, errors.New("the OTLP headers must be name=value pairs, with commas between") // not quoted, as they hold keys
		}
		header.Set(strings.TrimSpace(name), value)
	}
	return header, nil
}

func (env environment) timeout() (time.Duration, error) {
	ms, err := strconv.ParseUint(cmp.Or(env.setting("TIMEOUT"), "10000"), 10, 31)
	if err != nil || ms == 0 {
		return 0, fmt.Errorf("the OTLP timeout must be a number of milliseconds, not %q", env.setting("TIMEOUT"))
	}
	return time.Duration(ms) * time.Millisecond, nil
}

func (env environment) tls() (*tls.Config, error) {
	config := &tls.Config{}
	if file := env.setting("CERTIFICATE"); file != "" {
		pem, err := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the OTLP certificate %s: %w", file, cmp.Or(err, errors.New("it is not in PEM form")))
		}
	}
	if file := env.setting("CLIENT_CERTIFICATE"); file != "" {
		pair, err := tls.LoadX509KeyPair(file, env.setting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("the OTLP client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
