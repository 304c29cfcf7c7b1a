package source

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
	"example.com/baton/pkg/team"
)

const (
	// ackWait is how long an event stays with a coordinator that died.
	ackWait = 5 * time.Second
	// keep is how long a queue outlives its last coordinator.
	keep = 30 * 24 * time.Hour
	// pause follows a failure, and is the longest sleep while an event is held.
	pause = time.Second
)

// records has what coordinators share about each source: its latest runs, and its last tick.
var records = jetstream.KeyValueConfig{Bucket: "BATON_SOURCES", Description: "Rates and ticks of sources"}

// Server serves sources beside a coordinator.
type Server struct {
	*control.Control
	// Admit starts a task's run, or with a fault records a failed one. It does nothing if the id is taken.
	Admit func(ctx context.Context, teamName string, task run.Task, fault error) error
	Hooks *Hooks
	Log   zerolog.Logger
}

// served is one source of one team.
type served struct {
	team.Source
	server  Server
	team    string
	log     zerolog.Logger
	sampled zerolog.Logger // for what a flood or an outage would cause without end
}

// Start serves the sources of some teams until stop is called. It misses no event that comes after it returns.
func (server Server) Start(ctx context.Context, teams ...team.Team) (stop func(), err error) {
	sources, err := server.sourcesOf(teams)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	stop = func() {
		cancel()
		wg.Wait()
	}
	for _, s := range sources {
		serve, err := s.open(ctx)
		if err != nil {
			stop()
			return nil, fmt.Errorf("source %s of team %s: %w", s.Name, s.team, err)
		}
		wg.Go(serve)
	}
	return stop, nil
}

func (server Server) sourcesOf(teams []team.Team) (sources []*served, err error) {
	resolved := make([]team.Team, len(teams))
	for i, t := range teams {
		if resolved[i], err = t.Resolve(); err != nil {
			return nil, err
		}
		for _, s := range resolved[i].Sources {
			log := server.Log.With().Str("team", resolved[i].Name).Str("source", s.Name).Logger()
			sampled := log.Sample(&zerolog.BurstSampler{Burst: 2, Period: time.Minute})
			sources = append(sources, &served{Source: s, server: server, team: resolved[i].Name, log: log, sampled: sampled})
		}
	}
	return sources, Check(resolved...)
}

// open makes what the source needs on the bus, and returns what serves it until ctx ends.
func (s *served) open(ctx context.Context) (serve func(), err error) {
	if err := s.server.Bus.EnsureBucket(ctx, records); err != nil {
		return nil, err
	}
	if err := s.mustPublish(ctx, "$KV."+records.Bucket+".probe"); err != nil {
		return nil, err
	}
	switch {
	case s.Webhook:
		return s.openWebhook(ctx)
	case s.Schedule != "":
		return s.openSchedule(ctx)
	}
	return s.openSubject(ctx)
}

func (s *served) mustPublish(ctx context.Context, subject string) error {
	may, err := s.server.Bus.MayPublish(ctx, subject)
	if err == nil && !may {
		return fmt.Errorf("this NATS user may not publish to %s: give it the rights of the coordinator in users.conf", subject)
	}
	return err
}

// start starts an order's run unless it exists, as soon as the rate allows. Meanwhile it keeps calling alive.
func (s *served) start(ctx context.Context, o Order, alive func()) error {
	for {
		if last, err := s.server.Journal.Last(ctx, o.ID, events.MainBranch); err != nil || last != nil {
			return err
		}
		wait, err := s.takeTurn(ctx, o.ID)
		if err != nil {
			return err
		}
		if wait == 0 {
			break
		}
		s.sampled.Warn().Int("runs_per_minute", s.RunsPerMinute).Msg("the source is at its rate, and its events wait")
		alive()
		if !bus.Sleep(ctx, min(wait, pause)) {
			return context.Cause(ctx)
		}
	}
	task, fault := o.task()
	s.log.Debug().Str("run", o.ID).Msg("starting a run")
	return s.server.Admit(ctx, s.team, task, fault)
}

// queueConfig is that of the source's durable consumer, on whichever stream has its events.
func (s *served) queueConfig(filter string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{Durable: bus.QueueName(s.team, "_source-"+s.Name), FilterSubject: filter, AckWait: ackWait, InactiveThreshold: keep}
}

// take handles a queue's next message, if one comes soon. One at a time, they keep their order, and none lies with a coordinator that waits.
func (s *served) take(ctx context.Context, q *bus.Queue, orderOf func(jetstream.Msg) (Order, error)) {
	q.Pull(ctx, 1, func(m jetstream.Msg) {
		order, err := orderOf(m)
		if err == nil {
			err = s.start(ctx, order, func() { _ = m.InProgress() })
		}
		switch {
		case err == nil:
			_ = m.Ack()
		case errors.Is(err, ErrPassedOver):
			s.log.Debug().Msg(s.server.Journal.Redact(err.Error()))
			_ = m.Ack()
		case ctx.Err() != nil:
			_ = m.Nak()
		default:
			s.sampled.Warn().Err(err).Str("run", order.ID).Msg("could not start a run; will try again")
			_ = m.NakWithDelay(pause)
		}
	})
}

// record returns one of the source's records, which is empty at revision 0.
func (s *served) record(ctx context.Context, kind string) (value []byte, revision uint64, err error) {
	value, revision, err = s.bucket().Get(ctx, s.key(kind))
	switch {
	case errors.Is(err, jetstream.ErrBucketNotFound):
		return nil, 0, s.server.Bus.EnsureBucket(ctx, records)
	case errors.Is(err, kvstate.ErrNotFound):
		return nil, 0, nil
	}
	return value, revision, err
}

func (s *served) bucket() kvstate.Bucket { return s.server.Bus.KV.Bucket(records.Bucket) }
func (s *served) key(kind string) string { return kind + "." + s.team + "." + s.Name }
