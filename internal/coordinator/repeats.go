package coordinator

import (
	"context"
	"sync"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/cloudevent"
	"example.com/baton/internal/jsapi"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// repeats is how far this coordinator has gone through the task stream, to note its CloudEvents.
type repeats struct {
	mu        sync.Mutex
	noted     uint64
	permitted *bool // once that is known
}

// firstOf returns the id of the first task with this one's CloudEvent.
func (c *Coordinator) firstOf(ctx context.Context, subject string, task run.Task, seq uint64) (string, error) {
	if task.Event == "" {
		return task.ID, nil
	}
	permitted, err := c.noteEventsBefore(ctx, seq)
	if err != nil || !permitted {
		return task.ID, err
	}
	return c.FirstOf(ctx, subject, task)
}

// noteEventsBefore goes through the earlier tasks that are still queued. Tasks are admitted side by side,
// and without this a repeat could overtake the task whose id its sender waits for.
func (c *Coordinator) noteEventsBefore(ctx context.Context, seq uint64) (permitted bool, err error) {
	r := &c.repeats
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.permitted == nil {
		may, err := c.MayRemember(ctx)
		if err != nil {
			return false, err
		}
		r.permitted = &may
		if !may {
			c.Log.Warn().Msg("a CloudEvent that is sent twice starts two runs: let this NATS user publish to $KV.BATON_SEEN.>, and restart")
		}
	}
	for *r.permitted && r.noted+1 < seq {
		m, err := c.Bus.Get(ctx, bus.TaskStream, jsapi.Query{Seq: r.noted + 1, NextFor: events.TaskSubject(">")})
		if err != nil {
			return false, err
		}
		if m == nil || m.Seq >= seq {
			break
		}
		if task, _ := run.ParseTask(cloudevent.Header(m.Header), m.Data, m.Seq); task.Event != "" {
			if _, err := c.FirstOf(ctx, m.Subject, task); err != nil {
				return false, err
			}
		}
		r.noted = m.Seq
	}
	return *r.permitted, nil
}
