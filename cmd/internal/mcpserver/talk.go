package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"example.com/baton"
	"example.com/baton/pkg/handoff"
)

// talkTools pass a user's words and decisions on to a run.
func talkTools() []tool {
	id, gated := text("The run."), text("The call, as status names it.")
	return []tool{{
		name: "answer", effect: starts, run: decoded(call.answer), required: []string{"id", "text"},
		description: "Give the user's answer to a question that a run waits with.",
		arguments:   properties{"id": id, "text": text("The answer, in the user's words."), "question": text("Its id. Default: the first that waits.")},
	}, {
		name: "say", effect: starts, run: decoded(call.say), required: []string{"id", "text"},
		description: "Pass the user's correction or addition to a run that has not ended. Its agents see it before they go on.",
		arguments: properties{
			"id": id, "text": text("The message, in the user's words."),
			"constraint": {Type: "boolean", Description: "Pin it as a rule that no agent can retire."},
			"now":        {Type: "boolean", Description: "Cut short the model call that is under way."},
			"branch":     text("One parallel branch. Default: all that are open."),
		},
	}, {
		name: "continue", effect: starts, run: decoded(call.carryOn), required: []string{"id", "text"},
		description: "Give an ended run a new request. It keeps its id, its files and all that it knows.",
		arguments:   properties{"id": id, "text": text("The new request."), "to": text("The agent that gets it. Default: the team's first.")},
	}, {
		name: "approve", effect: starts, run: decoded(call.approve), required: []string{"id", "call"},
		description: "Let a call that waits for approval run. Only when the user has seen that call and allows it.",
		arguments: properties{
			"id": id, "call": gated,
			"always":    {Type: "boolean", Description: "Also allow the same command, or else any call of the tool, for the rest of the run. Only if the user says so."},
			"arguments": {Type: "object", Description: "All of the call's arguments, if the user wants them changed."},
		},
	}, {
		name: "deny", effect: starts, run: decoded(call.deny), required: []string{"id", "call"},
		description: "Refuse a call that waits for approval. The run goes on without it.",
		arguments:   properties{"id": id, "call": gated, "reason": text("Why, for the agent.")},
	}}
}

// signature is the name under which the log records an assistant's acts.
func (c call) signature() string { return c.by + " via MCP" }

type answerArgs struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Question string `json:"question"`
}

func (c call) answer(ctx context.Context, in answerArgs) (string, error) {
	q, err := c.client.Answer(ctx, in.ID, baton.Answer{Text: in.Text, ID: in.Question, By: c.signature()})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Answered %q. Follow run %s with status.", clipped(q.Question, handoff.Minimal.Tokens()), in.ID), nil
}

type sayArgs struct {
	ID         string `json:"id"`
	Text       string `json:"text"`
	Constraint bool   `json:"constraint"`
	Now        bool   `json:"now"`
	Branch     string `json:"branch"`
}

func (c call) say(ctx context.Context, in sayArgs) (string, error) {
	m := baton.Message{Text: in.Text, Constraint: in.Constraint, Now: in.Now, Branch: in.Branch, By: c.signature()}
	if err := c.client.Say(ctx, in.ID, m); err != nil {
		return "", err
	}
	// A message ends no wait. An error here would only make the assistant send it twice.
	s, _ := c.client.Status(ctx, in.ID)
	return paragraphs(append([]string{fmt.Sprintf("Run %s has the message. Follow it with status.", in.ID)}, waitsOf(s)...)...), nil
}

type continueArgs struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	To   string `json:"to"`
}

func (c call) carryOn(ctx context.Context, in continueArgs) (string, error) {
	s, err := c.client.Continue(ctx, in.ID, baton.FollowUp{Text: in.Text, To: in.To, By: c.signature()})
	if err != nil {
		return "", err
	}
	return paragraphs(fmt.Sprintf("Run %s goes on with agent %s. Follow it with status.", s.ID, s.Agent), c.unserved(ctx, s.Team)), nil
}

type verdictArgs struct {
	ID        string           `json:"id"`
	Call      string           `json:"call"`
	Reason    string           `json:"reason"`
	Always    bool             `json:"always"`
	Arguments *json.RawMessage `json:"arguments"`
}

func (c call) approve(ctx context.Context, in verdictArgs) (string, error) {
	verdict := baton.Verdict{Call: in.Call, Approved: true, Always: in.Always}
	if in.Arguments != nil {
		verdict.Arguments = *in.Arguments
	}
	return c.decide(ctx, in.ID, verdict, "Approved")
}

func (c call) deny(ctx context.Context, in verdictArgs) (string, error) {
	return c.decide(ctx, in.ID, baton.Verdict{Call: in.Call, Reason: in.Reason}, "Denied")
}

func (c call) decide(ctx context.Context, id string, v baton.Verdict, done string) (string, error) {
	if v.Call == "" { // or a tool call that is repeated would decide one that the user has not seen
		return "", errors.New("give the call, as status names it")
	}
	v.By = c.signature()
	decided, err := c.client.Decide(ctx, id, v)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s %s\nFollow run %s with status.", done, decided.Name, clipped(string(decided.Arguments), handoff.Minimal.Tokens()), id), nil
}
