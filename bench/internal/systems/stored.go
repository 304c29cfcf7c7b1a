package systems

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

// store is a data folder of finished runs, numbered from 0, which is kept for later trials.
// Each trial adds a few runs, so it is filled anew once it has grown by a tenth.
type store struct {
	size   int
	filled bool // by this process
}

func stored(size int) setup {
	s := &store{size: size}
	return setup{Needs: []cache.Part{batonDriver, batonCommand, coordinatord}, prepare: s.prepare, measure: s.measure}
}

func (s *store) dir(t *trial) string { return t.Cache.Path("stores", strconv.Itoa(s.size)) }

// countFile holds the number of runs. It is there only while that is known.
func (s *store) countFile(t *trial) string { return filepath.Join(s.dir(t), "runs") }

func (s *store) count(t *trial) (int, error) {
	text, err := os.ReadFile(s.countFile(t))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(text))
}

func (s *store) setCount(t *trial, runs int) error {
	return os.WriteFile(s.countFile(t), []byte(strconv.Itoa(runs)), 0o644)
}

func (s *store) prepare(t *trial) error {
	if runs, err := s.count(t); err != nil || runs > s.size+s.size/10 || t.Refill && !s.filled {
		if err := s.fill(t); err != nil {
			return err
		}
	}
	return proc.Evict(s.dir(t))
}

func (s *store) fill(t *trial) error {
	log.Printf("filling a store with %d runs", s.size)
	if err := os.RemoveAll(s.dir(t)); err != nil {
		return err
	}
	sizes := t.Sizes
	sizes.Runs = s.size
	if _, err := t.Output(t.batonDriver("fill", sizes, "--dir", s.dir(t), "--sync=false")); err != nil {
		return err
	}
	s.filled = true
	return s.setCount(t, s.size)
}

func (s *store) measure(t *trial) (workload.Figures, error) {
	runs, err := s.count(t)
	if err != nil {
		return nil, err
	}
	_, url, err := t.startCoordinator(s.dir(t))
	if err != nil {
		return nil, err
	}
	if _, err := t.timeStatus(url, runs-1); err != nil {
		return nil, err
	}
	restart := workload.Since(t.began)

	if err := os.Remove(s.countFile(t)); err != nil {
		return nil, err
	}
	sizes := t.Sizes
	sizes.Runs, sizes.Serial = runs, t.Calls
	probe, figures, err := t.startDriver(onBus(url, t.batonDriver("probe", sizes)))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(probe.finish(), s.setCount(t, runs+2*t.Calls)); err != nil {
		return nil, err
	}
	figures[workload.StoredRuns], figures[workload.Restart] = float64(runs), restart
	if figures[workload.StatusCommand], err = t.median(func() (float64, error) { return t.timeStatus(url, runs/2) }); err != nil {
		return nil, err
	}
	figures[workload.ListCommand], err = t.median(func() (float64, error) { return t.timeList(url) })
	return figures, err
}

// status decodes what `baton status` prints.
func (t *trial) status(url string, result any, args ...string) error {
	out, err := t.Output(onBus(url, t.Command(batonCommand.In(t.Cache), append([]string{"status", "--json"}, args...)...)))
	if err != nil {
		return err
	}
	return json.Unmarshal(out, result)
}

func (t *trial) timeStatus(url string, n int) (float64, error) {
	return workload.Runner(func(_ context.Context, in workload.State) (workload.State, error) {
		var s status
		if err := t.status(url, &s, in.ID); err != nil {
			return in, err
		}
		return s.state()
	}).Time(t.ctx, n)
}

func (t *trial) timeList(url string) (float64, error) {
	var list []status
	start := time.Now()
	if err := t.status(url, &list); err != nil {
		return 0, err
	}
	if len(list) == 0 {
		return 0, errors.New("baton status lists no run")
	}
	return workload.Since(start), list[0].completed()
}
