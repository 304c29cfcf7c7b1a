package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/control"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// admit takes a message of the task stream.
func (c *Coordinator) admit(ctx context.Context, m jetstream.Msg) error {
	meta, err := m.Metadata()
	if err != nil {
		return err
	}
	task, fault := run.ParseTask(cloudevent.Header(m.Headers()), m.Data(), meta.Sequence.Stream)
	first, err := c.firstOf(ctx, m.Subject(), task, meta.Sequence.Stream)
	if err != nil {
		return err
	}
	if first != task.ID {
		c.Log.Info().Str("run", first).Str("task", task.ID).Msg("a CloudEvent came again")
		return nil
	}
	return c.Admit(ctx, strings.TrimPrefix(m.Subject(), events.TaskSubject("")), task, fault)
}

// Admit starts a task's run. With a fault, or if it finds one, it records a failed run that names it.
func (c *Coordinator) Admit(ctx context.Context, teamName string, task run.Task, fault error) error {
	ctx = trace.Within(ctx, task.Traceparent)
	roster, err := c.Roster(ctx, teamName)
	if err != nil && !errors.Is(err, control.ErrUnknownTeam) {
		return err
	}
	var first events.Handoff
	if fault == nil {
		fault = cmp.Or(err, c.Journal.CheckWords(task.State))
	}
	if fault == nil {
		first, fault = roster.Start(task.State, nil, time.Now())
	}
	log := c.Log.With().Str("run", task.ID).Str("branch", events.MainBranch).Str("agent", first.State.To).Logger()
	if fault != nil {
		log.Warn().Err(fault).Msg("task rejected")
		return c.reject(ctx, teamName, task.ID, task.State.Task, fault)
	}
	_, err = c.Start(ctx, roster.Team, task.ID, task.State.Task, first)
	if errors.Is(err, control.ErrIDTaken) {
		log.Warn().Err(err).Msg("task ignored")
		return nil
	}
	return err
}

// reject records a failed run, unless one of that id exists.
func (c *Coordinator) reject(ctx context.Context, teamName, id, task string, cause error) error {
	teamName = strings.ToLower(teamName)
	if !team.ValidName(teamName) {
		teamName = "_"
	}
	_, err := c.Start(ctx, teamName, id, task, run.Rejection(id, teamName, task, cause, time.Now().UTC()))
	if errors.Is(err, control.ErrIDTaken) {
		return nil
	}
	return err
}

// recordMisplaced shows, as a failed run, a message of the log that belongs to no run.
func (c *Coordinator) recordMisplaced(ctx context.Context, e journal.Entry) {
	cause := fmt.Errorf("malformed event %d: its run has no main branch (%.200q)", e.Seq, e.Subject())
	if err := events.CheckID(e.Run); err != nil {
		cause = fmt.Errorf("malformed event %d: %w", e.Seq, err)
	}
	if err := c.reject(ctx, e.Team, fmt.Sprint("e", e.Seq), "", cause); err != nil && ctx.Err() == nil {
		c.warn(e.Run, e.Branch, e.To).Err(errors.Join(cause, err)).Msg("could not record a malformed event")
	}
}
