package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

// Needed returns the agents that an open run cannot end without: those at work, and those that wait for branches.
func Needed(s events.Status) []string {
	if s.Status.Ended() || s.Agent == "" {
		return nil
	}
	agents := []string{s.Agent}
	for _, b := range s.Branches {
		if !b.Status.Ended() {
			agents = append(agents, b.Agent)
		}
	}
	return distinct(agents)
}

const noLonger = ", an agent that no longer exists in team"

// IsStranded reports whether [WithStranded] has changed a status.
func IsStranded(s events.Status) bool { return strings.Contains(s.WaitingFor, noLonger) }

// WithStranded returns a status that says which of its turns wait for an agent that is gone, and how to move them.
func WithStranded(s events.Status, gone func(agent string) bool) events.Status {
	if len(Needed(s)) == 0 {
		return s
	}
	waitsFor := func(agent, flag string) string {
		return fmt.Sprintf("%s%s %s (to move the run: baton handoff %s%s --to AGENT)", agent, noLonger, s.Team, s.ID, flag)
	}
	// A branch that waits for others has no turn until they are joined.
	hasTurn := func(id string) bool {
		return !slices.ContainsFunc(s.Branches, func(b events.BranchStatus) bool { return b.Parent == id && !b.Status.Ended() })
	}
	s.Branches = slices.Clone(s.Branches)
	for i, b := range s.Branches {
		if !b.Status.Ended() && hasTurn(b.ID) && gone(b.Agent) {
			s.Status, s.WaitingFor = events.Waiting, waitsFor(b.Agent, " --branch "+b.ID)
			s.Branches[i].Status, s.Branches[i].WaitingFor = s.Status, s.WaitingFor
		}
	}
	if hasTurn(events.MainBranch) && gone(s.Agent) {
		s.Status, s.WaitingFor = events.Waiting, waitsFor(s.Agent, "")
	}
	return s
}

// Move returns the event data that passes b's turn to another agent when no worker can. The fold must have the whole turn.
func (r *Run) Move(b *Branch, to string, now time.Time) events.Data {
	// Nothing says any more what the agent's tools did, so only a call that wrote a file counts as a deed.
	rules := Rules{Agent: team.Agent{Name: b.Agent}, ReadOnly: map[string]bool{}}
	for _, c := range b.Turn.work() {
		rules.ReadOnly[c.Name] = len(c.Result.Wrote) == 0
	}
	left := *b
	left.Turn.Trigger = &events.Trigger{Kind: events.RequestTrigger, Detail: fmt.Sprintf("a person moved the work to %s, since the team no longer has %s", to, b.Agent)}
	end := rules.endFromLog(&left, to)
	for _, c := range b.Turn.openCalls() {
		if c.Started {
			end.State.Risks = append(slices.Clip(end.State.Risks), c.unknown())
		}
	}
	return rules.Seal(r, &left, end, now)
}
