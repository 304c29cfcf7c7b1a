package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"example.com/baton"
	"example.com/baton/cmd/internal/cli"
	"example.com/baton/cmd/internal/progress"
	"example.com/baton/cmd/internal/term"
	"example.com/baton/pkg/events"
)

// attendant shows one run until it ends, and brings its gated calls and its questions to the person's notice.
type attendant struct {
	cmd       *cobra.Command
	client    *baton.Client
	run       string
	out       io.Writer
	listens   bool   // to the person, who is at a terminal
	approving bool   // gated calls are somebody else's business
	began     func() // if set, called once the run is followed

	view *progress.View

	mu     sync.Mutex       // events and keys come at any time
	waits  []*progress.Wait // in the order in which they came
	dialog *progress.Dialog // nil if nobody can answer
	asked  *progress.Wait   // what the dialog shows
	resume func()           // the view, which is still meanwhile
	all    bool             // the person has approved every call to come
	late   []string         // what they typed when the run had ended
}

func (a *attendant) attend(ctx context.Context) error {
	a.view = progress.OfRun(a.out)
	defer a.reportLate()
	defer a.view.Close()
	if a.listens {
		defer a.listen(ctx)()
	}
	return a.client.FollowLive(ctx, a.run, func(e baton.Event) bool {
		if a.began != nil {
			a.began()
		}
		a.view.Show(e)
		a.mu.Lock()
		defer a.mu.Unlock()
		switch d := e.Data.(type) {
		case events.ApprovalRequested:
			if !a.approving {
				a.review(ctx, progress.Waits(d.Approvals, nil))
			}
		case events.QuestionAsked:
			a.review(ctx, progress.Waits(nil, d.Questions))
		case events.ApprovalDecided, events.QuestionAnswered, events.ToolFinished, events.BranchFinished, events.RunEnded:
			a.review(ctx, nil)
		}
		return true
	}, a.view.Hear)
}

// review forgets the waits that are over, and brings up those of news that are not.
func (a *attendant) review(ctx context.Context, news []*progress.Wait) {
	if len(a.waits)+len(news) == 0 {
		return
	}
	s, err := a.client.Status(ctx, a.run)
	if err != nil { // ctx has ended
		return
	}
	open := progress.Waits(s.Approvals, s.Questions)
	isOver := func(w *progress.Wait) bool { return !slices.ContainsFunc(open, w.Same) }
	a.waits = slices.DeleteFunc(a.waits, isOver)
	for _, w := range news {
		if isOver(w) || slices.ContainsFunc(a.waits, w.Same) {
			continue
		}
		a.waits = append(a.waits, w)
		if a.dialog == nil {
			a.tell(w)
		}
	}
	if a.all {
		a.waits = slices.DeleteFunc(a.waits, func(w *progress.Wait) bool {
			return w.Call != nil && a.decide(ctx, baton.Verdict{Call: w.Call.ID, Approved: true})
		})
	}
	a.askNext()
}

// askNext puts the oldest wait to the person, if there is one to ask.
func (a *attendant) askNext() {
	var next *progress.Wait
	if len(a.waits) > 0 {
		next = a.waits[0]
	}
	if a.dialog == nil || next == a.asked {
		return
	}
	a.stopAsking()
	if next != nil {
		a.asked, a.resume = next, a.view.Pause()
		a.dialog.Ask(next)
	}
}

func (a *attendant) stopAsking() {
	if a.asked != nil {
		a.asked = nil
		a.dialog.Ask(nil)
		a.resume()
	}
}

// decide reports whether the call is decided now, be it by somebody who was quicker.
func (a *attendant) decide(ctx context.Context, v baton.Verdict) bool {
	_, err := a.client.Decide(ctx, a.run, v)
	if err != nil && ctx.Err() == nil {
		term.Printf(a.out, "Not decided: %v\n", err)
	}
	return err == nil || errors.Is(err, baton.ErrRefused)
}

func (a *attendant) tell(w *progress.Wait) {
	_, _ = io.WriteString(a.out, howToEnd(a.cmd, term.StyleOf(a.out), a.run, w))
}

// howToEnd shows a gated call or a question, with the commands that end the wait.
func howToEnd(cmd *cobra.Command, style term.Style, run string, w *progress.Wait) string {
	text := w.Text(style, false)
	if w.Question != nil {
		return text + term.Clean("  "+cli.Hint(cmd, "answer", run, "--id", w.Question.ID)+" TEXT\n")
	}
	return text + term.Clean("  "+cli.Hint(cmd, "approve", run, w.Call.ID)+"\n  "+cli.Hint(cmd, "deny", run, w.Call.ID)+"\n")
}
