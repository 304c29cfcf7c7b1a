package telemetry

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/baton"
	"example.com/baton/internal/control"
)

// scrapeTimeout leaves time to serve the counters when the bus is away.
const scrapeTimeout = 4 * time.Second

var (
	busUp        = gauge("bus_up", "Whether the bus answered this scrape.")
	queueWaiting = gauge("queue_waiting", "Deliveries for an agent that no worker has taken.", "team", "agent")
	queueTaken   = gauge("queue_taken", "Deliveries for an agent that are taken and not yet settled.", "team", "agent")
	workers      = gauge("workers", "Workers that serve an agent.", "team", "agent")
	turnsBusy    = gauge("turns_busy", "Turns of an agent under way, as the workers last announced.", "team", "agent")
	leases       = gauge("leases", "Leases on paths that are held, or waited for.", "state")
	teamVersions = gauge("team_versions", "Versions of a team that its workers have.", "team")
	budgetLimit  = gauge("budget_limit", "A team's max_cost_per_day.", "team")
	budgetSpent  = gauge("budget_spent", "What a team with a max_cost_per_day has spent since midnight UTC.", "team")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("baton_"+name, help, labels, nil)
}

// busGauges reads the state of a bus when it is scraped.
type busGauges struct{ client *baton.Client }

func (busGauges) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{busUp, queueWaiting, queueTaken, workers, turnsBusy, leases, teamVersions, budgetLimit, budgetSpent} {
		out <- d
	}
}

func (g busGauges) Collect(out chan<- prometheus.Metric) {
	measure := func(d *prometheus.Desc, value float64, labels ...string) {
		if m, err := prometheus.NewConstMetric(d, prometheus.GaugeValue, value, labels...); err == nil {
			out <- m
		}
	}
	set := func(d *prometheus.Desc, count int, labels ...string) { measure(d, float64(count), labels...) }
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
	for team, versions := range control.TeamVersions(present) {
		set(teamVersions, len(versions), team)
	}
	budgets, _ := g.client.Budgets(ctx) // a first reading of a long log may outlast a scrape, and the next goes on from there
	for _, b := range budgets {
		measure(budgetLimit, b.Limit, b.Team)
		measure(budgetSpent, b.Spent, b.Team)
	}
}
