package source

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/source/syntax"
	"example.com/baton/pkg/team"
)

// ScheduleOf returns the schedule of a source that has one.
func ScheduleOf(s team.Source) (syntax.Schedule, error) {
	zone, err := syntax.ParseZone(s.Timezone)
	if err != nil {
		return syntax.Schedule{}, err
	}
	return syntax.ParseSchedule(s.Schedule, zone)
}

// Tick returns the event of a tick, whose time is in its schedule's zone.
func Tick(at time.Time) Event {
	return Event{
		Key:  at.UTC().Format("20060102T150405Z"),
		Body: fmt.Appendf(nil, `{"time": %q, "date": %q}`, at.Format(time.RFC3339), at.Format(time.DateOnly)),
	}
}

// progress is how far a schedule has been served.
type progress struct {
	Schedule string    `json:"schedule"`
	Until    time.Time `json:"until"`
}

func (s *served) openSchedule(ctx context.Context) (serve func(), err error) {
	schedule, err := ScheduleOf(s.Source)
	if err != nil {
		return nil, err
	}
	value, _, err := s.record(ctx, "tick")
	if err != nil {
		return nil, err
	}
	var done progress
	if current := s.Schedule + " in " + s.Timezone; json.Unmarshal(value, &done) != nil || done.Schedule != current {
		done = progress{Schedule: current, Until: time.Now()} // a new schedule has missed nothing
		if err := s.save(ctx, done); err != nil {
			return nil, err
		}
	}
	return func() {
		// It wakes often, because a timer stands still while the machine sleeps.
		for bus.Sleep(ctx, min(time.Until(schedule.Next(done.Until)), 10*time.Second)) {
			tick := schedule.Latest(done.Until, time.Now())
			if tick.IsZero() {
				continue
			}
			if err := s.tick(ctx, progress{done.Schedule, tick}); err != nil {
				if bus.Sleep(ctx, pause) {
					s.sampled.Warn().Err(err).Msg("could not start a run; will try again")
				}
				continue
			}
			if missed := schedule.Next(done.Until); missed.Before(tick) {
				s.sampled.Warn().Time("from", missed).Time("until", tick).Msg("ticks were missed, and one run stands for them")
			}
			done.Until = tick
		}
	}, nil
}

// tick starts the run of the tick that reached ends with, and then records that.
func (s *served) tick(ctx context.Context, reached progress) error {
	order, err := Apply(s.team, s.Source, Tick(reached.Until))
	if err == nil { // else it is passed over
		if err := s.start(ctx, order, func() {}); err != nil {
			return err
		}
	}
	return s.save(ctx, reached)
}

func (s *served) save(ctx context.Context, p progress) error {
	value, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if err := s.server.Bus.EnsureBucket(ctx, records); err != nil {
		return err
	}
	return s.bucket().Put(ctx, s.key("tick"), value)
}
