package web

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/testkit"
)

func TestDataNeedsTheTokenAndHealthDoesNot(t *testing.T) {
	r := newRig(t, Options{Metrics: func(*baton.Client) http.Handler { return http.HandlerFunc(healthy) }})
	for _, path := range []string{"/api/runs", "/api/agents", "/api/queues", "/api/locks", "/metrics"} {
		Equal(t, path+" with no token", r.send("GET "+path, "").status, 401)
		Equal(t, path+" with an empty token", r.send("GET "+path+"?token=", "", "Authorization", "Bearer").status, 401)
		Equal(t, path+" with a wrong token", r.send("GET "+path, "", "Authorization", "Bearer x"+r.bus.Token()).status, 401)
		Equal(t, path+" with the token", r.send("GET "+path, "", "Authorization", "bearer "+r.bus.Token()).status, 200)
	}
	for _, line := range []string{"POST /api/runs", "POST /api/runs/r/approve", "GET /api/runs/r/events", "GET /api/unknown"} {
		Equal(t, line, r.send(line, "").status, 401)
	}
	for _, path := range []string{"/healthz", "/readyz", "/", "/js/main.js"} {
		Equal(t, path, r.send("GET "+path, "").status, 200)
	}
}

func TestReadinessFollowsTheDaemon(t *testing.T) {
	var ready atomic.Bool
	r := newRig(t, Options{Ready: ready.Load})
	Equal(t, "health", r.send("GET /healthz", "").status, 200)
	Equal(t, "before", r.send("GET /readyz", "").status, 503)
	ready.Store(true)
	Equal(t, "after", r.send("GET /readyz", "").status, 200)
}

func TestTheLinkSignsInWithoutTheBusToken(t *testing.T) {
	r := newRig(t, Options{})
	link := strings.TrimPrefix(r.server.Link(), r.server.URL())
	Equal(t, "the link holds the bus token", strings.Contains(link, r.bus.Token()), false)
	Equal(t, "a wrong link", r.send("GET /?token=wrong", "").status, 401)

	got := r.send("GET "+link, "")
	_, key, _ := strings.Cut(got.header.Get("Location"), "#key=")
	cookie := Must(http.ParseSetCookie(got.header.Get("Set-Cookie")))(t)
	Equal(t, "the cookie is hidden from scripts and other sites", cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode, true)
	jar := cookie.Name + "=" + cookie.Value
	Equal(t, "reading with the cookie", r.send("GET /api/runs", "", "Cookie", jar).status, 200)
	Equal(t, "acting with the cookie", r.send("POST /api/runs/r/cancel", "", "Cookie", jar).status, 401)
	Equal(t, "acting with the cookie as a key", r.send("POST /api/runs/r/cancel", "", "Authorization", "Bearer "+cookie.Value).status, 401)
	Equal(t, "acting with the key", r.send("POST /api/runs/r/cancel", "", "Authorization", "Bearer "+key).status, 404)
}

func TestOtherSitesAreRefusedEvenWithTheToken(t *testing.T) {
	r := newRig(t, Options{Hosts: []string{"Baton.test"}})
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{"Origin", "https://other.test", 403},
		{"Origin", "http://127.0.0.1:1", 403},
		{"Origin", "null", 403},
		{"Origin", r.server.URL(), 200},
		{"Sec-Fetch-Site", "cross-site", 403},
		{"Sec-Fetch-Site", "same-site", 403},
		{"Sec-Fetch-Site", "same-origin", 200},
		{"Host", "other.test", 403},
		{"Host", "baton.test:80", 200},
		{"Host", "localhost", 200},
	} {
		for line, body := range map[string]string{"GET /api/runs": "", "POST /api/runs": `{"team": "crew", "task": "Go"}`} {
			got := r.send(line, body, r.signed(c.name, c.value)...)
			Equal(t, line+" with "+c.name+": "+c.value, got.status, c.want)
			Equal(t, "CORS", got.header.Get("Access-Control-Allow-Origin"), "")
		}
	}
	got := r.send("GET /api/runs", "", r.signed("Origin", "https://other.test", "Sec-Fetch-Site", "none")...)
	Equal(t, "a foreign origin, whatever else is said", got.status, 403)
}
