// Package web serves a bus over HTTP: the page, the API that the page is built
// on, metrics and health.
//
// It keeps no state. Every answer comes from a [baton.Client], so any number of
// servers may show one bus. The page is plain files under page/, served as they are.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton"
)

// DefaultAddress is where the page is unless it is told otherwise.
const DefaultAddress = "127.0.0.1:4280"

// Options says what a server offers, and where.
type Options struct {
	Address string
	// Hosts are names that the server answers to, besides localhost, IP addresses and the one in Address.
	Hosts []string
	// Page turns on the page and the API.
	Page bool
	// Metrics, if set, makes what is served at /metrics.
	Metrics func(*baton.Client) http.Handler
	// Ready, if set, says whether the daemon takes work.
	Ready func() bool
	Log   zerolog.Logger
}

// Server is a running HTTP server.
type Server struct {
	options Options
	routes  atomic.Pointer[http.ServeMux]
	http    *http.Server
	address *net.TCPAddr
	access  *access
	stop    context.CancelFunc
}

// Start is [Listen] and then [Server.Show].
func Start(c *baton.Client, o Options) (*Server, error) {
	s, err := Listen(o)
	if err == nil {
		s.Show(c)
	}
	return s, err
}

// Listen serves until [Server.Close]. It has only health to show until it is given a bus,
// so that a daemon which waits for one is not taken for dead.
func Listen(o Options) (*Server, error) {
	listener, err := net.Listen("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	s := &Server{options: o, address: listener.Addr().(*net.TCPAddr)}
	waiting := http.NewServeMux()
	waiting.HandleFunc("GET /healthz", healthy)
	waiting.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "waiting for the bus", http.StatusServiceUnavailable)
	})
	s.routes.Store(waiting)
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.http = &http.Server{
		Handler:           withHeaders(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.routes.Load().ServeHTTP(w, r) })),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          log.New(o.Log, "", 0),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			o.Log.Error().Err(err).Msg("the HTTP server has stopped")
		}
	}()
	return s, nil
}

// Show serves all that the options ask for, from a bus. Call it once, and before [Server.Link].
func (s *Server) Show(c *baton.Client) {
	host, _, _ := net.SplitHostPort(s.options.Address)
	s.access = newAccess(cmp.Or(c.Token(), os.Getenv("BATON_TOKEN"), rand.Text()), append([]string{host}, s.options.Hosts...), !s.address.IP.IsLoopback())
	s.routes.Store(routes(c, s.access, s.options))
}

// URL returns where this machine reaches the server. It holds no secret.
func (s *Server) URL() string {
	reachable := *s.address
	if reachable.IP.IsUnspecified() {
		reachable.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + reachable.String()
}

// Link returns a URL that signs a browser in. Its key opens HTTP, but not the bus. Keep it out of logs.
func (s *Server) Link() string { return s.URL() + "/?token=" + s.access.key }

// Close ends every request, event streams included, and stops listening.
func (s *Server) Close() {
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func routes(c *baton.Client, a *access, o Options) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
		defer cancel()
		switch full := c.Room(ctx); {
		case o.Ready != nil && !o.Ready():
			http.Error(w, "not taking work", http.StatusServiceUnavailable)
		case full != nil: // without the cause, which has a path: anybody may ask here
			http.Error(w, baton.ErrFull.Error(), http.StatusServiceUnavailable)
		case c.Ping(ctx) != nil:
			http.Error(w, "the bus does not answer", http.StatusServiceUnavailable)
		default:
			healthy(w, r)
		}
	})
	if o.Metrics != nil {
		mux.Handle("GET /metrics", a.guard(o.Metrics(c)))
	}
	if o.Page {
		mux.Handle("/api/", a.guard(api{c}.routes()))
		// A webhook's signature is its credential, so it needs neither the token nor a known host name.
		mux.HandleFunc("/hooks/", func(w http.ResponseWriter, r *http.Request) {
			if o.Ready != nil && !o.Ready() {
				writeFault(w, fault{http.StatusServiceUnavailable, "not taking work"})
				return
			}
			c.Webhooks().ServeHTTP(w, r)
		})
		for _, pattern := range []string{"/{$}", "/css/{file}", "/js/{file}", "/icon.svg"} {
			mux.Handle("GET "+pattern, a.admit(http.HandlerFunc(servePage)))
		}
	}
	return mux
}

//go:embed page
var page embed.FS

// contentTypes is fixed here, since the system's own table may call a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

func servePage(w http.ResponseWriter, r *http.Request) {
	name := "page" + r.URL.Path
	if r.URL.Path == "/" {
		name += "index.html"
	}
	content, err := fs.ReadFile(page, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content)
}

// policy lets the page load only its own files. With trusted types, the browser refuses any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
