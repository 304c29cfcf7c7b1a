package systems

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/workload"
)

// site is coordinatord and agentd on a scripted model, with a client that hears each stored event.
type site struct {
	*trial
	client              *taskClient
	url, workspace      string
	coordinator, worker *proc.Process

	mu     sync.Mutex
	runs   map[string][]string // by the type of event, the run of each, in order
	bytes  int
	failed error
}

// scripted measures on a site. settings are keys of the team file, and script has each agent's replies.
func scripted(settings, script object, measure func(*site) (workload.Figures, error)) setup {
	return setup{Needs: []cache.Part{coordinatord, agentd, batonCommand}, measure: func(t *trial) (workload.Figures, error) {
		s := &site{trial: t, runs: map[string][]string{}}
		if err := s.startDaemons(settings, script); err != nil {
			return nil, err
		}
		client, err := t.connect(s.url)
		if err != nil {
			return nil, err
		}
		defer client.close()
		s.client = client
		if _, err := client.js.Conn().Subscribe("baton.stored.>", s.hear); err != nil {
			return nil, err
		}
		return measure(s)
	}}
}

func (s *site) startDaemons(settings, script object) error {
	replies, err := s.writeJSON("script.json", script)
	if err != nil {
		return err
	}
	team := object{
		"team": workload.Team, "limits": object{"max_steps": 0, "max_hops": 0},
		"providers": object{"default": object{"type": "script", "file": replies, "context_window": 10_000_000}},
	}
	maps.Copy(team, settings)
	config, err := s.writeJSON("team.json", team)
	if err != nil {
		return err
	}
	s.workspace, err = s.trial.workspace()
	if err != nil {
		return err
	}
	s.coordinator, s.url, err = s.startCoordinator(s.data(), "--config", config, "--sync", "interval")
	if err != nil {
		return err
	}
	s.worker, err = s.Start(onBus(s.url, s.Command(agentd.In(s.Cache), "--config", config, "--workspace", s.workspace)))
	if err != nil {
		return err
	}
	ready := []byte(`"message":"ready"`)
	return s.until(func() bool {
		return bytes.Contains(s.coordinator.Said(), ready) && bytes.Contains(s.worker.Said(), ready)
	})
}

func (s *site) hear(m *nats.Msg) {
	var e struct {
		Type, Run string
		Data      struct{ Error string }
	}
	err := json.Unmarshal(m.Data, &e)
	if e.Data.Error != "" {
		err = fmt.Errorf("%s in run %s: %s", e.Type, e.Run, e.Data.Error)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[e.Type] = append(s.runs[e.Type], e.Run)
	s.bytes += len(m.Data)
	s.failed = cmp.Or(s.failed, err)
}

// heard returns the run of each event of a type so far, and an error if any call or run has failed.
func (s *site) heard(eventType string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs["baton."+eventType], s.failed
}

// totals counts all events so far.
func (s *site) totals() (events, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, runs := range s.runs {
		events += len(runs)
	}
	return events, s.bytes
}

// await returns once so many events of a type are stored.
func (s *site) await(eventType string, count int) error {
	var failed error
	err := s.until(func() bool {
		var runs []string
		runs, failed = s.heard(eventType)
		return failed != nil || len(runs) >= count
	})
	return cmp.Or(failed, err)
}

// expect checks that a load was what it was meant to be.
func (s *site) expect(eventType string, count int) error {
	runs, err := s.heard(eventType)
	if err == nil && len(runs) != count {
		return fmt.Errorf("%d events of %s were stored, not %d", len(runs), eventType, count)
	}
	return err
}

func (s *site) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.ctx.Done():
	}
}

// firstRun is the id of the first task that a site sends.
const firstRun = "r0"

// runUntil submits so many tasks, and waits for as many events of a type.
func (s *site) runUntil(eventType string, runs int) error {
	for i := range runs {
		if _, err := s.client.js.Publish(s.ctx, "baton.task."+workload.Team, fmt.Appendf(nil, `{"id": "r%d", "task": "Work"}`, i)); err != nil {
			return err
		}
	}
	return s.await(eventType, runs)
}

// cpu returns the processor time that the daemons have used.
func (s *site) cpu() time.Duration { return s.coordinator.CPUTime() + s.worker.CPUTime() }

// baton runs a command to its end, and returns its peak memory.
func (s *site) baton(args ...string) (megabytes float64, err error) {
	p, err := s.Start(onBus(s.url, s.Command(batonCommand.In(s.Cache), args...)))
	if err != nil {
		return 0, err
	}
	highest := proc.Watch(time.Millisecond, p.PeakMemory)
	err = p.Wait()
	return highest(), err
}
