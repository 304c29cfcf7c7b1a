package systems

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"example.com/baton/bench/internal/cache"
	"example.com/baton/bench/internal/proc"
	"example.com/baton/bench/internal/stats"
	"example.com/baton/bench/internal/workload"
)

// batonRun times `baton run` from its start to its exit, with four Echo agents and a new store each time.
func batonRun() setup {
	return setup{Needs: []cache.Part{batonCommand}, measure: func(t *trial) (workload.Figures, error) {
		var agents []object
		for i := range workload.Agents {
			agents = append(agents, object{"name": workload.AgentName(i), "role": "Pass the state on."})
		}
		team, err := t.writeTeam(object{"type": "echo"}, agents...)
		if err != nil {
			return nil, err
		}
		took, err := t.median(func() (float64, error) {
			start := time.Now()
			err := t.runOnce(team, func(*proc.Process) {})
			return workload.Since(start), err
		})
		if err != nil {
			return nil, err
		}
		// Memory has runs of its own, as watching slows them. The figure that wait gives
		// will not do: Linux starts a child's peak at that of its parent.
		memory, err := t.median(func() (peak float64, err error) {
			err = t.runOnce(team, func(p *proc.Process) {
				highest := proc.Watch(500*time.Microsecond, p.PeakMemory)
				_ = p.Wait() // runOnce returns its error
				peak = highest()
			})
			return peak, err
		})
		return workload.Figures{workload.FirstRun: took, workload.PeakMemory: memory}, err
	}}
}

func (t *trial) runOnce(team string, meanwhile func(*proc.Process)) error {
	workspace, err := t.workspace()
	if err != nil {
		return err
	}
	var task string
	for _, note := range workload.NewState(0).Notes {
		task += note.Text
	}
	var out bytes.Buffer
	cmd := t.Command(batonCommand.In(t.Cache), "run", "--json", "--config", team, "--workspace", workspace, "--data", filepath.Join(workspace, ".baton"), task)
	cmd.Stdout = &out
	p, err := t.Start(cmd)
	if err != nil {
		return err
	}
	meanwhile(p)
	if err := p.Wait(); err != nil {
		return err
	}
	var s status
	if err := json.Unmarshal(out.Bytes(), &s); err != nil {
		return fmt.Errorf("the output of baton run: %w", err)
	}
	if s.Hops != workload.Agents || s.State.Task != task {
		return fmt.Errorf("baton run made %d hops with the task %.40q", s.Hops, s.State.Task)
	}
	return s.completed()
}

// median repeats the measurement of a command.
func (t *trial) median(measure func() (float64, error)) (_ float64, err error) {
	values := make([]float64, t.Commands)
	for i := range values {
		if values[i], err = measure(); err != nil {
			return 0, err
		}
	}
	return stats.Median(values), nil
}
