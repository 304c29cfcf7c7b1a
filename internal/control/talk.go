package control

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

const (
	// longestRemark is in bytes. Every later handoff carries a message or an answer.
	longestRemark = 64 << 10
	longestName   = 200
)

// Answer gives a question its answer: with no id, the one that was asked first.
func (c *Control) Answer(ctx context.Context, id string, d events.QuestionAnswered) (question events.Question, err error) {
	d.Answer = strings.TrimSpace(d.Answer)
	if err := cmp.Or(c.checkText("the answer", d.Answer, longestRemark), checkName(d.By)); err != nil {
		return question, err
	}
	_, err = c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		if err := mustListen(r); err != nil {
			return nil, nil, err
		}
		for _, b := range r.Open() {
			for _, question = range b.Turn.Questions() {
				if d.CallID == "" || d.CallID == question.ID {
					d.CallID = question.ID // after a lost race, do not go on to another question
					return b, d, nil
				}
			}
		}
		if d.CallID != "" {
			return nil, nil, refused("question %.80s of run %s does not wait for an answer: it is unknown, or was answered already", d.CallID, id)
		}
		return nil, nil, refused("run %s has no open question%s", id, cmp.Or(otherWait(r), ": use say to tell it something"))
	})
	return question, err
}

// Say gives a message to a branch, and to all open branches below it. One whose id the branch knows is not sent again.
func (c *Control) Say(ctx context.Context, id, branch string, m events.MessageSent) error {
	m.Text = strings.TrimSpace(m.Text)
	if err := cmp.Or(c.checkText("the message", m.Text, longestRemark), checkName(m.By), checkName(m.ID)); err != nil {
		return err
	}
	r, err := c.Journal.Amend(ctx, id, func(r *run.Run) (*run.Branch, events.Data, error) {
		if err := mustListen(r); err != nil {
			return nil, nil, err
		}
		b := r.Branch(branch)
		switch {
		case !b.Exists() || b.Ended() || !r.Wanted(b):
			return nil, nil, refused("run %s has no open branch %.80q", id, branch)
		case b.Got(m.ID) && b.TextOf(m.ID) != m.Text:
			return nil, nil, refused("run %s has had a different message with the id %.80q", id, m.ID)
		case b.Got(m.ID):
			return nil, nil, nil
		}
		return b, m, nil
	})
	if errors.Is(err, ErrRefused) && c.wasSent(ctx, id, m) {
		return nil
	}
	if err != nil {
		return err
	}
	// The message is safe now: a coordinator passes it on as well. This only makes sure that it has arrived on return.
	if r.Branch(branch).Fanout != nil {
		_ = c.amendAll(ctx, id, (*run.Run).NextRelay)
	}
	if m.Now {
		c.alertHolders(ctx, r)
	}
	return nil
}

// wasSent reports whether a run, which may have ended since, has had a message.
func (c *Control) wasSent(ctx context.Context, id string, m events.MessageSent) bool {
	r, err := c.loadPastEnd(ctx, id)
	return err == nil && r.Main().TextOf(m.ID) == m.Text
}

// alertHolders makes the workers of a run read the log at once, which they do whenever they are asked about a claim.
func (c *Control) alertHolders(ctx context.Context, r *run.Run) {
	if c.Journal.Refresh(ctx, r) != nil {
		return // they read it every few seconds anyway
	}
	for _, b := range r.Open() {
		c.held(ctx, b.Turn.Holder)
	}
}

// Continue carries an ended run on with a new request, and on a new base if there is one.
func (c *Control) Continue(ctx context.Context, id string, f run.FollowUp, base *run.NewBase) (*run.Run, error) {
	if err := cmp.Or(c.checkText("the request", f.Text, handoff.MaxSize), checkName(f.By)); err != nil {
		return nil, err
	}
	for {
		if r, err := c.continueOnce(ctx, id, f, base); !errors.Is(err, journal.ErrConflict) {
			return r, err
		}
	}
}

func (c *Control) continueOnce(ctx context.Context, id string, f run.FollowUp, base *run.NewBase) (*run.Run, error) {
	r, err := c.loadPastEnd(ctx, id)
	if err != nil {
		return nil, err
	}
	roster, err := c.Roster(ctx, r.Main().Team)
	if err != nil {
		return nil, err
	}
	var shared run.Shared
	if err := c.Journal.SyncShared(ctx, id, &shared); err != nil {
		return nil, err
	}
	next, err := r.Continue(f, roster, shared.Branches(), time.Now())
	if err == nil && base != nil {
		next, err = r.Rebased(next, *base)
	}
	if err != nil {
		return nil, refused("%v", err)
	}
	_, err = c.Journal.Extend(ctx, r.Main(), next)
	return r, err
}

// loadPastEnd is [journal.Journal.Load] for a reader that needs the last turn of a run that has ended.
func (c *Control) loadPastEnd(ctx context.Context, id string) (*run.Run, error) {
	if _, err := c.Journal.Load(ctx, id); err != nil {
		return nil, err
	}
	r := run.New(id)
	return r, r.ReadLive(nil, c.Journal.Reader(ctx))
}

func mustListen(r *run.Run) error {
	if end := r.Main().End; end != nil {
		return refused("run %s has already ended (%s), so nobody would see this: use continue to carry it on", r.ID, end.Status)
	}
	return nil
}

func (c *Control) checkText(what, text string, longest int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return refused("%s is empty", what)
	case len(text) > longest:
		return refused("%s has %d KiB, and may have %d at most", what, (len(text)+1023)>>10, longest>>10)
	}
	return c.checkNoSecret(what, text)
}

func (c *Control) checkNoSecret(what, text string) error {
	if source, found := c.Journal.Secrets().Source(text); found {
		return refused("%s holds a secret (%s), which may not be stored or sent to a model: name its variable instead", what, source)
	}
	return nil
}

func checkName(name string) error {
	if len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return refused("%.40q is no name: give one line of at most %d bytes", name, longestName)
	}
	return nil
}
