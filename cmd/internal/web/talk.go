package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"

	"example.com/baton"
)

type callerKey struct{}

// withCaller returns the request's context, with the name of a caller that gives none.
// The client's own default would name whoever runs the server.
func withCaller(r *http.Request) context.Context {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return context.WithValue(r.Context(), callerKey{}, "http@"+host)
}

// signed is the part of a body that says who acts.
type signed struct {
	By string `json:"by"`
}

func (s signed) name(ctx context.Context) string {
	caller, _ := ctx.Value(callerKey{}).(string)
	return cmp.Or(strings.TrimSpace(s.By), caller)
}

// words is the part of a body that a person says.
type words struct {
	signed
	Text string `json:"text"`
}

func (w words) check() error {
	if strings.TrimSpace(w.Text) == "" {
		return badRequest("text is missing")
	}
	return nil
}

type denial struct {
	signed
	Call   string `json:"call"`
	Reason string `json:"reason"`
}

func (a api) deny(ctx context.Context, id string, in denial) (baton.Approval, error) {
	return a.Decide(ctx, id, baton.Verdict{Call: in.Call, Reason: in.Reason, By: in.name(ctx)})
}

type approval struct {
	denial                     // its reason is accepted, and not used
	Always    bool             `json:"always"`
	Arguments *json.RawMessage `json:"arguments"`
}

func (a api) approve(ctx context.Context, id string, in approval) (baton.Approval, error) {
	verdict := baton.Verdict{Call: in.Call, Approved: true, Always: in.Always, By: in.name(ctx)}
	if in.Arguments != nil {
		verdict.Arguments = *in.Arguments
		if verdict.Arguments[0] != '{' {
			return baton.Approval{}, badRequest("arguments must be a JSON object")
		}
	}
	return a.Decide(ctx, id, verdict)
}

type questionAnswer struct {
	words
	ID string `json:"id"`
}

func (a api) answer(ctx context.Context, id string, in questionAnswer) (baton.Question, error) {
	if err := in.check(); err != nil {
		return baton.Question{}, err
	}
	return a.Answer(ctx, id, baton.Answer{Text: in.Text, ID: in.ID, By: in.name(ctx)})
}

type message struct {
	words
	ID         string `json:"id"`
	Branch     string `json:"branch"`
	Constraint bool   `json:"constraint"`
	Now        bool   `json:"now"`
}

func (a api) say(ctx context.Context, id string, in message) (baton.Status, error) {
	if err := in.check(); err != nil {
		return baton.Status{}, err
	}
	m := baton.Message{Text: in.Text, ID: in.ID, Branch: in.Branch, Constraint: in.Constraint, Now: in.Now, By: in.name(ctx)}
	if err := a.Say(ctx, id, m); err != nil {
		return baton.Status{}, err
	}
	return a.Status(ctx, id)
}

type followUp struct {
	words
	To   string `json:"to"`
	Onto string `json:"onto"`
}

func (a api) carryOn(ctx context.Context, id string, in followUp) (baton.Status, error) {
	if err := in.check(); err != nil {
		return baton.Status{}, err
	}
	return a.Continue(ctx, id, baton.FollowUp{Text: in.Text, To: in.To, Onto: in.Onto, Guarded: true, By: in.name(ctx)})
}
