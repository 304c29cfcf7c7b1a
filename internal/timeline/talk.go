package timeline

import (
	"example.com/baton/pkg/events"
)

func (t *Timeline) questionsAsked(m moment, d events.QuestionAsked) (steps []*Step) {
	for _, q := range d.Questions {
		call := t.call(m, events.Call{ID: q.ID})
		if !call.question.isOpen() { // one that still waits is named again each time that the turn parks
			call.question = m.turn().keepOpen(m.add(Step{Kind: Question, Call: call}), events.Waiting)
			call.question.ID += "." + q.ID
		}
		call.question.Question = &q
		steps = append(steps, call.question)
	}
	return steps
}

func (t *Timeline) questionAnswered(m moment, d events.QuestionAnswered) *Step {
	folded := t.run.Branch(m.Branch).Turn.Call(d.CallID)
	if folded != nil && (folded.Answer == nil || *folded.Answer != d) {
		return nil // the fold keeps the first answer
	}
	call := t.call(m, events.Call{ID: d.CallID})
	if !call.question.isOpen() {
		call.question = m.add(Step{Kind: Question, Call: call, Question: &events.Question{ID: d.CallID}})
		if folded != nil && folded.Question != nil { // it was cut off, and a retry has opened the turn again
			call.question.Question = folded.Question
		}
	}
	m.turn().close(call.question, m.Time, statusOf(!d.Expired))
	call.question.Text, call.question.By = d.Answer, d.By
	return call.question
}

// WasAsked reports whether the call was put to a person as a question. Its result then only repeats that step.
func (c *Call) WasAsked() bool { return c.question != nil }

// followUp begins the turn that carries an ended run on. All that went before stays as the end left it.
func (t *Timeline) followUp(m moment, d events.Handoff) *Step {
	for _, b := range t.Branches() {
		b.Abandoned = b != m.branch
		if b.Turn != nil {
			b.Turn.leave(m.change, m.Time, b.Turn.Ending)
		}
	}
	s := m.handoff(d)
	s.Kind, s.Text, s.By = FollowUp, d.State.Task, d.FollowUp.By
	return s
}
