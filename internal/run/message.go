package run

import (
	"errors"
	"slices"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

const reasonUnheard = "the user sent a message as the work was ending, and nobody has acted on it"

const undelivered = "(Your last reply was not delivered, because the user wrote first. Your next one replaces it, so include all that still holds.)"

var errUnheard = errors.New("not carried out: the user has sent a message since, and has not seen this. Read it, and decide again")

// Got reports whether the branch has had the message with this id.
func (b *Branch) Got(id string) bool { return hasRemark(b.Progress, id) }

// TextOf returns the text of a message that the branch has had.
func (b *Branch) TextOf(id string) string {
	for _, r := range b.Progress.Conversation {
		if r.ID == id {
			return r.Text
		}
	}
	return ""
}

// gotMessage folds a person's message.
func (b *Branch) gotMessage(seq uint64, m events.MessageSent) {
	b.Progress.Relayed = max(b.Progress.Relayed, m.Relays)
	if b.Got(m.ID) {
		return
	}
	remark := events.Remark{ID: m.ID, Kind: events.MessageRemark, Text: m.Text, By: m.By, Now: m.Now, Seq: seq}
	if m.Relays == 0 && !b.IsMain() {
		remark.Branch = b.ID
	}
	if m.Constraint {
		remark.Kind = events.ConstraintRemark
	}
	b.State, b.Progress = withRemark(b.State, b.Progress, remark)
	if b.Fanout == nil {
		b.Turn.Messages = append(slices.Clip(b.Turn.Messages), remark)
	}
}

// heard counts the turn's messages that its latest step was taken in knowledge of.
func (t *Turn) heard() int {
	if t.Session != nil {
		return t.Session.Heard
	}
	if step := t.lastStep(); step != nil {
		return step.Heard
	}
	return 0
}

// unheard returns the messages that have come since the turn's latest step began.
func (t *Turn) unheard() []events.Remark { return t.Messages[t.heard():] }

// appendSaid adds a person's messages to a request, as the user's words.
func appendSaid(list []provider.Message, said []events.Remark) []provider.Message {
	if len(said) > 0 && list[len(list)-1].Role == provider.Assistant {
		list = append(list, provider.Message{Role: provider.User, Content: undelivered})
	}
	for _, r := range said {
		list = append(list, provider.Message{Role: provider.User, Content: wordsOf(r)})
	}
	return list
}

func wordsOf(r events.Remark) string {
	if r.Kind == events.ConstraintRemark {
		return "This constraint holds from now on: " + r.Text
	}
	return r.Text
}

// messagesFor returns the messages that b has not yet passed on to a child, in the order in which they came.
func (b *Branch) messagesFor(child *Branch) []events.MessageSent {
	var messages []events.MessageSent
	for _, r := range b.Progress.Conversation {
		isMessage := r.Kind == events.MessageRemark || r.Kind == events.ConstraintRemark
		if isMessage && r.Seq > child.Progress.Relayed && !child.Got(r.ID) {
			messages = append(messages, events.MessageSent{
				ID: r.ID, Text: r.Text, By: r.By, Constraint: r.Kind == events.ConstraintRemark, Now: r.Now, Relays: r.Seq,
			})
		}
	}
	return messages
}

// missedByAll reports whether b has a message that came after each of its branches had ended.
func (r *Run) missedByAll(b *Branch) bool {
	children := r.Children(b)
	return len(children) > 0 && !slices.ContainsFunc(children, func(child *Branch) bool { return len(b.messagesFor(child)) == 0 })
}

// NextRelay returns a message that an open branch has yet to get from its parent, or no branch.
func (r *Run) NextRelay() (*Branch, events.Data) {
	for _, b := range r.Open() {
		for _, duty := range r.Duties(b) {
			if relay, ok := duty.(Relay); ok {
				return r.Branch(relay.ID), relay.Message
			}
		}
	}
	return nil, nil
}
