package main

import (
	"context"
	"fmt"

	"example.com/baton"
	"example.com/baton/bench/internal/workload"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func team() baton.Team {
	t := baton.Team{Name: workload.Team}
	for i := range workload.Agents {
		t.Agents = append(t.Agents, baton.Agent{Name: workload.AgentName(i), Func: decide})
	}
	return t
}

func decide(_ context.Context, s baton.State) (baton.Update, error) {
	return baton.Update{Summary: "Decided", Decisions: []baton.Decision{{Decision: workload.Choice(len(s.Decisions))}}}, nil
}

type client struct{ *baton.Client }

func (c client) run(ctx context.Context, s workload.State) (workload.State, error) {
	return result(c.SubmitAndWait(ctx, task(s)))
}

func task(s workload.State) baton.Task {
	t := baton.Task{Team: workload.Team, ID: s.ID, Text: s.Task}
	for _, n := range s.Notes {
		t.State.Notes = append(t.State.Notes, handoff.Note{Title: n.Title, Text: n.Text})
	}
	return t
}

// result returns the state that a run completed with.
func result(status baton.Status, err error) (workload.State, error) {
	if err == nil && status.Status != events.Completed {
		err = fmt.Errorf("the run is %s: %s", status.Status, status.Error)
	}
	s := workload.State{ID: status.ID, Task: status.State.Task}
	for _, n := range status.State.Notes {
		s.Notes = append(s.Notes, workload.Note{Title: n.Title, Text: n.Text})
	}
	for _, d := range status.State.Decisions {
		s.Decisions = append(s.Decisions, workload.Decision{Decision: d.Decision})
	}
	return s, err
}
