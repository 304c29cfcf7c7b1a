package events

import (
	"errors"
	"time"
)

// QuestionAsked parks a turn until the first of these questions is answered.
type QuestionAsked struct {
	Questions []Question `json:"questions"`
	// Deadline, if set, is when the model is told that no answer came.
	Deadline time.Time `json:"deadline,omitzero"`
	// Standing is set in a long turn.
	Standing *Standing `json:"standing,omitzero"`
}

// Question is a call of the tool ask that waits for a person.
type Question struct {
	ID       string `json:"id"`
	Question string `json:"question"`
	// Options are suggestions. Any text is an answer.
	Options []string `json:"options,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Branch  string   `json:"branch,omitempty"`
}

// QuestionAnswered is the answer to one question.
type QuestionAnswered struct {
	CallID string `json:"call_id"`
	Answer string `json:"answer"`
	By     string `json:"by,omitempty"`
	// Expired is set, and Answer empty, if nobody answered before the deadline.
	Expired bool `json:"expired,omitzero"`
}

// MessageSent is a person's words to a branch. One that waits for branches passes them on to those.
type MessageSent struct {
	// ID is the same on every branch that gets the message.
	ID   string `json:"id"`
	Text string `json:"text"`
	By   string `json:"by,omitempty"`
	// Constraint pins the text like a constraint that came with the task.
	Constraint bool `json:"constraint,omitzero"`
	// Now cuts short a model call that is under way.
	Now bool `json:"now,omitzero"`
	// Relays is set on a copy for a parallel branch. It is the sequence at which the parent got the message.
	Relays uint64 `json:"relays,omitzero"`
}

func (m MessageSent) validate() error {
	if m.ID == "" || m.Text == "" {
		return errors.New("an id and a text are needed")
	}
	return nil
}

// FollowUp marks a handoff with which a person carries an ended run on. Its state's task is the new request.
type FollowUp struct {
	By string `json:"by,omitempty"`
}

// Remark is one entry of a run's conversation with its user. Only the runtime writes one.
type Remark struct {
	ID   string     `json:"id"`
	Kind RemarkKind `json:"kind"`
	Text string     `json:"text"`
	// Question is what an answer answers.
	Question string `json:"question,omitempty"`
	By       string `json:"by,omitempty"`
	// Branch is set on a message to one parallel branch.
	Branch string `json:"branch,omitempty"`
	// Now is that of a message, for the branches that have yet to get it.
	Now bool `json:"now,omitzero"`
	// Seq is the event that brought a message or an answer.
	Seq uint64 `json:"seq,omitzero"`
}

// RemarkKind says what a [Remark] is.
type RemarkKind string

// The kinds of remark.
const (
	MessageRemark    RemarkKind = "message"
	ConstraintRemark RemarkKind = "constraint"
	AnswerRemark     RemarkKind = "answer"
	RequestRemark    RemarkKind = "request" // a task that a follow-up has replaced
	OutcomeRemark    RemarkKind = "outcome" // how that task ended
)

// Permit lets calls run without approval for the rest of a run.
type Permit struct {
	Name string `json:"tool_name"`
	// Command, if set, is the only command that it covers.
	Command string `json:"command,omitempty"`
}
