// Package notify tells a team's receivers when a run waits for a person, or ends.
//
// Each receiver has a durable queue on the log for each stage that it is told of. An event stays
// there until the receiver has taken its notice. So daemons share the sending, a restart loses
// nothing, and a dead receiver holds up only its own queues.
package notify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/control"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

const (
	// batch is how many events of a queue are handled at once.
	batch = 64
	// attemptTimeout bounds one attempt to send a notice.
	attemptTimeout = 15 * time.Second
	// ackWait outlasts an attempt, so that a second daemon sends only what a dead one had taken.
	ackWait = attemptTimeout + 5*time.Second
	// grace is how long a stopping daemon waits for answers. A notice that is cut off may arrive twice.
	grace = 500 * time.Millisecond

	firstPause, longestPause = time.Second, 5 * time.Minute
	// keep is how long a notice is tried, and how long a queue outlives its last daemon.
	keep = 72 * time.Hour
)

// Start sends the notices of some teams until stop is called. It misses no event that is stored after it returns.
func Start(ctx context.Context, c *control.Control, log zerolog.Logger, teams ...team.Team) (stop func(), err error) {
	var senders []*sender
	for _, t := range teams {
		more, err := sendersOf(ctx, c, log, t)
		if err != nil {
			return nil, err
		}
		senders = append(senders, more...)
	}
	// A worker that was told to stop still ends runs, so sending outlives ctx.
	sending, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	pulling, stopPulling := context.WithCancel(sending)
	var wg sync.WaitGroup
	for _, s := range senders {
		wg.Go(func() { s.serve(pulling, sending) })
	}
	return func() {
		stopPulling()
		late := time.AfterFunc(grace, cutOff)
		wg.Wait()
		late.Stop()
		cutOff()
	}, nil
}

// sender tells one receiver of one stage.
type sender struct {
	receiver *receiver
	stage    events.Stage
	queue    *bus.Queue
	journal  *journal.Journal
	log      zerolog.Logger
	sampled  zerolog.Logger // for what a dead receiver would cause without end
}

func sendersOf(ctx context.Context, c *control.Control, log zerolog.Logger, t team.Team) ([]*sender, error) {
	t, err := t.Resolve()
	if err != nil {
		return nil, err
	}
	receivers, err := receiversOf(t)
	if err != nil {
		return nil, err
	}
	for _, value := range Secrets(t) {
		c.Journal.Conceal(value)
	}
	var senders []*sender
	for _, r := range receivers {
		log := log.With().Str("team", t.Name).Str("receiver", r.name).Logger()
		sampled := log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
		for _, on := range r.On {
			stage := events.Stage(on)
			queue, err := c.Bus.Queue(ctx, bus.LogStream, queueConfig(t.Name, r.Receiver, stage))
			if err != nil {
				return nil, fmt.Errorf("make the queue of %s: %w", r.name, err)
			}
			senders = append(senders, &sender{receiver: r, stage: stage, queue: queue, journal: c.Journal, log: log, sampled: sampled})
		}
	}
	return senders, nil
}

// queueConfig gives each stage a queue of its own, so that daemons whose files list other stages take nothing from each other.
func queueConfig(teamName string, r team.Receiver, stage events.Stage) jetstream.ConsumerConfig {
	filter := events.Address{Team: teamName, To: events.Done, Run: "*", Branch: events.MainBranch}
	if stage == events.Waiting {
		filter.To, filter.Branch = events.Nobody, "*"
	}
	digest := sha256.Sum256([]byte(r.Format + " " + r.URL))
	return jetstream.ConsumerConfig{
		Durable: bus.QueueName(teamName, fmt.Sprintf("_notify-%s-%x", stage, digest[:8])), FilterSubject: filter.Subject(),
		DeliverPolicy: jetstream.DeliverNewPolicy, AckWait: ackWait, InactiveThreshold: keep,
	}
}

// serve takes events until pulling ends.
func (s *sender) serve(pulling, sending context.Context) {
	defer s.receiver.client.CloseIdleConnections()
	// Subjects do not say an event's type, and most events are of no interest: a search rules them out without decoding.
	var types [][]byte
	for _, d := range causesOf(s.stage) {
		types = append(types, []byte(`"`+d.Type()+`"`))
	}
	for pulling.Err() == nil {
		var attempts sync.WaitGroup
		var failed atomic.Bool
		s.queue.Pull(pulling, batch, func(m jetstream.Msg) {
			if !slices.ContainsFunc(types, func(name []byte) bool { return bytes.Contains(m.Data(), name) }) {
				_ = m.Ack()
				return
			}
			attempts.Go(func() {
				if !s.attempt(sending, m) {
					failed.Store(true)
				}
			})
		})
		attempts.Wait()
		if failed.Load() {
			bus.Sleep(pulling, firstPause) // or a dead receiver's backlog would keep the bus busy
		}
	}
}

// attempt sends an event's notice and acknowledges the event, or puts it back and returns false.
func (s *sender) attempt(ctx context.Context, m jetstream.Msg) bool {
	stored, times, err := journal.Delivered(m)
	if err != nil {
		return false
	}
	at, _ := events.ParseSubject(stored.Subject)
	err = s.send(ctx, stored)
	switch {
	case err == nil:
		_ = m.Ack()
	case ctx.Err() != nil:
		_ = m.Nak()
	case time.Since(stored.Time) > keep:
		s.log.Error().Str("run", at.Run).Err(s.journal.Secrets().Error(err)).Msg("gave up on a notice")
		_ = m.Ack()
	default:
		s.sampled.Warn().Str("run", at.Run).Err(s.journal.Secrets().Error(err)).Msg("could not send a notice; will try again")
		_ = m.NakWithDelay(pauseAfter(times, err))
	}
	return err == nil
}

// send posts the notice of a message, if it calls for one.
func (s *sender) send(ctx context.Context, m *journal.Message) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	e, err := s.journal.Decode(ctx, m)
	if err != nil {
		return err
	}
	status := statusAt(e)
	if status.Status != s.stage {
		return nil
	}
	if status.Title == "" { // only an end has it, and not one from every external worker
		status.Title, err = s.titleAt(ctx, e)
		if errors.Is(err, journal.ErrNotFound) {
			return nil // it was pruned meanwhile
		} else if err != nil {
			return err
		}
	}
	e = noticeOf(e, status)
	contentType, body, err := encode(s.receiver.Format, e)
	if err != nil {
		return err
	}
	// Whoever wrote the event may not have known this process's secrets.
	return s.receiver.post(ctx, e.ID, contentType, s.journal.Secrets().JSON(body))
}

// titleAt returns the title that an event's run had then. A follow-up may have replaced it.
func (s *sender) titleAt(ctx context.Context, e events.Event) (string, error) {
	r, err := s.journal.Load(ctx, e.Run)
	if err != nil {
		return "", err
	}
	if r.Status().Continued.IsZero() {
		return r.Status().Title, nil
	}
	history, err := s.journal.Since(ctx, e.Run, events.MainBranch, 0)
	history = slices.DeleteFunc(history, func(later events.Event) bool { return later.Seq > e.Seq })
	return run.Fold(e.Run, history).Status().Title, err
}

// pauseAfter returns how long a notice waits after so many attempts: twice as long each time, or as long as the receiver asks.
func pauseAfter(attempts uint64, err error) time.Duration {
	pause := firstPause << min(attempts-1, 16)
	if refused, ok := errors.AsType[refusal](err); ok {
		pause = max(pause, refused.retryAfter)
	}
	return min(pause, longestPause)
}
