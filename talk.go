package baton

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strings"
	"sync"

	"github.com/nats-io/nuid"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// Answer is a person's answer to a question of an agent.
type Answer struct {
	Text string
	ID   string // of the question; default: the first that waits
	By   string // default: USER@HOST
}

// Answer gives a question its answer, and returns the question. It is answered once: after that, [ErrRefused].
func (c *Client) Answer(ctx context.Context, id string, a Answer) (Question, error) {
	return c.control.Answer(bus.RefuseWhenFull(ctx), id, events.QuestionAnswered{CallID: a.ID, Answer: a.Text, By: whoGave(a.By)})
}

// Message is a person's words to a run that has not ended.
type Message struct {
	Text string
	// Branch, if set, is the one parallel branch that gets it. The default is every open branch.
	Branch string
	// Constraint pins the text like a constraint that came with the task.
	Constraint bool
	// Now cuts short a model call that is under way.
	Now bool
	// ID, if set, makes it safe to send the message again when the first try gave no answer.
	ID string
	By string // default: USER@HOST
}

// Say puts a message in the model's next request, and in the ledger for later agents.
// If the run has ended, it gives [ErrRefused]: use [Client.Continue].
func (c *Client) Say(ctx context.Context, id string, m Message) error {
	sent := events.MessageSent{ID: cmp.Or(m.ID, nuid.Next()), Text: m.Text, By: whoGave(m.By), Constraint: m.Constraint, Now: m.Now}
	return c.control.Say(bus.RefuseWhenFull(ctx), id, cmp.Or(m.Branch, events.MainBranch), sent)
}

// FollowUp is a new request to a run that has ended.
type FollowUp struct {
	Text string
	To   string // default: the team's first agent
	By   string // default: USER@HOST
	// Onto is a git branch whose head becomes the run's base. The run goes on in a folder of its own, with
	// its changes merged in, and markers where they conflict. Repository and Guarded are as in a [Landing].
	Onto, Repository string
	Guarded          bool
}

// Continue carries an ended run on under the same id, with its ledger, its files and fresh limits.
// The request becomes its task. A run that is still open gives [ErrRefused]: use [Client.Say].
func (c *Client) Continue(ctx context.Context, id string, f FollowUp) (Status, error) {
	ctx = bus.RefuseWhenFull(ctx)
	base, err := c.newBase(ctx, id, f)
	if err != nil {
		return Status{}, err
	}
	r, err := c.control.Continue(ctx, id, run.FollowUp{Text: f.Text, To: f.To, By: whoGave(f.By)}, base)
	if err != nil {
		return Status{}, err
	}
	return r.Status(), nil
}

// whoGave returns the name to record: the one given, or else who runs this process, and where.
func whoGave(name string) string {
	return cmp.Or(strings.TrimSpace(name), userAtHost())
}

var userAtHost = sync.OnceValue(func() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname()
	return name + "@" + cmp.Or(host, "unknown")
})
