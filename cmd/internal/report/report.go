// Package report puts a run's timeline into an account of what happened: who
// handed what to whom, what was decided, and what each turn wrote and ran.
//
// A [Report] is written as JSON or as Markdown. Where HandoffKit has a name for a field, the JSON uses it.
package report

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"example.com/baton"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// Report is the account of one run, ended or not.
type Report struct {
	ID      string          `json:"id"`
	Team    string          `json:"team"`
	Task    string          `json:"task"`
	Status  events.Stage    `json:"status"`
	Output  string          `json:"output"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   string          `json:"error"`
	Seconds float64         `json:"seconds"`
	Usage   events.Usage    `json:"usage"`
	// Provider and Model name all that replied, separated by commas.
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Agents   []string `json:"agents"`

	Conversation []*Exchange `json:"conversation,omitempty"`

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

// Read returns the report of a run, or [baton.ErrNotFound].
func Read(ctx context.Context, c *baton.Client, id string) (Report, error) {
	w := newWriter(id)
	err := c.EachEvent(ctx, id, func(e events.Event) bool {
		w.take(e)
		return true
	})
	return w.finish(), err
}

// writer makes a report as the events come. It writes a turn down once its branch has
// a later one, and so holds one whole handoff for each branch.
type writer struct {
	report            Report
	timeline          *timeline.Timeline
	unwritten         map[string]placedTurn // by branch
	conversation      conversation
	providers, models []string
	began             time.Time
}

func newWriter(id string) *writer {
	return &writer{
		report:   Report{ID: id, Agents: []string{}, Handoffs: []*Handoff{}, Files: []string{}, Commands: []Command{}, Turns: []*Turn{}},
		timeline: timeline.New(id), unwritten: map[string]placedTurn{}, conversation: conversation{questions: map[string]*Exchange{}},
	}
}

// placedTurn is a turn with its place in the report's lists.
type placedTurn struct {
	*timeline.Turn
	index int
}

func (w *writer) take(e events.Event) {
	r := &w.report
	if w.began.IsZero() {
		w.began = e.Time
	}
	r.Seconds = e.Time.Sub(w.began).Seconds()
	change := w.timeline.Apply(e)
	for _, s := range change.CutOff {
		w.conversation.take(s)
	}
	for _, s := range change.Steps {
		w.conversation.take(s)
		switch {
		case s.Kind == timeline.Task || s.Kind == timeline.Handoff || s.Kind == timeline.FollowUp:
			w.reserve(w.timeline.Branch(s.Branch).Turn)
		case s.Kind == timeline.Reply:
			w.providers, w.models = add(w.providers, s.Reply.Provider), add(w.models, s.Reply.Model)
		case s.Kind == timeline.Tool && s.Call.Result != nil:
			r.Files = add(r.Files, s.Call.Result.Wrote...)
			if ran := s.Call.Result.Command; ran != nil {
				r.Commands = append(r.Commands, Command{s.Agent, *ran})
			}
		}
	}
}

// reserve makes a place for a new turn, and writes down the one before it.
func (w *writer) reserve(t *timeline.Turn) {
	if before, ok := w.unwritten[t.Branch]; ok {
		w.write(before, false)
	}
	r := &w.report
	w.unwritten[t.Branch] = placedTurn{t, len(r.Turns)}
	r.Handoffs, r.Turns, r.Agents = append(r.Handoffs, nil), append(r.Turns, nil), add(r.Agents, t.Agent)
}

func (w *writer) write(t placedTurn, runEnded bool) {
	w.report.Handoffs[t.index], w.report.Turns[t.index] = handoffOf(t.Turn), turnOf(t.Turn, runEnded)
}

func (w *writer) finish() Report {
	s := w.timeline.Status()
	for _, t := range w.unwritten {
		w.write(t, s.Status.Ended())
	}
	r := w.report
	r.Team, r.Task, r.Status, r.Output, r.Error, r.Usage = s.Team, cmp.Or(s.State.Task, s.Title), s.Status, s.Output, s.Error, s.Usage
	r.Decisions, r.Constraints = list(s.State.Decisions), list(s.State.Constraints)
	r.Risks, r.NextSteps = list(s.State.Risks), list(s.State.NextSteps)
	r.Result, r.Conversation = s.Result, w.conversation.exchanges
	r.Provider, r.Model = strings.Join(w.providers, ", "), strings.Join(w.models, ", ")
	return r
}

func handoffOf(t *timeline.Turn) *Handoff {
	state := t.Handoff.State
	whole := state.View(handoff.ViewOptions{})
	h := &Handoff{Branch: t.Branch, From: state.From, To: t.Agent, Phase: state.Phase, Reason: state.Reason,
		Trigger: t.Cause, Summary: state.Summary, Tokens: whole.Tokens, Facts: whole.Facts}
	switch {
	case t.Prompt != nil:
		h.Facts, h.View = t.Prompt.Facts, &View{Tokens: handoff.EstimateTokens(t.Prompt.User), Facts: t.Prompt.Shown}
	case t.Outcome == timeline.HandedOff || t.Outcome == timeline.Finished || slices.ContainsFunc(t.Steps, runsProgram):
		h.View = &View{Tokens: h.Tokens, Facts: h.Facts} // whoever works without a prompt gets the whole state
	}
	return h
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
