package agent

import (
	"context"
	"sync"
)

// shift is a worker's service of one version of its team. After a change, the old shift
// takes no more turns, and lasts until those that it has claimed have ended or parked.
type shift struct {
	*Agents
	gates map[string]*gate // by provider

	// taking ends when the shift is replaced, or the worker stops.
	taking  context.Context
	retire  context.CancelFunc
	pullers sync.WaitGroup
	turns   sync.WaitGroup
}

// takeUp starts a shift for the agents, in the place of the present one. It then owns them, unless it fails.
func (w *worker) takeUp(agents *Agents) error {
	w.journal.Conceal(agents.Secrets...)
	queues, err := w.queues(w.stop.steps, agents)
	if err != nil {
		return err
	}
	s := &shift{Agents: agents, gates: w.openGates(agents)}
	s.taking, s.retire = context.WithCancel(w.stop.steps)
	if old := w.shift.Swap(s); old != nil {
		old.retire()
	}
	w.announce(w.stop.steps)
	w.compareVersions(w.stop.steps)
	for _, q := range queues {
		p := &puller{worker: w, shift: s, queue: q, queues: len(queues)}
		s.pullers.Go(p.pull)
	}
	w.stop.pullers.Go(s.pullers.Wait)
	w.shifts.Go(func() {
		<-s.taking.Done()
		s.pullers.Wait()
		s.turns.Wait()
		if w.config.Only != "" {
			for _, q := range queues {
				q.Delete()
			}
		}
		for _, g := range s.gates {
			g.Close()
		}
		s.Close()
	})
	return nil
}
