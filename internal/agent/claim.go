package agent

import (
	"context"
	"errors"
	"time"

	"example.com/baton/internal/journal"
	"example.com/baton/pkg/events"
)

// claim takes the turn, with its paths and its files. If another append comes first, there is no claim yet.
func (t *turn) claim() error {
	b := t.branch
	if err := t.queueForPaths(); err != nil {
		return err
	}
	if b.Progress.Files != nil && t.member.Kind().UsesFiles {
		if err := t.fetchFiles(); err != nil || t.folder == nil {
			return err
		}
	}
	var started events.TurnStarted
	if b.Progress.Files == nil {
		started.Workspace = t.workspace
	}
	if kind := t.member.Kind(); (kind.UsesModel || kind.Converses) && b.Turn.Prompt == nil {
		prompt, err := t.prompt()
		if err != nil {
			return err
		}
		started.Prompt = &prompt
	}
	// Listening starts before the claim, so that a later cancel cannot fall between the two.
	ends, err := t.journal.ListenForEnd(b.Team, b.Run)
	if err != nil {
		return err
	}
	holder, asked := t.life.newHolder()
	started.Holder = holder
	if stored, err := t.tryAppend(started); !stored {
		t.life.drop(started.Holder.Claim)
		ends.Close()
		return err
	}
	t.hold.Claim = started.Holder.Claim
	t.paths = t.newPaths()
	watch := watch{turn: t, ends: ends, asked: asked, run: b.Run, branch: b.ID, session: t.bus.Session()}
	t.watching.Go(watch.keep)
	return t.takePaths()
}

// watch runs beside a claimed turn. It cuts its calls off when the turn is lost, and a model call when a message cannot wait.
type watch struct {
	turn        *turn
	ends        *journal.Notices
	asked       <-chan struct{}
	run, branch string
	session     context.Context
}

var errReplaced = errors.New("the turn has passed to another worker")

func (w watch) keep() {
	t := w.turn
	defer w.ends.Close()
	tick := time.NewTicker(t.life.lease / 3)
	defer tick.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-w.ends.C:
		case <-w.asked:
		case <-tick.C:
		case <-w.session.Done():
			w.session = t.bus.Session()
		}
		if cause := w.look(); cause != nil {
			t.interrupt(cause)
		}
	}
}

// look reads the events that the turn's fold does not have yet, and returns why its calls must stop, if they must.
func (w watch) look() error {
	t := w.turn
	fresh, _ := t.journal.Since(t.ctx, w.run, w.branch, t.known.Load()) // fails only when the turn is over
	if w.branch != events.MainBranch {
		if last, _ := t.journal.Last(t.ctx, w.run, events.MainBranch); last != nil {
			fresh = append(fresh, *last)
		}
	}
	for _, e := range fresh {
		switch d := e.Data.(type) {
		case events.RunEnded, events.RunPruned:
			return errUnwanted
		case events.MessageSent:
			if d.Now && e.Branch == w.branch {
				t.urgent.notice(e.Seq)
			}
		case events.Handoff:
			if d.FollowUp != nil {
				return errUnwanted
			}
			if e.Branch == w.branch { // a person has moved the turn
				return errReplaced
			}
		case events.RunRetried:
			if e.Branch == w.branch {
				return errReplaced
			}
		case events.TurnStarted:
			if d.Holder.Claim != t.hold.Claim {
				return errReplaced
			}
		}
	}
	return nil
}
