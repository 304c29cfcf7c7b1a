// Package control is what people do to runs: start, cancel, approve, retry,
// fork, replay and prune them. Each act reads the log and appends to it behind
// the same fence as a worker, so it needs no daemon and is safe beside any.
package control

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/index"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/retry"
	"example.com/baton/internal/run"
	"example.com/baton/internal/usage"
	"example.com/baton/pkg/events"
)

// ErrRefused marks an act that does not suit the state that the run is in.
var ErrRefused = errors.New("refused")

type refusal string

func (r refusal) Error() string      { return string(r) }
func (refusal) Is(target error) bool { return target == ErrRefused }

func refused(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// Control acts on the runs of one bus.
type Control struct {
	Bus     *bus.Bus
	Journal *journal.Journal
	Index   *index.Index
	Ledger  *usage.Ledger

	rosters    sync.Map // team name -> cachedRoster
	registered sync.Map // the rosters that this process has registered, by team
}

// New returns the controls of a bus.
func New(b *bus.Bus) *Control {
	j := journal.New(b)
	return &Control{Bus: b, Journal: j, Index: index.New(b, j), Ledger: usage.New(b, j)}
}

func mustBeOpen(r *run.Run) error {
	if end := r.Main().End; end != nil {
		return refused("run %s has already ended: it is %s", r.ID, end.Status)
	}
	return nil
}

// Cancel ends a run. Cancelling it again changes nothing.
func (c *Control) Cancel(ctx context.Context, id, reason string) (*run.Run, error) {
	r, err := c.cancelWith(ctx, id, func(r *run.Run) events.RunEnded { return r.Ending(events.Cancelled, "", reason) })
	if errors.Is(err, bus.ErrFull) { // the state is too large to store again, and readers can fold it
		return c.cancelWith(ctx, id, func(r *run.Run) events.RunEnded {
			return events.RunEnded{ID: id, Team: r.Main().Team, Status: events.Cancelled, Error: reason, Approvals: []events.Approval{}}
		})
	}
	return r, err
}

func (c *Control) cancelWith(ctx context.Context, id string, ending func(*run.Run) events.RunEnded) (*run.Run, error) {
	return c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		if end := r.Main().End; end != nil && end.Status == events.Cancelled {
			return nil, nil, nil
		}
		return r.Main(), ending(r), mustBeOpen(r)
	})
}

// Retry opens a run again at its last event, with fresh limits. Its failed branches are redone first.
func (c *Control) Retry(ctx context.Context, id string) (r *run.Run, err error) {
	err = retry.Until(ctx, func() (bool, error) {
		r, err = c.retryOnce(ctx, id)
		return !errors.Is(err, journal.ErrConflict) && !errors.Is(err, run.ErrBehind), err
	})
	return r, err
}

func (c *Control) retryOnce(ctx context.Context, id string) (*run.Run, error) {
	history, err := c.Journal.History(ctx, id)
	if err != nil {
		return nil, err
	}
	r := run.Fold(id, history)
	roster, _ := c.Roster(ctx, r.Main().Team) // a team that is not known has no time limit
	retried, err := r.Retry(history, roster.Deadline(time.Now()))
	if errors.Is(err, run.ErrBehind) {
		return nil, err
	} else if err != nil {
		return nil, refused("%v", err)
	}
	_, err = c.Journal.Extend(ctx, r.Main(), retried)
	return r, err
}
