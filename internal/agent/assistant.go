package agent

import (
	"fmt"
	"os"
	"slices"

	"example.com/baton/internal/acp"
	"example.com/baton/internal/assistant"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/kvstate"
)

// confinement is what an assistant's sandbox was made for. It cannot change while the program runs.
type confinement struct {
	folder           os.FileInfo
	readOnly, except []string
}

func (t *turn) confinement() (c confinement, err error) {
	if c.folder, err = os.Stat(t.dir()); err == nil && sandboxed(t.member.Team) {
		c.readOnly, c.except, err = t.paths.Protected(t.stop.bus)
	}
	return c, err
}

// outgrown reports whether the assistant must start again to be held to the paths as they are now.
func (t *turn) outgrown() bool {
	was := t.talk.confinement
	now, err := t.confinement()
	return err != nil || !os.SameFile(was.folder, now.folder) || !samePaths(was.readOnly, now.readOnly) || !samePaths(was.except, now.except)
}

func samePaths(a, b []string) bool {
	within := func(inner, outer []string) bool {
		return !slices.ContainsFunc(inner, func(pattern string) bool {
			return !slices.ContainsFunc(outer, func(o string) bool { return o == pattern || kvstate.Match(o, pattern) })
		})
	}
	return within(a, b) && within(b, a)
}

// launch starts the agent's program, in the turn's session if it can find that again.
func (t *turn) launch() error {
	confined, err := t.confinement()
	if err != nil {
		return err
	}
	ctx, cancel := t.callContext()
	defer cancel()
	old := t.branch.Turn.Resumable(t.dir())
	p, err := startAssistant(ctx, t.member.Rules, t.env(), t.home(), acp.Config{Tools: t.branch.Turn.Prompt.Tools, Resume: old.ID, Cost: old.Cost})
	if err != nil {
		return err
	}
	adapter := assistant.AdapterOf(t.member.Agent.ACP)
	t.talk = &talk{Program: p, adapter: adapter, confinement: confined, ids: map[string]string{}, held: map[string]acp.Call{}}
	return nil
}

// home names the state folder of the turn's assistant. It outlasts a worker, so that the next can resume the session.
func (t *turn) home() string {
	b := t.branch
	return fmt.Sprintf("%s.%s.%d.%x", b.Run, b.ID, t.hold.Began, b.Progress.Created.Unix())
}

// dismiss ends the assistant's program, if one runs.
func (t *turn) dismiss() {
	c := t.talk
	if c == nil {
		return
	}
	t.talk = nil
	c.endBroadcast(false)
	if c.working {
		c.Close()
	} else {
		c.Finish()
	}
}

// parkForApproval appends a request for approval. An assistant that waits for it is kept beforehand,
// since the answer may start the next turn before this one has closed.
func (t *turn) parkForApproval(request events.ApprovalRequested) error {
	b, c := t.branch, t.talk
	key := branchKey{b.Run, b.ID}
	if c != nil && c.waiting != nil && c.waiting.own && !b.Turn.Changing() {
		if ends, err := t.journal.ListenForEnd(b.Team, b.Run); err == nil {
			t.talk = nil
			t.member.kept.keep(key, c, ends)
		}
	}
	stored, err := t.tryAppend(request)
	if !stored && c != nil && t.talk == nil {
		t.talk = t.member.kept.take(key)
	}
	return err
}

// closeAssistant lets go of the assistant as the worker leaves the turn.
func (t *turn) closeAssistant() {
	b := t.branch
	if !t.member.Kind().Converses {
		return
	}
	t.dismiss()
	if b.Ended() || b.Fanout != nil || b.Turn.Began != t.hold.Began || t.run.Main().Ended() {
		removeHome(t.home())
	}
}
