package usage

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
)

// meter is one team's spend today. It keeps what it has read of the log, so each look reads only what is new.
type meter struct {
	lock *semaphore.Weighted

	unrecorded []reply
	through    uint64
	cost       float64
	read       time.Time // when the reading began that gave cost
}

// CostToday returns what a team has spent since midnight UTC, with every reply that was stored before the call.
func (l *Ledger) CostToday(ctx context.Context, team string) (float64, error) {
	asked := time.Now()
	known, _ := l.meters.LoadOrStore(team, &meter{lock: semaphore.NewWeighted(1)})
	m := known.(*meter)
	if err := m.lock.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer m.lock.Release(1)
	if m.read.After(asked) { // one reading serves all who waited for it
		return m.cost, nil
	}
	err := l.readMeter(ctx, m, team)
	return m.cost, err
}

func (l *Ledger) readMeter(ctx context.Context, m *meter, team string) error {
	began := time.Now()
	after, until, err := l.unrecorded(ctx)
	if err != nil {
		return err
	}
	if m.through > until {
		m.unrecorded, m.through = nil, 0
	}
	today := Day(began)
	err = l.replies(ctx, team, max(after, m.through), until, func(r reply) error {
		if r.Day >= today {
			m.unrecorded = append(m.unrecorded, r)
		}
		m.through = r.seq
		return nil
	})
	if err != nil {
		return err
	}
	m.through = until
	p, _, err := l.page(ctx, pageKey(today, team))
	if err != nil {
		return err
	}
	m.unrecorded = slices.DeleteFunc(m.unrecorded, func(r reply) bool { return r.Day < today || p.has(r) })
	p.count(m.unrecorded)
	m.cost, m.read = 0, began
	for _, row := range p.Rows {
		m.cost += row.Cost
	}
	return nil
}
