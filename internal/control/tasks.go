package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Enqueue sends a task, which holds its id, to its team's subject. Sending it twice is harmless.
func (c *Control) Enqueue(ctx context.Context, teamName, id string, task handoff.State) error {
	if err := c.Journal.CheckWords(task); err != nil {
		return refused("%v", err)
	}
	if err := c.sameRun(ctx, teamName, id, task.Task, run.ContextIn(task)); !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	body, err := json.Marshal(task)
	if err != nil {
		return err
	}
	if most := c.Bus.Conn.MaxPayload(); int64(len(body)) > most {
		return fmt.Errorf("%w, and one that goes through %s only %d KiB", journal.ErrTooLarge, events.TaskSubject(teamName), most>>10)
	}
	return c.Bus.Retry(ctx, func(ctx context.Context) error {
		_, err := c.Bus.Publish(ctx, &nats.Msg{Subject: events.TaskSubject(teamName), Data: body})
		return err
	})
}

// mostUnadmitted bounds the search among tasks that pile up while no coordinator runs.
const mostUnadmitted = 1000

// Unadmitted returns the tasks that wait for a coordinator, oldest first.
func (c *Control) Unadmitted(ctx context.Context) (list []events.Status, err error) {
	err = c.Bus.Retry(ctx, func(ctx context.Context) error {
		list = nil
		stream, err := c.Bus.JS.Stream(ctx, bus.TaskStream)
		if err != nil {
			_ = c.Bus.CreateMissing(ctx)
			return err
		}
		state := stream.CachedInfo().State
		for seq := state.FirstSeq; state.Msgs > 0 && seq <= state.LastSeq && len(list) < mostUnadmitted; seq++ {
			m, err := stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(events.TaskSubject(">")))
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				break
			} else if err != nil {
				return err
			}
			seq = m.Sequence
			task, _ := run.ParseTask(cloudevent.Header(m.Header), m.Data, seq)
			list = append(list, events.Status{
				ID: task.ID, Team: strings.TrimPrefix(m.Subject, events.TaskSubject("")), Status: events.Queued, WaitingFor: "a coordinator",
				State: task.State, Title: run.Title(task.State.Task), Approvals: []events.Approval{}, Created: m.Time, Updated: m.Time,
			})
		}
		return nil
	})
	return list, err
}

// Status returns where a run stands, from the log, or from the task stream if it is still there.
func (c *Control) Status(ctx context.Context, id string) (events.Status, error) {
	r, err := c.Journal.Load(ctx, id)
	if errors.Is(err, journal.ErrNotFound) {
		waiting, _ := c.Unadmitted(ctx) // fails only when ctx ends, and then so does the next read
		for _, s := range waiting {
			if s.ID == id {
				return s, nil
			}
		}
		r, err = c.Journal.Load(ctx, id) // it may have been admitted meanwhile
	}
	if errors.Is(err, journal.ErrNotFound) {
		if first, repeats := c.repeated(ctx, id); repeats {
			return c.Status(ctx, first)
		}
	}
	if err != nil {
		return events.Status{}, err
	}
	s := r.Status()
	needsRoom := s.Status == events.Queued || s.Status == events.Running
	if needsRoom && c.Bus.Room(ctx) != nil {
		s.Status, s.WaitingFor = events.Waiting, "room in the store, which is full" // the log cannot say so
	}
	return c.WithStranded(ctx, s)[0], nil
}
