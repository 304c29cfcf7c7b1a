package agent

import (
	"errors"

	"example.com/baton/internal/acp"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// hear records what an assistant has said or done.
func (t *turn) hear(news acp.News) error {
	c := t.talk
	switch n := news.(type) {
	case acp.Text:
		t.streamText(n)
	case acp.Context:
		c.unrecorded.Context = &events.Context{Used: n.Used, Size: n.Size}
		c.unrecorded.Usage = c.unrecorded.Usage.Plus(c.meter.read(n))
		if t.member.Heeds(*c.unrecorded.Context) {
			return t.flush()
		}
	case acp.Plan:
		if err := t.flush(); err != nil {
			return err
		}
		return t.record(events.ToolFinished{CallID: t.branch.NextCallID(1), Name: run.PlanCall, Success: true, Output: string(n)})
	case acp.Call:
		return t.sawCall(n)
	case acp.Permission:
		return t.askedPermission(n)
	case acp.Request:
		return t.requested(n)
	case acp.Stopped:
		return t.stopped(n)
	}
	return nil
}

func (t *turn) streamText(n acp.Text) {
	c := t.talk
	if c.live == nil {
		c.live = t.journal.Broadcast(t.branch)
	}
	if n.Thought {
		c.live.Add(provider.Delta{Kind: provider.ReasoningDelta, Text: n.Text})
		return
	}
	c.live.Add(provider.Delta{Kind: provider.TextDelta, Text: n.Text})
	c.unrecorded.Content += n.Text
}

func (c *talk) endBroadcast(whole bool) {
	if c.live != nil {
		c.live.Close(whole)
		c.live = nil
	}
}

// reply returns what the assistant has said and used since its last event.
func (c *talk) reply() events.ModelReplied {
	c.endBroadcast(true)
	d := c.unrecorded
	d.Provider, d.Model, c.unrecorded = "acp", c.Title, events.ModelReplied{}
	return d
}

// flush records that, if there is any.
func (t *turn) flush() error {
	d := t.talk.reply()
	if d.Content == "" && d.Usage == (events.Usage{}) && d.Context == nil && d.Changes == nil {
		return nil
	}
	d.Partial = true
	return t.record(d)
}

// await records a call as the assistant's reply, for the runtime to decide on.
func (t *turn) await(call events.Call, answer func(text string, failed bool)) error {
	d := t.talk.reply()
	call.ID = t.branch.NextCallID(1)
	d.Calls = []events.Call{call}
	t.talk.waiting = &waiting{id: call.ID, own: call.Ref != "", answer: answer}
	return t.record(d)
}

var errStopped = errors.New("you are being interrupted")

// requested deals with a call of one of Baton's tools.
func (t *turn) requested(n acp.Request) error {
	t.talk.called, t.talk.meter.due = true, true
	checked := withoutSecretCalls(provider.Reply{Calls: []provider.Call{{Name: n.Name, Arguments: n.Arguments}}}, t.journal.Secrets())
	switch {
	case t.talk.stopping:
		n.Answer(run.NotRun(errStopped).Error(), true)
	case checked.Unusable != "":
		n.Answer(checked.Unusable, true)
	case t.branch.Turn.Trigger != nil && !run.IsOwnTool(n.Name):
		n.Answer("not run: there is no time for that. Save what you know, as you were asked", true)
	default:
		return t.await(events.Call{Name: n.Name, Arguments: n.Arguments}, n.Answer)
	}
	return nil
}

// stopped records the end of a prompt.
func (t *turn) stopped(n acp.Stopped) error {
	c := t.talk
	c.unrecorded.Usage = c.unrecorded.Usage.Plus(c.meter.rest(n.Usage))
	for _, call := range c.held { // none has asked for permission, so each may have run
		if _, err := t.started(call); err != nil {
			return err
		}
	}
	t.noteUnreported()
	clear(c.ids)
	c.working = false
	if !c.stopping && n.Err == nil && !t.branch.Turn.HasNews() {
		return errors.Join(t.record(c.reply()), t.saveUnseen())
	}
	if c.unrecorded.Content != "" {
		c.unrecorded.Content += "\n\n" // apart from what it says next
	}
	if err := errors.Join(t.flush(), t.saveUnseen()); err != nil || c.stopping || n.Err == nil {
		return err
	}
	if _, err := t.quiet(); err != nil {
		return err
	}
	return t.askFailed(n.Err)
}

// meter counts what one prompt uses. Programs tell that only at its end, so until
// then each model call counts as much as the context holds, and spend limits need not wait.
type meter struct {
	due     bool // a model call may have been made since the last reading
	counted int
}

func (m *meter) read(n acp.Context) events.Usage {
	u := events.Usage{Cost: n.Cost}
	if m.due && n.Used > 0 {
		u.PromptTokens, m.counted, m.due = n.Used, m.counted+n.Used, false
	}
	return u
}

// rest returns what the whole prompt has used beyond the readings.
func (m *meter) rest(whole events.Usage) events.Usage {
	left := max(0, whole.Tokens()-m.counted)
	whole.CompletionTokens = min(whole.CompletionTokens, left)
	whole.PromptTokens = left - whole.CompletionTokens
	return whole
}
