package telemetry

import (
	"sync"
	"time"
	"unicode/utf8"

	"example.com/baton"
	"example.com/baton/pkg/events"
)

const (
	mostNames = 256
	// otherName stands for every name that gets no series of its own. No team, agent or tool starts like that.
	otherName = "(other)"
	mostTurns = 1 << 14
)

// names bounds the values of one label.
type names struct {
	mu    sync.Mutex
	known map[string]bool
}

// label returns name if it is known, or if it is trusted and there is room.
func (n *names) label(name string, trusted bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.known[name] {
		return name
	}
	if !trusted || len(n.known) >= mostNames || !utf8.ValidString(name) {
		return otherName
	}
	if n.known == nil {
		n.known = map[string]bool{}
	}
	n.known[name] = true
	return name
}

// stopwatch times the steps of the turns that this process holds.
type stopwatch struct {
	mu   sync.Mutex
	last map[[2]string]time.Time
}

// lap returns the time since the turn's previous step, if there was one.
func (s *stopwatch) lap(e baton.Event) (time.Duration, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := [2]string{e.Run, e.Branch}
	before, timed := s.last[turn]
	switch e.Data.(type) {
	case events.TurnStarted, events.ModelReplied, events.ModelFailed, events.ToolStarted, events.ToolFinished, events.Trigger:
		// A turn that another worker takes over never ends here, so the map is emptied now and then.
		if s.last == nil || len(s.last) >= mostTurns {
			s.last = map[[2]string]time.Time{}
		}
		s.last[turn] = e.Time
	case events.HandoffRequested, events.ApprovalDecided, events.QuestionAnswered, events.MessageSent: // a person's, while the step goes on
	default:
		delete(s.last, turn)
	}
	return max(0, e.Time.Sub(before)), timed
}
