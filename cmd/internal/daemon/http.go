package daemon

import (
	"fmt"
	"io"
	"net"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/otlp"
	"example.com/baton/cmd/internal/telemetry"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/cmd/internal/web"
)

const off = "off"

// monitor is how a daemon is watched: health, metrics, traces and, for a coordinator, the page.
type monitor struct {
	web   web.Options
	ready atomic.Bool
}

func (m *monitor) bind(cmd *cobra.Command, page bool) {
	address, what := off, "metrics and health"
	m.web.Page = page
	if page {
		address, what = web.DefaultAddress, "the web page, its API, metrics and health"
	}
	cmd.Flags().StringVar(&m.web.Address, "http", address, "serve "+what+" at `HOST:PORT`, or off")
	cmd.Flags().StringSliceVar(&m.web.Hosts, "http-host", nil, "also answer HTTP requests for the host `NAME`; may be repeated")
}

// connect is the package's connect, with the daemon watched while it works.
func (m *monitor) connect(cmd *cobra.Command, o baton.Options, work func(*baton.Client) error) error {
	defer otlp.Start(cmd.Name(), func(err error) { o.Logger.Warn().Err(err).Msg("tracing") })()
	if m.web.Address == off {
		return connect(cmd, o, work)
	}
	if _, _, err := net.SplitHostPort(m.web.Address); err != nil {
		return fmt.Errorf("--http is HOST:PORT or off, not %q", m.web.Address)
	}
	metrics := telemetry.NewMetrics()
	o.OnAppend, m.web.Metrics, m.web.Log = metrics.Observe, metrics.Handler, *o.Logger
	m.web.Ready = func() bool { return m.ready.Load() && cmd.Context().Err() == nil }
	server, err := web.Listen(m.web)
	if err == nil {
		defer server.Close()
		o.Logger.Info().Str("http", server.URL()).Msg("serving HTTP")
	}
	// A taken port is reported only once the bus is joined: a second daemon on the directory is the likelier cause.
	return connect(cmd, o, func(c *baton.Client) error {
		switch {
		case err == nil:
			server.Show(c)
			defer server.Close() // before its client
			m.printLink(cmd.OutOrStdout(), server)
		case cmd.Flags().Changed("http"):
			return err
		default:
			o.Logger.Warn().Err(err).Msg("no web page, and no webhooks: choose another port with --http, or run baton ui")
		}
		return work(c)
	})
}

// printLink writes to standard output, because the link is a secret and the logs go to standard error.
func (m *monitor) printLink(w io.Writer, server *web.Server) {
	if m.web.Page {
		term.Printf(w, "Open %s\n", server.Link())
	}
}
