// Package report folds a run's events into an account of what happened: who
// handed what to whom, what was decided, and what each turn wrote and ran.
//
// [Of] does no I/O. A [Report] is written as JSON or as Markdown. Where HandoffKit
// has a name for a field, the JSON uses it.
package report

import (
	"cmp"
	"slices"
	"strings"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Report is the account of one run, ended or not.
type Report struct {
	ID      string       `json:"id"`
	Team    string       `json:"team"`
	Task    string       `json:"task"`
	Status  events.Stage `json:"status"`
	Output  string       `json:"output"`
	Error   string       `json:"error"`
	Seconds float64      `json:"seconds"`
	Usage   events.Usage `json:"usage"`
	// Provider and Model name all that replied, separated by commas.
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Agents   []string `json:"agents"`

	Handoffs    []*Handoff         `json:"handoffs"`
	Decisions   []handoff.Decision `json:"decisions"`
	Constraints []string           `json:"constraints"`
	Risks       []string           `json:"risks"`
	NextSteps   []string           `json:"next_steps"`
	// Files are those that file tools wrote. What a command wrote is not known.
	Files    []string  `json:"files_created"`
	Commands []Command `json:"commands_executed"`
	Turns    []*Turn   `json:"turns"`
}

// Handoff is one change of hands, and how much of it arrived.
type Handoff struct {
	Branch  string             `json:"branch"`
	From    string             `json:"from_agent"`
	To      string             `json:"to_agent"`
	Phase   string             `json:"phase"`
	Reason  string             `json:"reason"`
	Trigger events.TriggerKind `json:"trigger,omitempty"`
	Summary string             `json:"summary"`
	// Tokens is the estimated size of the whole state, and Facts how many facts it records.
	Tokens int `json:"tokens"`
	Facts  int `json:"facts"`
	// View is nil until the receiver has begun.
	View *View `json:"view"`
}

// View is what a receiver got of a handoff.
type View struct {
	Tokens int `json:"tokens"`
	Facts  int `json:"facts"`
}

// Command is a command that an agent ran.
type Command struct {
	Agent string `json:"agent"`
	events.Command
}

// Of returns the report of a run's events, given in the order of the log.
func Of(id string, history []events.Event) Report {
	s := run.Fold(id, history).Status()
	f := fold{open: map[string]*Turn{}, Report: Report{
		ID: id, Team: s.Team, Task: cmp.Or(s.State.Task, s.Title), Status: s.Status, Output: s.Output, Error: s.Error, Usage: s.Usage,
		Decisions: list(s.State.Decisions), Constraints: list(s.State.Constraints), Risks: list(s.State.Risks), NextSteps: list(s.State.NextSteps),
		Agents: []string{}, Handoffs: []*Handoff{}, Files: []string{}, Commands: []Command{}, Turns: []*Turn{},
	}}
	for _, e := range history {
		f.apply(e)
	}
	if len(history) > 0 {
		f.Seconds = history[len(history)-1].Time.Sub(history[0].Time).Seconds()
	}
	for _, t := range f.Turns {
		t.settle(s.Status.Ended())
	}
	f.Provider, f.Model = strings.Join(f.providers, ", "), strings.Join(f.models, ", ")
	return f.Report
}

type fold struct {
	Report
	open              map[string]*Turn // the latest turn of each branch
	providers, models []string
}

func (f *fold) apply(e events.Event) {
	t := f.open[e.Branch]
	if t != nil {
		t.apply(e.Data)
	}
	switch d := e.Data.(type) {
	case events.Handoff:
		whole := d.State.View(handoff.ViewOptions{})
		h := &Handoff{Branch: e.Branch, From: d.State.From, To: e.To, Phase: d.State.Phase, Reason: d.State.Reason,
			Trigger: d.Cause, Summary: d.State.Summary, Tokens: whole.Tokens, Facts: whole.Facts}
		f.open[e.Branch] = &Turn{Branch: e.Branch, Task: d.State.Task, Agent: e.To, handoff: h}
		f.Handoffs, f.Turns, f.Agents = append(f.Handoffs, h), append(f.Turns, f.open[e.Branch]), add(f.Agents, e.To)
	case events.Fanout:
		delete(f.open, e.Branch) // the join is nobody's turn
	case events.ModelReplied:
		f.providers, f.models = add(f.providers, d.Provider), add(f.models, d.Model)
	case events.ToolFinished:
		f.Files = add(f.Files, d.Wrote...)
		if d.Command != nil {
			f.Commands = append(f.Commands, Command{e.Agent, *d.Command})
		}
	}
}

// add appends the names that are new.
func add(names []string, more ...string) []string {
	for _, name := range more {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// list returns items so that JSON shows [] and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }
