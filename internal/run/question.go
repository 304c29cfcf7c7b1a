package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/arguments"
	"example.com/baton/pkg/events"
)

// AskTool puts a question to the user. It is the runtime's only where [Rules.Asks] says so:
// a user's own tool may have the name.
const AskTool = "ask"

var askSpec = spec(AskTool, "Ask the user a question, and wait for the answer. Only for what you cannot find out yourself.", []field{
	{"question", text, "One question, complete in itself."},
	{"options", list, "Answers to choose from, if there are few."},
}, "question")

func (r Rules) isQuestion(c *Call) bool { return r.Asks && c.Name == AskTool }

// Questions returns the calls that wait for an answer.
func (t *Turn) Questions() []events.Question {
	var open []events.Question
	for _, c := range t.openCalls() {
		if c.Question != nil && c.Answer == nil {
			open = append(open, *c.Question)
		}
	}
	return open
}

// ask deals with a call of ask that is first in line. The reply's other questions are put along with it.
func (r Rules) ask(b *Branch, first *Call, now time.Time) Action {
	if b.Turn.Request != nil {
		return refuse(first, notRun+"a handoff was requested before it was answered")
	}
	asked := events.QuestionAsked{Deadline: r.WaitDeadline(now), Standing: b.Standing()}
	for _, c := range b.Turn.openCalls() {
		if !r.isQuestion(c) || c.Answer != nil {
			continue
		}
		q, err := parseQuestion(c.Arguments)
		if err == nil {
			q.ID, q.Agent, q.Branch = c.ID, b.Agent, b.ID
			asked.Questions = append(asked.Questions, q)
		} else if c == first {
			return Refuse(c.Call, err)
		}
	}
	return Record{asked}
}

func parseQuestion(given string) (events.Question, error) {
	var q events.Question
	if err := json.Unmarshal(arguments.Repair(askSpec.Parameters, json.RawMessage(given)), &q); err != nil {
		return q, fmt.Errorf("invalid arguments: %w", err)
	}
	q.Question = strings.TrimSpace(q.Question)
	q.Options = slices.DeleteFunc(q.Options, func(option string) bool { return strings.TrimSpace(option) == "" })
	if q.Question == "" {
		return q, errors.New("question is required")
	}
	return q, nil
}

// resultOfAnswer gives a question that was answered, or waited in vain, its result.
func resultOfAnswer(c *Call) Record {
	if c.Answer.Expired {
		return refuse(c, "no answer came in time. Go on as you think best and say what you assumed, or end your turn and say what you need")
	}
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Success: true, Output: "The user answered: " + c.Answer.Answer}}
}

// answered folds the answer to a question.
func (b *Branch) answered(seq uint64, d events.QuestionAnswered) {
	c := b.Turn.find(d.CallID)
	if c == nil || c.Question == nil || c.Answer != nil {
		return
	}
	c.Answer = &d
	if !d.Expired {
		remark := events.Remark{ID: fmt.Sprint("answer-", seq), Kind: events.AnswerRemark, Question: c.Question.Question, Text: d.Answer, By: d.By, Seq: seq}
		b.State, b.Progress = withRemark(b.State, b.Progress, remark)
	}
}
