package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// Roster is what the bus knows of a team: enough to admit a task, and nothing that runs.
type Roster struct {
	Team        string        `json:"team"`
	Agents      []string      `json:"agents"` // a task goes to the first
	RunTimeout  time.Duration `json:"run_timeout_ns,omitempty"`
	WaitTimeout time.Duration `json:"wait_timeout_ns,omitempty"`
	PerRun      bool          `json:"per_run,omitempty"`
	// External has the agents that Baton's workers do not serve.
	External []string `json:"external,omitempty"`
	// MaxHops is set if the team has external agents, which may not keep to it.
	MaxHops int `json:"max_hops,omitempty"`
	// ReadsPacks is set if all of the team's agents can find a file in a pack. An external one need not.
	ReadsPacks bool `json:"reads_packs,omitempty"`

	Version       string  `json:"version,omitempty"`
	MaxCostPerDay float64 `json:"max_cost_per_day,omitempty"`
	// Sources say where the team's runs come from. They are for lists, and have no templates.
	Sources []team.Source `json:"sources,omitempty"`
	// Passing is set if no daemon registered the team, but a process that served one run. The next such process replaces it.
	Passing bool `json:"passing,omitempty"`
}

// RosterOf returns the roster of a resolved team.
func RosterOf(t team.Team) Roster {
	r := Roster{Team: t.Name, RunTimeout: max(0, t.Limits.RunTimeout), WaitTimeout: max(0, t.Limits.WaitTimeout), PerRun: t.Workspace == team.PerRun}
	r.ReadsPacks, r.Version, r.MaxCostPerDay = true, t.Version, max(0, t.Limits.MaxCostPerDay)
	for _, a := range t.Agents {
		r.Agents = append(r.Agents, a.Name)
		if !KindOf(a).Served {
			r.External = append(r.External, a.Name)
			r.ReadsPacks = false
			r.MaxHops = max(0, t.Limits.MaxHops)
		}
	}
	for _, s := range t.Sources {
		r.Sources = append(r.Sources, team.Source{
			Name: s.Name, Subject: s.Subject, Webhook: s.Webhook, Schedule: s.Schedule, Timezone: s.Timezone, RunsPerMinute: s.RunsPerMinute,
		})
	}
	return r
}

// Overrun returns an error if external agents have taken a run past max_hops.
func (r Roster) Overrun(run *Run) error { return withinHops(r.MaxHops, run.Main(), run.Total(), 0) }

// Deadline returns when a run that starts now must end, or zero for never.
func (r Roster) Deadline(now time.Time) time.Time {
	if r.RunTimeout <= 0 {
		return time.Time{}
	}
	return now.Add(r.RunTimeout).UTC()
}

// ErrEmptyTask is the cause of a task with no words in it.
var ErrEmptyTask = errors.New("the task is empty")

// Start returns a task's own handoff, which goes to the team's first agent. files is nil unless the task brings some.
func (r Roster) Start(state handoff.State, files *events.Files, now time.Time) (events.Handoff, error) {
	if strings.TrimSpace(state.Task) == "" {
		return events.Handoff{}, ErrEmptyTask
	}
	state, context, err := takeContext(state)
	if err != nil {
		return events.Handoff{}, err
	}
	state.From, state.To, state.Date = cmp.Or(strings.TrimSpace(state.From), User), r.Agents[0], cmp.Or(state.Date, Date(now))
	if files == nil && r.PerRun {
		files = &events.Files{}
	}
	progress := events.Progress{Tally: events.Tally{Hops: 1}, Created: now.UTC(), Deadline: r.Deadline(now),
		Fixed: len(state.Constraints), Files: files, Context: context, Priority: priorityIn(state)}
	return events.Handoff{State: state, Progress: progress}, state.Validate()
}

// Campaign returns the first event data of a run that starts as parallel branches, one for each open entry of a coordination file.
func Campaign(t team.Team, start events.Handoff, c team.Coordination) (events.Fanout, error) {
	text, err := c.YAML()
	if err != nil {
		return events.Fanout{}, err
	}
	f := events.Fanout{State: start.State, Progress: start.Progress, Campaign: string(text), Branches: []events.Assignment{}}
	f.Progress.Hops, f.Progress.Zones = 0, Zones(c.ConflictZones)
	f.Ownership = ownershipOf(t, f.Progress.Zones)
	for _, entry := range c.Agents {
		if entry.Completed() {
			f.State.Completed = append(slices.Clip(f.State.Completed), cmp.Or(entry.Scope, entry.ID))
			continue
		}
		agent, ok := t.Agent(entry.ID)
		if !ok {
			agent = t.Agents[0]
		}
		f.Branches = append(f.Branches, events.Assignment{
			ID: branchID(len(f.Branches) + 1), Label: entry.ID, Agent: agent.Name, Task: cmp.Or(entry.Scope, f.State.Task), Owns: entry.Owns,
		})
	}
	if most := t.Limits.MaxBranches; most > 0 && len(f.Branches) > most {
		return f, fmt.Errorf("the campaign has %d open entries, and max_branches is %d", len(f.Branches), most)
	}
	return f, checkAssignments(f.Branches)
}

// Rejection returns the event data of a task that could not start.
func Rejection(id, teamName, task string, cause error, now time.Time) events.RunEnded {
	s := events.RunEnded{ID: id, Team: teamName, Status: events.Failed, Error: "task rejected: " + cause.Error(),
		Approvals: []events.Approval{}, Title: Title(task), Created: now, Updated: now}
	s.State = handoff.State{Task: cmp.Or(strings.TrimSpace(task), "(no task)"), From: User, To: User}
	return s
}

// Handoffs returns the handoffs of a history. A run's nth hop is the nth of them.
func Handoffs(history []events.Event) []events.Event {
	return slices.DeleteFunc(slices.Clone(history), func(e events.Event) bool {
		_, ok := e.Data.(events.Handoff)
		return !ok
	})
}

// unnamed has what a document says in place of a receiver: nothing, the end of a run, or its reader's default.
var unnamed = []string{"", User, "DEFAULTTO"}

// Fork returns the first handoff of a new run that starts where b's turn does.
// An edited state may send the work to another agent of the team.
func (b *Branch) Fork(r Roster, edited *handoff.State, now time.Time) (events.Handoff, error) {
	old, state := b.Progress, b.Turn.Arrived
	p := events.Progress{Tally: events.Tally{Hops: 1}, Created: now.UTC(), Deadline: r.Deadline(now), Priority: old.Priority,
		Fixed: old.Fixed, Replies: old.Replies, Files: old.Files, Zones: old.Zones, Conversation: old.Conversation, Shown: old.Shown, Context: old.Context, Result: old.Result}
	to := b.Agent
	if edited != nil {
		from := state.From
		state, p.Fixed, p.Conversation = *edited, len(edited.Constraints), nil // its notes say what is left of that
		if name := strings.ToLower(strings.TrimSpace(state.To)); slices.Contains(r.Agents, name) || !slices.Contains(unnamed, name) {
			to = name
		}
		state.From = cmp.Or(strings.TrimSpace(state.From), from)
	}
	switch {
	case len(r.Agents) > 0 && !slices.Contains(r.Agents, to):
		return events.Handoff{}, fmt.Errorf("team %s has no agent %.80q: it has %s", b.Team, to, strings.Join(r.Agents, ", "))
	case len(r.Agents) == 0 && to != b.Agent:
		return events.Handoff{}, fmt.Errorf("no daemon has registered team %s, so it has no known agent %.80q", b.Team, to)
	}
	state.To = to
	return events.Handoff{State: state, Progress: p, Cause: b.Turn.Cause}, state.Validate()
}
