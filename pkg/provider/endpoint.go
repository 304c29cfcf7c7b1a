package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// maxBody bounds what one response may put in memory.
const maxBody = 32 << 20

// transport is shared by all providers. The standard one keeps two idle
// connections a host, so busy agents would dial anew for nearly every call.
var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 1024,
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 30 * time.Second,
}

// endpoint is a model server. Every request to it goes through send, which is
// the one place that adds credentials and keeps them out of errors.
type endpoint struct {
	base    string // without credentials, query or trailing slash
	url     *url.URL
	key     string
	secrets []string
	timeout time.Duration
	client  *http.Client
}

func newEndpoint(c Config) (*endpoint, error) {
	u, err := url.Parse(c.BaseURL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The URL is not quoted: it may hold a password.
		return nil, errors.New("base_url must be an http:// or https:// URL, such as http://localhost:8080/v1")
	}
	e := &endpoint{
		base:    u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"),
		url:     u,
		key:     c.APIKey,
		secrets: []string{c.APIKey},
		timeout: c.Timeout,
		client:  &http.Client{Transport: transport, CheckRedirect: sameServerOnly},
	}
	if u.User != nil {
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		e.secrets = append(e.secrets, cmp.Or(password, u.User.Username()), basic)
	}
	for name, values := range u.Query() {
		if name != "api-version" {
			e.secrets = append(e.secrets, values...)
		}
	}
	// A placeholder such as "x" is no secret, and hiding it would garble every message.
	e.secrets = slices.DeleteFunc(e.secrets, func(s string) bool { return len(s) < 4 })
	return e, nil
}

// sameServerOnly stops a redirect that would take the key elsewhere or lose the body.
func sameServerOnly(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// at reports whether the server is in one of these domains.
func (e *endpoint) at(domains ...string) bool {
	host := "." + strings.ToLower(e.url.Hostname())
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// get decodes the answer to a GET of address into out.
func (e *endpoint) get(ctx context.Context, address string, out any) error {
	return e.send(ctx, http.MethodGet, address, nil, out)
}

// post sends in as JSON and decodes the answer into out.
func (e *endpoint) post(ctx context.Context, address string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return Permanent(fmt.Errorf("encode the request: %w", err))
	}
	return e.send(ctx, http.MethodPost, address, body, out)
}

// send makes one request. Whatever the server or the network does wrong comes
// back as a *failure.
func (e *endpoint) send(ctx context.Context, method, address string, body []byte, out any) error {
	timed, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(timed, method, address, bytes.NewReader(body))
	if err != nil {
		return Permanent(err)
	}
	e.sign(request)

	var data []byte
	response, err := e.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		data, err = io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	}
	var f *failure
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil && timed.Err() != nil:
		f = &failure{kind: timedOut, message: fmt.Sprintf("no answer within %s", e.timeout)}
	case err != nil:
		f = networkFailure(err)
	case len(data) > maxBody:
		f = &failure{kind: refused, message: fmt.Sprintf("the response is larger than %d MiB", maxBody>>20)}
	default:
		f = readResponse(response, data, out)
	}
	if f == nil {
		return nil
	}
	f.classify(e.at("anthropic.com"))
	f.message = e.clean(f.message)
	return f
}

func (e *endpoint) sign(r *http.Request) {
	r.URL.User, r.URL.RawQuery = e.url.User, e.url.RawQuery
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json")
	if e.key == "" {
		return
	}
	r.Header.Set("Authorization", "Bearer "+e.key)
	if e.at("azure.com") {
		r.Header.Set("Api-Key", e.key)
	}
}

// maskedKey matches a key that a server quotes in part, as "sk-abc****xyz".
var maskedKey = regexp.MustCompile(`[\w-]*\*{3,}[\w-]+|\bsk-[\w*-]{8,}`)

// clean makes a server's words fit for a log: one short line without secrets.
func (e *endpoint) clean(text string) string {
	for _, secret := range e.secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
		text = strings.ReplaceAll(text, url.QueryEscape(secret), "[redacted]")
	}
	words := strings.FieldsFunc(clip(text, 600), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return maskedKey.ReplaceAllString(strings.Join(words, " "), "[redacted]")
}
