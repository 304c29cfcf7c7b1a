package telemetry

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/baton"
)

// scrapeTimeout leaves time to serve the counters when the bus is away.
const scrapeTimeout = 4 * time.Second

var (
	busUp        = gauge("bus_up", "Whether the bus answered this scrape.")
	queueWaiting = gauge("queue_waiting", "Deliveries for an agent that no worker has taken.", "team", "agent")
	queueTaken   = gauge("queue_taken", "Deliveries for an agent that are taken and not yet settled.", "team", "agent")
	workers      = gauge("workers", "Workers that serve an agent.", "team", "agent")
	turnsBusy    = gauge("turns_busy", "Turns under way, as the workers last announced.", "team", "agent")
	leases       = gauge("leases", "Leases on paths that are held, or waited for.", "state")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("baton_"+name, help, labels, nil)
}

// busGauges reads the state of a bus when it is scraped.
type busGauges struct{ client *baton.Client }

func (busGauges) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{busUp, queueWaiting, queueTaken, workers, turnsBusy, leases} {
		out <- d
	}
}

func (g busGauges) Collect(out chan<- prometheus.Metric) {
	set := func(d *prometheus.Desc, value int, labels ...string) {
		if m, err := prometheus.NewConstMetric(d, prometheus.GaugeValue, float64(value), labels...); err == nil {
			out <- m
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	queues, queuesErr := g.client.Queues(ctx)
	present, agentsErr := g.client.Agents(ctx)
	holders, waiters, locksErr := g.client.Locks(ctx)
	if errors.Join(queuesErr, agentsErr, locksErr) != nil {
		set(busUp, 0)
		return
	}
	set(busUp, 1)
	set(leases, len(holders), "held")
	set(leases, len(waiters), "waiting")
	for _, q := range queues {
		serving, busy := 0, 0
		for _, p := range present {
			if p.Team == q.Team && p.Agent == q.Agent {
				serving, busy = serving+1, busy+p.Busy
			}
		}
		set(workers, serving, q.Team, q.Agent)
		set(turnsBusy, busy, q.Team, q.Agent)
		if q.Served {
			set(queueWaiting, q.Waiting, q.Team, q.Agent)
			set(queueTaken, q.Taken, q.Team, q.Agent)
		}
	}
}
