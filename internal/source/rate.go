package source

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"example.com/baton/pkg/kvstate"
)

// window is the runs that a source has started in the last minute.
type window struct {
	Runs map[int64]int `json:"runs"` // by Unix second
	Last string        `json:"last"` // the latest one's id: coordinators that start the same run count it once
}

// add counts a run, or returns how long it must wait for a minute to have room.
func (w *window) add(id string, most int, now time.Time) (wait time.Duration) {
	if w.Last == id {
		return 0
	}
	// A run starts a moment after it is counted, and so perhaps in the next second.
	leaves := func(second int64) time.Time { return time.Unix(second+2, 0).Add(time.Minute) }
	maps.DeleteFunc(w.Runs, func(second int64, _ int) bool { return !leaves(second).After(now) })
	total, oldest := 0, now.Unix()
	for second, runs := range w.Runs {
		total += runs
		oldest = min(oldest, second)
	}
	if total >= most {
		return leaves(oldest).Sub(now)
	}
	w.Runs[now.Unix()]++
	w.Last = id
	return 0
}

// takeTurn is [window.add] on the window that all coordinators share.
func (s *served) takeTurn(ctx context.Context, id string) (wait time.Duration, err error) {
	for {
		value, revision, err := s.record(ctx, "rate")
		if err != nil {
			return 0, err
		}
		var w window
		if json.Unmarshal(value, &w) != nil || w.Runs == nil {
			w = window{Runs: map[int64]int{}}
		}
		if wait := w.add(id, s.RunsPerMinute, time.Now()); wait > 0 {
			return wait, nil
		}
		if value, err = json.Marshal(w); err != nil {
			return 0, err
		}
		if _, err := s.bucket().Swap(ctx, s.key("rate"), value, revision); !errors.Is(err, kvstate.ErrConflict) {
			return 0, err
		}
	}
}
