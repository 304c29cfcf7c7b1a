package run

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// A remark is kept twice. The state has it as a note or a constraint, for programs and people. The progress has it
// for prompts, because a model can write any note, and must not be able to put words in the user's mouth.

// mostRemarks bounds what every handoff carries. Older remarks remain as notes.
const mostRemarks = 50

// withRemark returns a state and its progress with one more remark.
func withRemark(s handoff.State, p events.Progress, r events.Remark) (handoff.State, events.Progress) {
	if r.Kind == events.ConstraintRemark {
		s.Constraints, p.Fixed = pinned(s.Constraints, p.Fixed, r.Text)
	} else {
		s, _ = s.Merge(handoff.Update{Notes: []handoff.Note{noteOf(r)}}, User, p.Fixed) // it retires nothing
	}
	if !hasRemark(p, r.ID) {
		at := len(p.Conversation)
		for at > 0 && p.Conversation[at-1].Seq > r.Seq { // a join brings older ones
			at--
		}
		p.Conversation = latestRemarks(slices.Insert(slices.Clone(p.Conversation), at, r))
	}
	return s, p
}

// withRemarksOf adds the remarks that a parallel branch has and its parent lacks.
func withRemarksOf(s handoff.State, p, child events.Progress) (handoff.State, events.Progress) {
	for _, r := range child.Conversation {
		if r.Seq != 0 && !hasRemark(p, r.ID) {
			s, p = withRemark(s, p, r)
		}
	}
	return s, p
}

func hasRemark(p events.Progress, id string) bool {
	return slices.ContainsFunc(p.Conversation, func(r events.Remark) bool { return r.ID == id })
}

// latestRemarks drops the oldest remarks over the limit, but never the first request.
func latestRemarks(list []events.Remark) []events.Remark {
	over := len(list) - mostRemarks
	switch {
	case over <= 0:
		return list
	case list[0].Kind == events.RequestRemark:
		return slices.Concat(list[:1], list[over+1:])
	}
	return list[over:]
}

// pinned returns constraints with text among the fixed ones, which lead, and how many those are.
func pinned(constraints []string, fixed int, text string) ([]string, int) {
	fixed = min(fixed, len(constraints))
	if slices.Contains(constraints[:fixed], text) {
		return constraints, fixed
	}
	return slices.Concat(constraints[:fixed], []string{text}, without(constraints[fixed:], []string{text})), fixed + 1
}

func noteOf(r events.Remark) handoff.Note {
	switch r.Kind {
	case events.AnswerRemark:
		return handoff.Note{Title: "The user's answer", Text: "Question: " + r.Question + "\nAnswer: " + r.Text}
	case events.RequestRemark:
		return handoff.Note{Title: "Earlier request from the user", Text: r.Text}
	case events.OutcomeRemark:
		return handoff.Note{Title: "Outcome of an earlier request", Text: r.Text}
	}
	return handoff.Note{Title: "Message from the user", Text: r.Text}
}

// ofThisTurn reports whether the turn's transcript has a remark, so that its prompt need not.
func (b *Branch) ofThisTurn(r events.Remark) bool { return r.Seq > b.Turn.Began }

// noteShown records which remarks the model has seen, once it has replied.
func (b *Branch) noteShown() {
	unheard := b.Turn.unheard()
	for _, r := range b.Progress.Conversation {
		if len(unheard) == 0 || r.Seq < unheard[0].Seq {
			b.Progress.Shown = max(b.Progress.Shown, r.Seq)
		}
	}
}

// viewedState returns the state without what the model is shown elsewhere.
func (b *Branch) viewedState() handoff.State {
	s := b.State
	for _, r := range b.Progress.Conversation {
		switch note := noteOf(r); {
		case r.Kind != events.ConstraintRemark:
			s.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(n handoff.Note) bool { return n.Title == note.Title && n.Text == note.Text })
		case b.ofThisTurn(r):
			s.Constraints = without(s.Constraints, []string{r.Text})
		}
	}
	return s
}

// conversationText renders what was said before this turn. The first request and the newest remarks get room first.
func (b *Branch) conversationText(room int) string {
	const least = 60
	earlier := slices.DeleteFunc(slices.Clone(b.Progress.Conversation), func(r events.Remark) bool {
		return r.Kind == events.ConstraintRemark || b.ofThisTurn(r)
	})
	if len(earlier) == 0 {
		return ""
	}
	var first, latest []string
	if earlier[0].Kind == events.RequestRemark {
		first, earlier = []string{b.remarkLine(earlier[0], max(least, room/4))}, earlier[1:]
		room -= handoff.EstimateTokens(first[0])
	}
	for i, r := range slices.Backward(earlier) {
		if room < least && len(latest) > 0 && r.Seq <= b.Progress.Shown {
			latest = append(latest, fmt.Sprintf("(%d older remarks are left out; recall finds them)", i+1))
			break
		}
		line := b.remarkLine(r, max(least, room/2))
		latest, room = append(latest, line), room-handoff.EstimateTokens(line)
	}
	slices.Reverse(latest)
	return bullets("\n\n## The conversation with the user so far, oldest first", slices.Concat(first, latest)) +
		"\nWhere the user's words differ, the later hold. Do not ask what is answered here."
}

func (b *Branch) remarkLine(r events.Remark, tokens int) string {
	text := strings.ReplaceAll(abridged(r.Text, tokens), "\n", "\n  ")
	switch {
	case r.Kind == events.AnswerRemark:
		return fmt.Sprintf("Asked %q, the user answered: %s", abridged(r.Question, tokens/2), text)
	case r.Kind == events.RequestRemark:
		return "The user's earlier request: " + text
	case r.Kind == events.OutcomeRemark && r.Text == b.State.Summary:
		return "The team's reply is the state above."
	case r.Kind == events.OutcomeRemark:
		return "The team's reply: " + text
	case r.Branch != "" && r.Branch != b.ID:
		return "To the parallel branch " + r.Branch + ", the user said: " + text
	}
	return "The user said: " + text
}
