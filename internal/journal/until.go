package journal

import (
	"context"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Until returns a run's status once it is as wanted. The run need not exist yet. It reads none of its earlier turns.
func (j *Journal) Until(ctx context.Context, id string, wanted func(events.Status) bool) (events.Status, error) {
	if err := events.CheckID(id); err != nil {
		return events.Status{}, err
	}
	notices, err := j.Listen(events.Address{Team: "*", To: "*", Run: id, Branch: "*"}, 256)
	if err != nil {
		return events.Status{}, err
	}
	defer notices.Close()
	tick := time.NewTicker(recheck)
	defer tick.Stop()
	for r := run.New(id); ; {
		for len(notices.C) > 0 { // one read serves them all
			<-notices.C
		}
		if err := j.Refresh(ctx, r); err != nil {
			return events.Status{}, err
		}
		if r.Main().Pruned {
			return events.Status{}, present(r.Main())
		}
		if s := r.Status(); r.Main().Exists() && wanted(s) {
			return s, nil
		}
		select {
		case <-notices.C:
		case <-tick.C:
		case <-ctx.Done():
			return events.Status{}, context.Cause(ctx)
		}
	}
}
