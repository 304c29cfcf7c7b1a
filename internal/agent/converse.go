package agent

import (
	"fmt"
	"time"

	"example.com/baton/internal/acp"
	"example.com/baton/internal/assistant"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/tools"
)

const (
	// lookEvery is how often the log and the clock are looked at while an assistant is silent.
	lookEvery = 500 * time.Millisecond
	// cancelPatience is how long an assistant may take to stop when it is told to.
	cancelPatience = 15 * time.Second
)

// talk is an assistant's running program, and what the log does not have of it.
type talk struct {
	*acp.Program
	adapter     assistant.Adapter
	confinement confinement

	// prompted is the sequence of its latest prompt. It is working until that ends, and stopping once told to end it.
	prompted          uint64
	working, stopping bool
	waiting           *waiting
	// ids has the log's id for each of its own calls under way. held has those that the log lacks, since they may yet ask for approval.
	ids  map[string]string
	held map[string]acp.Call
	// called is set when a call has ended since its confinement was checked.
	called bool

	unrecorded events.ModelReplied
	live       *journal.Broadcast
	meter      meter
}

// waiting is a call whose answer the program waits for: for one of its own a permission, and else the result.
type waiting struct {
	id     string
	own    bool
	answer func(text string, failed bool)
}

// converse is askModel for an assistant: it lets the program work until something has happened.
func (t *turn) converse() error {
	b := t.branch
	if c := t.regain(); c != nil && c.working {
		stale := c.called && len(b.Turn.Running()) == 0 && t.outgrown()
		if !stale && !b.Turn.MustInterrupt() {
			c.called = false
			c.answer(b)
			return t.listen()
		}
	}
	if changed, err := t.quiet(); changed || err != nil {
		return err
	}
	if t.talk != nil && (t.talk.Gone() || t.outgrown()) {
		t.dismiss()
	}
	if t.talk == nil {
		return t.start() // and then decide again, since that takes a while
	}
	c := t.talk
	t.watchAssistant()
	prompt := t.member.Tell(b, c.Session, c.adapter.Server())
	prompt.Program, prompt.Folder = c.Title, t.dir()
	if t.folder != nil && t.folder.notice != "" { // the results of its own calls do not pass through Baton
		prompt.Text = t.folder.takeNotice() + "\n\n" + prompt.Text
	}
	if stored, err := t.tryAppend(prompt); !stored {
		return err
	}
	c.prompted, c.working, c.stopping, c.meter = b.Last, true, false, meter{due: true}
	c.Prompt(prompt.Text)
	return nil
}

func (t *turn) start() error {
	err := t.launch()
	switch {
	case err == nil:
		return nil
	case t.ctx.Err() != nil:
		return t.sync()
	}
	cause := fmt.Sprintf("%s could not start: %s", t.branch.Agent, events.Shorten(t.journal.Redact(err.Error()), 2000))
	switch {
	case t.branch.Turn.Trigger != nil:
		return t.record(events.ModelFailed{Error: cause})
	case t.member.Agent.OnError != "":
		return t.record(events.Trigger{Kind: events.ErrorsTrigger, Detail: cause})
	}
	return t.end(run.End{State: t.branch.State, Error: cause})
}

// regain returns the turn's running assistant, if it has one: it may be one that was kept while the turn was parked.
func (t *turn) regain() *talk {
	if t.talk != nil || !t.claimed() {
		return t.talk
	}
	b := t.branch
	t.talk = t.member.kept.take(branchKey{b.Run, b.ID})
	if c := t.talk; c != nil && (b.Turn.Session == nil || b.Turn.Session.Prompted != c.prompted || c.Gone() || t.outgrown()) {
		t.dismiss()
	}
	if t.talk != nil {
		t.watchAssistant()
	}
	return t.talk
}

// answer tells the program what became of the call that it waits for.
func (c *talk) answer(b *run.Branch) {
	w := c.waiting
	if w == nil {
		return
	}
	c.waiting = nil
	if call := b.Turn.Call(w.id); call != nil && call.Result != nil {
		w.answer(run.Shown(call.Result), !call.Result.Success)
	} else {
		w.answer("Received. Stop now, and do nothing more.", w.own)
	}
}

// listen takes the program's news until one is an event, or it is time to look around.
func (t *turn) listen() error {
	c, before := t.talk, t.branch.Last
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for t.branch.Last == before && c.working {
		select {
		case <-c.Ready():
			if err := t.hear(c.Next()); err != nil {
				return err
			}
		case <-t.ctx.Done():
			return t.sync()
		case <-look.C:
			if t.stop.steps.Err() == nil || len(t.branch.Turn.Running()) == 0 { // a worker that stops lets calls finish
				return t.sync()
			}
		}
	}
	return nil
}

// quiet stops the assistant's work, and records what is left of it. If that changes the log, the next step must be decided again.
func (t *turn) quiet() (changed bool, err error) {
	before := t.branch.Last
	if c := t.regain(); c != nil && c.working {
		if err := t.interruptAssistant(); err != nil {
			return true, err
		}
	}
	for _, call := range t.branch.Turn.Running() {
		f := run.CutOff(call)
		f.Changes = t.assistantChanges()
		if t.folder != nil {
			if f.Tree, err = t.saveFiles(&f); err != nil {
				return true, err
			}
		}
		if err := t.record(f); err != nil {
			return true, err
		}
	}
	return t.branch.Last != before, nil
}

func (t *turn) interruptAssistant() error {
	c := t.talk
	c.stopping = true
	// One that would not tell its usage otherwise may say its last words, but start nothing.
	lastWords := c.adapter.ReportsLate() && c.waiting != nil && !c.waiting.own
	if lastWords {
		c.answer(t.branch)
	} else {
		c.Cancel()
	}
	defer c.answer(t.branch)
	// An answer that overtook the cancel would cost another model call. But a program may need one to stop.
	answerDue, patience := time.After(lookEvery), time.After(cancelPatience)
	for c.working {
		select {
		case <-c.Ready():
			news := c.Next()
			if _, calls := news.(acp.Call); calls && lastWords {
				c.Cancel()
			}
			if err := t.hear(news); err != nil {
				return err
			}
			continue
		case <-answerDue:
			c.answer(t.branch)
			continue
		case <-patience:
		case <-t.ctx.Done():
		}
		c.Close()
		err := t.stopped(acp.Stopped{})
		t.talk = nil
		return err
	}
	return nil
}

// saveUnseen stores the changes to travelling files that no call has reported.
func (t *turn) saveUnseen() error {
	if t.folder == nil {
		return nil
	}
	f, err := t.finished(events.Call{ID: t.branch.NextCallID(1), Name: "save_files"}, tools.Result{Success: true}, 0)
	if err != nil || f.Success && f.Tree == nil {
		return err
	}
	return t.record(f)
}

// mustQuiet reports whether an action lets go of the turn, so that its assistant must not work on.
// One that waits for a permission is quiet as it is.
func (t *turn) mustQuiet(action run.Action) bool {
	switch a := action.(type) {
	case run.End, run.FanOut:
		return true
	case run.AskApproval:
		return !t.isOwn(a.Calls[0]) && t.waiver(a.Calls[0]) == ""
	case run.Record:
		_, asks := a.Data.(events.QuestionAsked)
		_, pauses := a.Data.(events.TurnPaused)
		return asks || pauses
	}
	return false
}
