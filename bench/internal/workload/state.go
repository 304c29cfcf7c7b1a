// Package workload is the work that every system does, and the loop that times it.
//
// A run passes a 2 KB state through four agents, each of which adds one decision.
// The LangGraph driver has a copy of this package in JavaScript: change both together.
package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Agents is how many steps a run has.
const Agents = 4

// Team is the name of the agents' team in Baton.
const Team = "bench"

// State is what the agents pass on. Its JSON is also a task that Baton accepts.
type State struct {
	ID        string     `json:"id"`
	Task      string     `json:"task"`
	Notes     []Note     `json:"notes"`
	Decisions []Decision `json:"decisions"`
}

// Note is the ballast of a state.
type Note struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Decision is what an agent adds.
type Decision struct {
	Decision string `json:"decision"`
}

// ID returns the id of run n.
func ID(n int) string { return fmt.Sprintf("run-%07d", n) }

// AgentName returns the name of agent i, counted from 0.
func AgentName(i int) string { return fmt.Sprint("agent", i) }

// NewState returns the input of run n. Its text is random, so that no store compresses it away.
func NewState(n int) State {
	s := State{ID: ID(n), Task: "Pass the state on", Decisions: []Decision{}}
	random := rand.NewPCG(uint64(n), 0)
	for i := range 8 {
		text := make([]byte, 220)
		for at := range text {
			text[at] = 'a' + byte(random.Uint64()%26)
			if at%7 == 6 {
				text[at] = ' '
			}
		}
		s.Notes = append(s.Notes, Note{fmt.Sprint("note ", i), string(text)})
	}
	return s
}

// Choice returns the decision of the agent that finds so many before its own.
func Choice(before int) string { return fmt.Sprint("Go on after step ", before) }

// Decide is all that an agent does.
func Decide(s State) State {
	s.Decisions = append(slices.Clip(s.Decisions), Decision{Choice(len(s.Decisions))})
	return s
}

// Check returns an error unless out is in, with each agent's decision added once and in order.
func Check(in, out State) error {
	want := in
	for range Agents {
		want = Decide(want)
	}
	switch {
	case out.ID != want.ID || out.Task != want.Task:
		return fmt.Errorf("%s ended as run %q with the task %q", in.ID, out.ID, out.Task)
	case !slices.Equal(out.Notes, want.Notes):
		return fmt.Errorf("%s ended with other notes than it began with", in.ID)
	case !slices.Equal(out.Decisions, want.Decisions):
		return fmt.Errorf("%s ended with the decisions %q", in.ID, out.Decisions)
	}
	return nil
}
