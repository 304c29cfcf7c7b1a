package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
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

	quickjson "github.com/go-json-experiment/json/v1"

	"example.com/baton/internal/providertype"
)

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

// endpoint is a model server. Every request to it goes through open, which is
// the one place that adds credentials and keeps them out of errors.
type endpoint struct {
	base     string // without credentials, query or trailing slash
	url      *url.URL
	key      string
	messages bool // it speaks Anthropic's Messages API
	secrets  []string
	timeout  time.Duration
	client   *http.Client
}

func newEndpoint(c Config) (*endpoint, error) {
	u, err := url.Parse(c.BaseURL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The URL is not quoted: it may hold a password.
		return nil, errors.New("base_url must be an http:// or https:// URL, such as http://localhost:8080/v1")
	}
	e := &endpoint{
		base:     u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"),
		url:      u,
		key:      c.APIKey,
		messages: c.Type == providertype.Anthropic,
		secrets:  []string{c.APIKey},
		timeout:  c.Timeout,
		client:   &http.Client{Transport: transport, CheckRedirect: sameServerOnly},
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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Permanent(err)
	}
	a, err := e.open(request)
	if err != nil {
		return err
	}
	defer a.Close()
	return a.next(out)
}

// post sends in as JSON and decodes the answer into out.
func (e *endpoint) post(ctx context.Context, address string, in, out any) error {
	a, err := e.stream(ctx, address, in)
	if err != nil {
		return err
	}
	defer a.Close()
	return a.next(out)
}

// stream sends in as JSON and returns the answer, which the caller must close.
func (e *endpoint) stream(ctx context.Context, address string, in any) (*answer, error) {
	body, err := quickjson.Marshal(in)
	if err != nil {
		return nil, Permanent(fmt.Errorf("encode the request: %w", err))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, Permanent(err)
	}
	return e.open(request)
}

// open makes one request. Whatever the server or the network does wrong comes
// back as a *failure, from here or from the answer.
func (e *endpoint) open(request *http.Request) (_ *answer, err error) {
	a := &answer{server: e, caller: request.Context(), watch: newWatch(request.Context(), e.timeout)}
	defer func() {
		if err != nil {
			_ = a.Close() // the first error says more
		}
	}()
	request = request.Clone(a.watch.ctx)
	e.sign(request)
	response, err := e.client.Do(request) //nolint:bodyclose // the answer closes it
	if err != nil {
		return nil, a.broke(err)
	}
	a.response, a.watch.body = response, response.Body
	if response.StatusCode/100 == 2 {
		return a, a.begin()
	}
	body, err := io.ReadAll(a.watch)
	if err != nil {
		return nil, a.broke(err)
	}
	return nil, a.fail(failureIn(response, body))
}

func (e *endpoint) sign(r *http.Request) {
	r.URL.User, r.URL.RawQuery = e.url.User, e.url.RawQuery
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	if e.messages && r.Header.Get("Anthropic-Version") == "" {
		r.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case e.key == "":
	case e.messages:
		r.Header.Set("X-Api-Key", e.key)
	case e.at("azure.com"):
		r.Header.Set("Api-Key", e.key)
		fallthrough
	default:
		r.Header.Set("Authorization", "Bearer "+e.key)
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
