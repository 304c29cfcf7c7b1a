package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// access decides who is answered. It knows three secrets, each derived from the one before.
type access struct {
	// token opens the bus, and key everything that is served here.
	token, key string
	// cookie only reads. A browser sends it to every port of the host, so a server
	// that an agent has started may come to see it, and must not approve with it.
	cookie http.Cookie
	hosts  []string
	// public is set when other machines can connect.
	public bool
}

func newAccess(token string, hosts []string, public bool) *access {
	const month = 30 * 24 * 60 * 60
	key := derive(token, "baton http key")
	return &access{token: token, key: key, hosts: hosts, public: public, cookie: http.Cookie{
		Name: "baton_" + derive(key, "cookie name")[:8], Value: derive(key, "cookie"),
		Path: "/", MaxAge: month, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	}}
}

func derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func same(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

// hasToken reports whether a request carries the token or the key.
func (a *access) hasToken(r *http.Request) bool {
	given := r.URL.Query().Get("token")
	if scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(value)
	}
	return same(given, a.token) || same(given, a.key)
}

func (a *access) readsWithCookie(r *http.Request) bool {
	c, err := r.Cookie(a.cookie.Name)
	return err == nil && same(c.Value, a.cookie.Value) && (r.Method == http.MethodGet || r.Method == http.MethodHead)
}

// knowsHost refuses the names that a foreign site could point at this address, as in DNS rebinding.
func (a *access) knowsHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(host); err == nil || strings.EqualFold(host, "localhost") {
		return true
	}
	return slices.ContainsFunc(a.hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

const unknownHost = "this server does not answer to that host name: add it with --http-host"

// crossSite reports whether a browser makes the request for a page that is not ours.
func crossSite(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site != "" && site != "none" { // it holds behind a proxy too, where Host may be another name
		return site != "same-origin"
	}
	from, err := url.Parse(origin)
	return origin != "" && (err != nil || !strings.EqualFold(from.Host, r.Host))
}

// guard protects what holds data.
func (a *access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hasToken := a.hasToken(r)
		// Scrapers and scripts reach a public server by whatever name their network gives it.
		remoteClient := a.public && hasToken
		switch {
		case !remoteClient && !a.knowsHost(r):
			writeFault(w, fault{http.StatusForbidden, unknownHost})
		case crossSite(r):
			writeFault(w, fault{http.StatusForbidden, "cross-site requests are refused"})
		case !hasToken && !a.readsWithCookie(r):
			w.Header().Set("WWW-Authenticate", `Bearer realm="baton"`)
			writeFault(w, fault{http.StatusUnauthorized, "send the bus token as a bearer token, or open the link that the daemon printed"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// admit serves the page's files, which hold no data, and signs in a browser that comes by the link.
func (a *access) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !a.knowsHost(r):
			http.Error(w, unknownHost, http.StatusForbidden)
		case !r.URL.Query().Has("token"):
			next.ServeHTTP(w, r)
		case a.hasToken(r):
			http.SetCookie(w, &a.cookie)
			// The page takes the key out of the address, and keeps it where only this origin can read it.
			http.Redirect(w, r, "/#key="+a.key, http.StatusSeeOther)
		default:
			http.Error(w, "That token is not the one for this bus. For a new link, run: baton ui", http.StatusUnauthorized)
		}
	})
}
