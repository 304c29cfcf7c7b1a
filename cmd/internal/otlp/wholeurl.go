package otlp

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"
)

// wholeURL puts back the user, password and query that the exporter drops from an endpoint.
type wholeURL struct {
	endpoint *url.URL
	next     http.RoundTripper
}

func (w wholeURL) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Response != nil { // a redirect, which may lead to another host
		return w.next.RoundTrip(r)
	}
	r.URL.RawQuery = w.endpoint.RawQuery
	if user := w.endpoint.User; user != nil && r.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		r.SetBasicAuth(user.Username(), password)
	}
	return w.next.RoundTrip(r)
}

// wholeURLClient applies the timeout and the certificates, as the exporter does only for a client of its own.
// The exporter still reads them, and warns of those that are bad.
func wholeURLClient(endpoint *url.URL) *http.Client {
	timeout := 10 * time.Second
	if ms, err := strconv.ParseUint(setting("TIMEOUT"), 10, 31); err == nil {
		timeout = time.Duration(ms) * time.Millisecond
	}
	config, authorities := &tls.Config{}, x509.NewCertPool()
	if pem, err := os.ReadFile(setting("CERTIFICATE")); err == nil && authorities.AppendCertsFromPEM(pem) {
		config.RootCAs = authorities
	}
	if pair, err := tls.LoadX509KeyPair(setting("CLIENT_CERTIFICATE"), setting("CLIENT_KEY")); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: time.Minute}
	return &http.Client{Transport: wholeURL{endpoint, transport}, Timeout: timeout}
}
