package provider

import "net/http"

// SetTransport routes a server provider's requests through t.
func SetTransport(p Provider, t http.RoundTripper) { p.(*remote).server.client.Transport = t }

// Pure functions that the tests reach directly.
var (
	Tidy           = tidy
	ParseJSONReply = parseJSONReply
)
