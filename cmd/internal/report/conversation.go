package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"example.com/baton/cmd/internal/progress"
	"example.com/baton/internal/timeline"
	"example.com/baton/pkg/events"
)

// Exchange is one thing that passed between a run and people.
type Exchange struct {
	// Kind is question, message, constraint, decision, request, or the outcome of an earlier request.
	Kind   string    `json:"kind"`
	Time   time.Time `json:"time"`
	Branch string    `json:"branch"`
	By     string    `json:"by,omitempty"`
	// Text is the person's words, the reason of a decision, or the outcome.
	Text     string `json:"text"`
	Question string `json:"question,omitempty"`
	// Status is waiting, answered, approved, denied, expired or withdrawn. For an outcome it is how the run ended.
	Status string `json:"status,omitempty"`

	CallID string `json:"call_id,omitempty"`
	Tool   string `json:"tool_name,omitempty"`
	// Edited has the arguments that a person gave in place of the model's.
	Edited json.RawMessage `json:"edited_arguments,omitempty"`
	Always *events.Permit  `json:"always,omitzero"`
}

// conversation gathers a run's exchanges. The first request and each outcome count once the run is continued.
type conversation struct {
	exchanges []*Exchange
	questions map[string]*Exchange // by step
	first     *Exchange
	outcome   *Exchange
}

func (c *conversation) take(s *timeline.Step) {
	x := &Exchange{Time: s.Start, Branch: s.Branch, By: s.By, Text: s.Text}
	switch s.Kind {
	case timeline.Task, timeline.Handoff, timeline.Fanout:
		if len(c.exchanges) == 0 && c.first == nil {
			x.Kind, x.Text, c.first = "request", s.State.Task, x
		}
	case timeline.RunEnd:
		x.Kind, x.Status, x.Text, c.outcome = "outcome", string(s.Status), cmp.Or(s.Run.Error, s.Run.Output), x
	case timeline.FollowUp:
		x.Kind = "request"
		all := slices.Concat([]*Exchange{c.first}, c.exchanges, []*Exchange{c.outcome, x})
		c.exchanges, c.first, c.outcome = slices.DeleteFunc(all, func(x *Exchange) bool { return x == nil }), nil, nil
	case timeline.Message:
		x.Kind = "message"
		if s.Message.Constraint {
			x.Kind = "constraint"
		}
		if s.Message.Relays == 0 {
			c.exchanges = append(c.exchanges, x)
		}
	case timeline.Question:
		c.question(s, x)
	case timeline.Approval:
		if d := s.Decision; d != nil {
			x.Kind, x.Status, x.CallID, x.Tool, x.Always = "decision", verdict(*d), d.CallID, s.Call.Name, d.Always
			if json.Valid([]byte(d.Arguments)) {
				x.Edited = json.RawMessage(d.Arguments)
			}
			x.Time, c.exchanges = s.End, append(c.exchanges, x)
		}
	}
}

// question adds a question, or brings it up to date.
func (c *conversation) question(s *timeline.Step, x *Exchange) {
	statuses := map[events.Stage]string{events.Waiting: "waiting", events.Completed: "answered", events.Failed: "expired", events.Cancelled: "withdrawn"}
	x.Kind, x.Question, x.CallID, x.Status = "question", s.Question.Question, s.Question.ID, statuses[s.Status]
	if known := c.questions[s.ID]; known != nil {
		*known = *x
		return
	}
	c.questions[s.ID], c.exchanges = x, append(c.exchanges, x)
}

func verdict(d events.ApprovalDecided) string {
	switch {
	case d.Expired:
		return "expired"
	case d.Approved:
		return "approved"
	}
	return "denied"
}

func (r Report) writeConversation(p *page) {
	if len(r.Conversation) == 0 {
		return
	}
	var rows [][]string
	for _, x := range r.Conversation {
		about, status, text := x.Question, x.Status, x.Text
		if x.Kind == "decision" {
			about = x.CallID + " " + x.Tool
		}
		if x.Status == "approved" {
			text = string(x.Edited)
			status = progress.Decision(events.ApprovalDecided{Approved: true, Arguments: text, Always: x.Always})
		}
		rows = append(rows, []string{onBranch(x.Kind, x.Branch), events.Shorten(about, cellLength), status, events.Shorten(text, cellLength), x.By})
	}
	p.heading(2, "Conversation")
	p.table([]string{"What", "About", "Status", "Words", "By"}, rows)
}
