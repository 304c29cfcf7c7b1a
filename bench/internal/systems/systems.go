// Package systems sets up Baton and each peer, and measures one trial of it.
//
// A trial has a new folder and its own servers on free loopback ports. Most of the work is
// done by a driver process, which reports figures as package workload lays down.
package systems

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"time"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

// Settings are the same for every trial.
type Settings struct {
	workload.Sizes
	FewTurns  int           `json:"few_turns"`
	ManyTurns int           `json:"many_turns"`
	MostTurns int           `json:"most_turns"`
	Waves     int           `json:"waves"`
	Reply     time.Duration `json:"reply_ns"`
	FewRuns   int           `json:"few_stored"`
	ManyRuns  int           `json:"many_stored"`
	Calls     int           `json:"calls"`
	Commands  int           `json:"commands"`
	Scale     float64       `json:"scale"`
	Idle      time.Duration `json:"idle_ns"`

	Cache    cache.Cache   `json:"-"`
	Refill   bool          `json:"-"`
	Profiles string        `json:"profiles,omitempty"`
	Timeout  time.Duration `json:"-"`
}

// System is one set-up of Baton or of a peer.
type System struct {
	Name, About string
	setup
}

type setup struct {
	Needs   []cache.Part
	prepare func(*trial) error // if set, runs before each trial, untimed
	measure func(*trial) (workload.Figures, error)
}

// All returns the systems in the order of a round, in which those that are compared are near each other.
func All(s Settings) []System {
	return append([]System{
		{"nats", "bare NATS, fsync on", bareNATS(1, true)},
		{"baton", "Baton's Go API in one process, fsync on", goAPI(1, true)},
		{"dbos", "DBOS in one process, fsync on", dbos(false, true)},
		{"baton-daemons", "coordinatord, a worker process and a plain NATS client, fsync on", daemons(true)},
		{"dbos-queues", "DBOS through queues, fsync on", dbos(true, true)},
		{"langgraph", "LangGraph on SQLite, fsync on", langGraph(true)},
		{"temporal", "Temporal's dev server (not a production set-up), fsync on", temporal(true)},
		{"nats-nosync", "bare NATS without fsync", bareNATS(1, false)},
		{"baton-interval", "Baton's Go API in one process, syncing each second", goAPI(1, false)},
		{"baton-daemons-interval", "as baton-daemons, with --sync interval", daemons(false)},
		{"dbos-nosync", "DBOS in one process without fsync", dbos(false, false)},
		{"langgraph-nosync", "LangGraph on SQLite without fsync", langGraph(false)},
		{"temporal-nosync", "Temporal's dev server without fsync", temporal(false)},
		{"nats-r3", "bare NATS on three replicas, fsync on", bareNATS(3, true)},
		{"baton-r3", "Baton's Go API on three replicas, fsync on", goAPI(3, true)},
		{"nats-r3-nosync", "bare NATS on three replicas without fsync", bareNATS(3, false)},
		{"baton-r3-nosync", "Baton's Go API on three replicas without fsync", goAPI(3, false)},
		{"baton-run", "the baton run command on a new data folder", batonRun()},
		{"turns-few", fmt.Sprintf("agentd with %d turns at once on a mock model", s.FewTurns), turns(s.FewTurns)},
		{"turns-many", fmt.Sprintf("agentd with %d turns at once on a mock model", s.ManyTurns), turns(s.ManyTurns)},
		{"turns-agents", "the same turns in the OpenAI Agents SDK, which stores nothing", agentsSDKTurns(s.ManyTurns)},
		{"turns-langgraph", "the same turns in LangGraph on SQLite, fsync on", langGraphTurns(s.ManyTurns)},
		{"turns-most", fmt.Sprintf("agentd with %d turns at once on a mock model", s.MostTurns), turns(s.MostTurns)},
		{"tokens", "a streamed reply, from the model through the daemons to a follower", tokens()},
		{"stored-few", fmt.Sprintf("coordinatord on %d stored runs", s.FewRuns), stored(s.FewRuns)},
		{"stored-many", fmt.Sprintf("coordinatord on %d stored runs", s.ManyRuns), stored(s.ManyRuns)},
	}, growing(s.Scale)...)
}

// trial is one measurement of one system.
type trial struct {
	Settings
	*proc.Group
	ctx       context.Context
	name, dir string
	began     time.Time
}

// Measure does one trial, and also returns the cores that other processes used meanwhile.
func (s System) Measure(ctx context.Context, settings Settings) (figures workload.Figures, noise float64, err error) {
	if s.prepare != nil {
		if err := s.inTrial(ctx, settings, s.prepare); err != nil {
			return nil, 0, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, settings.Timeout, fmt.Errorf("no result within %s", settings.Timeout))
	defer cancel()
	cores := proc.Noise()
	err = s.inTrial(ctx, settings, func(t *trial) (err error) {
		figures, err = s.measure(t)
		return err
	})
	return figures, cores(), err
}

func (s System) inTrial(ctx context.Context, settings Settings, do func(*trial) error) error {
	dir, err := os.MkdirTemp(settings.Cache.Dir, "trial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t := &trial{Settings: settings, name: s.Name, dir: dir, began: time.Now()}
	t.Group, t.ctx = proc.NewGroup(ctx, dir)
	defer t.Stop()
	err = do(t)
	return cmp.Or(context.Cause(t.ctx), err) // a process that failed explains whatever followed
}

// until returns once ready does.
func (t *trial) until(ready func() bool) error {
	for !ready() {
		select {
		case <-time.After(2 * time.Millisecond):
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		}
	}
	return nil
}

// freePort is for servers that cannot pick one themselves.
func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
