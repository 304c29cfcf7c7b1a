package web

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton"
)

func TestDataNeedsTheTokenAndHealthDoesNot(t *testing.T) {
	r := newRig(t, Options{Metrics: func(*baton.Client) http.Handler { return http.HandlerFunc(healthy) }})
	for _, path := range []string{"/api/runs", "/api/agents", "/api/queues", "/api/locks", "/metrics"} {
		equal(t, path+" with no token", r.send("GET "+path, "").status, 401)
		equal(t, path+" with an empty token", r.send("GET "+path+"?token=", "", "Authorization", "Bearer").status, 401)
		equal(t, path+" with a wrong token", r.send("GET "+path, "", "Authorization", "Bearer x"+r.bus.Token()).status, 401)
		equal(t, path+" with the token", r.send("GET "+path, "", "Authorization", "bearer "+r.bus.Token()).status, 200)
	}
	for _, line := range []string{"POST /api/runs", "POST /api/runs/r/approve", "GET /api/runs/r/events", "GET /api/unknown"} {
		equal(t, line, r.send(line, "").status, 401)
	}
	for _, path := range []string{"/healthz", "/readyz", "/", "/js/main.js"} {
		equal(t, path, r.send("GET "+path, "").status, 200)
	}
}

func TestReadinessFollowsTheDaemon(t *testing.T) {
	var ready atomic.Bool
	r := newRig(t, Options{Ready: ready.Load})
	equal(t, "health", r.send("GET /healthz", "").status, 200)
	equal(t, "before", r.send("GET /readyz", "").status, 503)
	ready.Store(true)
	equal(t, "after", r.send("GET /readyz", "").status, 200)
}

func TestTheLinkSignsInWithoutTheBusToken(t *testing.T) {
	r := newRig(t, Options{})
	link := strings.TrimPrefix(r.server.Link(), r.server.URL())
	equal(t, "the link holds the bus token", strings.Contains(link, r.bus.Token()), false)
	equal(t, "a wrong link", r.send("GET /?token=wrong", "").status, 401)

	got := r.send("GET "+link, "")
	_, key, _ := strings.Cut(got.header.Get("Location"), "#key=")
	cookie := must(http.ParseSetCookie(got.header.Get("Set-Cookie")))(t)
	equal(t, "the cookie is hidden from scripts and other sites", cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode, true)
	jar := cookie.Name + "=" + cookie.Value
	equal(t, "reading with the cookie", r.send("GET /api/runs", "", "Cookie", jar).status, 200)
	equal(t, "acting with the cookie", r.send("POST /api/runs/r/cancel", "", "Cookie", jar).status, 401)
	equal(t, "acting with the cookie as a key", r.send("POST /api/runs/r/cancel", "", "Authorization", "Bearer "+cookie.Value).status, 401)
	equal(t, "acting with the key", r.send("POST /api/runs/r/cancel", "", "Authorization", "Bearer "+key).status, 404)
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
			equal(t, line+" with "+c.name+": "+c.value, got.status, c.want)
			equal(t, "CORS", got.header.Get("Access-Control-Allow-Origin"), "")
		}
	}
	got := r.send("GET /api/runs", "", r.signed("Origin", "https://other.test", "Sec-Fetch-Site", "none")...)
	equal(t, "a foreign origin, whatever else is said", got.status, 403)
}
