package run

import (
	"encoding/json"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// priorityKey is where a task in JSON has its priority.
const priorityKey = "priority"

// WithPriority returns a state as a task on the bus has it.
func WithPriority(s handoff.State, p events.Priority) handoff.State {
	if p != "" {
		s.Extra = s.Extra.With(priorityKey, json.RawMessage(`"`+p+`"`))
	}
	return s
}

// priorityIn returns the priority of a task. Other values than the known ones are only for the model to read.
func priorityIn(task handoff.State) events.Priority {
	var text string
	given, _ := task.Extra.Get(priorityKey)
	_ = json.Unmarshal(given, &text)
	p, _ := events.ParsePriority(text)
	return p
}

// Place is what decides when a turn gets something scarce.
type Place struct {
	Priority events.Priority `json:"priority,omitempty"`
	Since    time.Time       `json:"since"` // when its ticket was stored
}

// Outranks reports whether p has the higher priority.
func (p Place) Outranks(q Place) bool { return p.level() > q.level() }

// Before reports whether p goes first: by priority, and then by age.
func (p Place) Before(q Place) bool {
	return p.Outranks(q) || !q.Outranks(p) && p.Since.Before(q.Since)
}

func (p Place) level() int {
	switch p.Priority {
	case events.HighPriority:
		return 1
	case events.LowPriority:
		return -1
	}
	return 0
}

// Overtakes counts how often in a row a line has let a turn pass the one that had waited longest.
type Overtakes int

// Allow reports whether one more may pass. So that nobody starves, turns that have waited long get every fifth place.
func (n Overtakes) Allow(oldest Place, now time.Time) bool {
	const most, long = 4, 10 * time.Second
	return n < most || now.Sub(oldest.Since) < long
}
