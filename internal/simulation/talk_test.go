package simulation

import (
	"slices"
	"strings"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

// mostMessages is few enough for a small window to show them all.
const mostMessages = 3

// words returns a text that is no part of another.
func (w *world) words() string { return w.name("words") + "." }

func (a *actor) say() {
	m := events.MessageSent{ID: a.name("message"), Text: a.words(), Constraint: a.oneIn(2)}
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		open := slices.DeleteFunc(r.Open(), func(b *run.Branch) bool { return !b.Exists() })
		if len(open) == 0 {
			return nil, nil
		}
		return pick(a.world, []*run.Branch{r.Main(), pick(a.world, open)}), m
	})
}

func (a *actor) answer() {
	a.amend(func(r *run.Run) (*run.Branch, events.Data) {
		for _, b := range r.Open() {
			if open := b.Turn.Questions(); len(open) > 0 {
				return b, events.QuestionAnswered{CallID: pick(a.world, open).ID, Answer: a.words()}
			}
		}
		return nil, nil
	})
}

// carryOn follows control.Continue.
func (a *actor) carryOn() {
	r := run.New(runID)
	_ = r.ReadLive(nil, a.read)
	if r.Main().Pruned {
		return
	}
	var shared run.Shared
	list, _ := a.ask(events.StateBranch)
	for _, e := range list {
		shared.Apply(e)
	}
	next, err := r.Continue(run.FollowUp{Text: a.name("task")}, roster, shared.Branches(), a.now)
	if err == nil && a.extend(r.Main(), next) {
		a.seen["a follow-up"]++
	}
}

// shows notes the messages that a request has. None may be there twice.
func (p *promises) shows(b *run.Branch, request provider.Request) {
	var text strings.Builder
	for _, m := range request.Messages {
		text.WriteString(m.Content)
	}
	for _, said := range p.said {
		n := strings.Count(text.String(), said)
		if n > 1 {
			violate("a person is heard once: a request of %s has %s %d times", b.ID, said, n)
		}
		p.shown[said] = p.shown[said] || n == 1
	}
}

// aPersonIsHeard holds each branch to the words that it was sent: they are in its ledger, and it succeeds only once some agent was shown them.
func (p *promises) aPersonIsHeard(b *book, e events.Event) {
	succeeds := false
	var state *handoff.State
	switch d := e.Data.(type) {
	case events.MessageSent:
		if !slices.Contains(b.said, d.Text) {
			b.said, p.said = append(b.said, d.Text), append(p.said, d.Text)
		}
	case events.QuestionAnswered:
		if !d.Expired {
			b.answers = append(b.answers, d.Answer)
		}
	case events.ToolStarted:
		input := p.run.Branch(e.Branch).State
		for _, said := range p.said {
			p.shown[said] = p.shown[said] || d.Name == run.ProgramCall && has(input, said)
		}
	case events.Handoff:
		state = &d.State
	case events.BranchFinished:
		state, succeeds = &d.State, d.Error == ""
	case events.RunEnded:
		state, succeeds = &d.State, d.Status == events.Completed
	}
	if state == nil {
		return
	}
	for _, said := range slices.Concat(b.said, b.answers) {
		if !has(*state, said) {
			violate("a person is heard: %s of %s lacks %s", e.Type(), e.Branch, said)
		}
	}
	for _, said := range b.said {
		if succeeds && !p.shown[said] {
			violate("a person is heard: %s succeeds, and no agent was shown %s", e.Branch, said)
		}
	}
}

func has(s handoff.State, said string) bool {
	return slices.Contains(s.Constraints, said) || slices.ContainsFunc(s.Notes, func(n handoff.Note) bool { return strings.HasSuffix(n.Text, said) })
}
