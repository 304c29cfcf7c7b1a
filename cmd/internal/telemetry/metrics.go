// Package telemetry is the Prometheus metrics of a daemon.
//
// Counters are a fold of the events that this process appends. Each event has
// one writer, so they add up across processes. Gauges describe the whole bus,
// and are read from it at each scrape.
package telemetry

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/baton"
	"example.com/baton/pkg/events"
)

// Metrics counts what one process appends to the log.
type Metrics struct {
	registry             *prometheus.Registry
	teams, agents, tools names
	steps                stopwatch

	events, runs, handoffs, triggers, approvals *prometheus.CounterVec
	modelCalls, tokens, cached, cost, toolCalls *prometheus.CounterVec
	runSeconds, modelSeconds, toolSeconds       *prometheus.HistogramVec
}

// NewMetrics returns metrics at zero. Give [Metrics.Observe] to [baton.Options] as OnAppend.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "baton_" + name + "_total", Help: help}, labels)
		registry.MustRegister(c)
		return c
	}
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "baton_" + name + "_duration_seconds", Help: help,
			Buckets: []float64{0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 180, 600, 1800, 7200}}, labels)
		registry.MustRegister(h)
		return h
	}
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "baton_build_info", Help: "The release of this process.",
			ConstLabels: prometheus.Labels{"version": baton.Version()}}, func() float64 { return 1 }))
	return &Metrics{
		registry:     registry,
		events:       counter("events", "Events appended to the log.", "team", "type"),
		runs:         counter("runs_ended", "Runs that have ended.", "team", "status"),
		handoffs:     counter("handoffs", "Handoffs, by receiver.", "team", "agent"),
		triggers:     counter("triggers", "Handoffs that the runtime forced.", "team", "agent", "kind"),
		approvals:    counter("approvals", "Gated calls that were requested, approved or denied.", "team", "agent", "outcome"),
		modelCalls:   counter("model_calls", "Model calls, each with its retries.", "team", "agent", "outcome"),
		tokens:       counter("tokens", "Tokens that models reported.", "team", "agent", "kind"),
		cached:       counter("cached_tokens", "Prompt tokens that were read from or written to a cache.", "team", "agent", "kind"),
		cost:         counter("cost", "What models cost, in the unit of the team file's prices.", "team", "agent"),
		toolCalls:    counter("tool_calls", "Tool calls that were answered.", "team", "agent", "tool", "outcome"),
		runSeconds:   seconds("run", "Time from a run's task to its end.", "team", "status"),
		modelSeconds: seconds("model_call", "Time from a turn's previous event to a model's answer.", "team", "agent"),
		toolSeconds:  seconds("tool_call", "Time from a tool call's start to its result.", "team", "tool"),
	}
}

// Handler serves the metrics, with the gauges of the bus that c is on. Call it once.
func (m *Metrics) Handler(c *baton.Client) http.Handler {
	m.registry.MustRegister(busGauges{c})
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8, ErrorHandling: promhttp.ContinueOnError})
}

// Observe counts an event. It is safe for concurrent use, and does no I/O.
func (m *Metrics) Observe(e baton.Event) {
	// A task that is rejected never had an agent, and may name any team at all.
	team, agent := m.teams.label(e.Team, e.Agent != ""), m.agents.label(e.Agent, true)
	m.events.WithLabelValues(team, strings.TrimPrefix(e.Type(), "baton.")).Inc()
	took, timed := m.steps.lap(e)
	modelCall := func(outcome string) {
		m.modelCalls.WithLabelValues(team, agent, outcome).Inc()
		if timed {
			m.modelSeconds.WithLabelValues(team, agent).Observe(took.Seconds())
		}
	}
	switch d := e.Data.(type) {
	case events.Handoff:
		m.handoffs.WithLabelValues(team, m.agents.label(e.To, true)).Inc()
	case events.RunEnded:
		m.runs.WithLabelValues(team, string(d.Status)).Inc()
		if began := cmp.Or(d.Continued, d.Created); !began.IsZero() {
			m.runSeconds.WithLabelValues(team, string(d.Status)).Observe(max(0, e.Time.Sub(began).Seconds()))
		}
	case events.ModelReplied:
		modelCall("ok")
		// A counter panics at a negative number, and these come from a foreign server.
		m.tokens.WithLabelValues(team, agent, "prompt").Add(float64(max(0, d.Usage.PromptTokens)))
		m.tokens.WithLabelValues(team, agent, "completion").Add(float64(max(0, d.Usage.CompletionTokens)))
		m.cached.WithLabelValues(team, agent, "read").Add(float64(max(0, d.Usage.CachedTokens)))
		m.cached.WithLabelValues(team, agent, "written").Add(float64(max(0, d.Usage.CacheWriteTokens)))
		m.cost.WithLabelValues(team, agent).Add(max(0, d.Usage.Cost))
	case events.ModelFailed:
		modelCall("error")
	case events.TurnStarted:
		if d.Prompt != nil {
			for _, offered := range d.Prompt.Tools {
				m.tools.label(offered.Name, true)
			}
		}
	case events.ToolFinished:
		// A model can make up a name, but such a tool is neither offered nor does it succeed.
		tool := m.tools.label(d.Name, d.Success || d.Command != nil)
		m.toolCalls.WithLabelValues(team, agent, tool, outcomeOf(d)).Inc()
		if timed && !d.Unknown {
			m.toolSeconds.WithLabelValues(team, tool).Observe(took.Seconds())
		}
	case events.Trigger:
		m.triggers.WithLabelValues(team, agent, string(d.Kind)).Inc()
	case events.ApprovalRequested:
		m.approvals.WithLabelValues(team, agent, "requested").Add(float64(len(d.Approvals)))
	case events.ApprovalDecided:
		outcome := "denied"
		if d.Approved {
			outcome = "approved"
		}
		m.approvals.WithLabelValues(team, agent, outcome).Inc()
	}
}

func outcomeOf(f events.ToolFinished) string {
	switch {
	case f.Unknown:
		return "unknown"
	case f.Success:
		return "ok"
	}
	return "error"
}
