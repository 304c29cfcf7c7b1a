package run

import "example.com/baton/pkg/events"

// Short reports whether the turn has so few steps that reading them again costs less than keeping them at hand.
func (t *Turn) Short() bool { return len(t.Steps) <= 3 }

// Standing returns what an event that parks b's turn carries, so that a status does not cost the whole turn.
func (b *Branch) Standing() *events.Standing {
	if b.Turn.Short() {
		return nil
	}
	s := &events.Standing{State: b.State, Progress: b.Progress}
	for _, c := range b.Turn.openCalls() {
		if c.Approval != nil || c.Question != nil {
			return nil // an earlier event has put it before a person, and a reader needs that one
		}
		s.Open = append(s.Open, events.Call{ID: c.ID, Name: c.Name})
	}
	return s
}

// StatusCheckpoint is [Checkpoint] for a fold that gives a status, or checks what a person asks for.
// Such a fold may lack the turn's transcript, so no step may be decided from it.
func StatusCheckpoint(e events.Event, newest bool) bool {
	return Checkpoint(e, newest) || standingOf(e) != nil
}

func standingOf(e events.Event) *events.Standing {
	switch d := e.Data.(type) {
	case events.ApprovalRequested:
		return d.Standing
	case events.TurnPaused:
		return d.Standing
	case events.QuestionAsked:
		return d.Standing
	}
	return nil
}

// startAt begins a fold in the middle of a turn.
func (b *Branch) startAt(agent string, s *events.Standing) {
	var step Step
	for _, c := range s.Open {
		step.Calls = append(step.Calls, &Call{Call: c})
	}
	b.Agent, b.State, b.Progress = agent, s.State, s.Progress
	b.Turn = Turn{Arrived: s.State, fixed: s.Progress.Fixed, Steps: []Step{step}}
}
