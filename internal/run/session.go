package run

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
)

// Session is an assistant's conversation in a turn.
type Session struct {
	ID, Folder string
	// Prompted is the sequence of the latest prompt. Told and Heard count the turn's steps and messages before it.
	Prompted    uint64
	Told, Heard int
	// Wrapping is set if that prompt asked for a trigger's handoff.
	Wrapping bool
	// Words is what the assistant has said since its latest step.
	Words   string
	Context events.Context
	Cost    float64
}

func (t *Turn) prompted(seq uint64, d events.AssistantPrompted) {
	s := Session{ID: d.Session, Folder: d.Folder, Prompted: seq, Told: len(t.Steps), Heard: min(max(d.Heard, 0), len(t.Messages)), Wrapping: t.Trigger != nil}
	if old := t.Session; old != nil {
		s.Words = old.Words
		if old.ID == s.ID {
			s.Cost = old.Cost
		}
	}
	t.Session = &s
}

// reported folds what an assistant has said in passing, and how full its context is.
func (s *Session) reported(d events.ModelReplied) {
	s.Words += d.Content
	s.Cost += d.Usage.Cost
	if d.Context != nil {
		s.Context = *d.Context
	}
}

// addOwn adds an assistant's step, with the words that led to it. One that the runtime has yet to deal with stays last.
func (t *Turn) addOwn(step Step) {
	at := len(t.Steps)
	if t.nextCall() != nil || t.stopped() {
		at--
	}
	for _, c := range step.Calls {
		c.Own = c.Ref != "" || step.byProgram()
	}
	step.Heard, step.Reply.Content, t.Session.Words = t.Session.Heard, t.Session.Words, ""
	t.Steps = slices.Insert(t.Steps, at, step)
}

// sinceTold returns the steps that an assistant has taken since its latest prompt.
func (t *Turn) sinceTold() []Step {
	if t.Session == nil {
		return nil
	}
	return t.Steps[t.Session.Told:]
}

// stopped reports whether an assistant has ended its latest prompt by itself.
func (t *Turn) stopped() bool { return len(t.sinceTold()) > 0 && t.lastStep().isStop() }

// Running returns an assistant's own calls that are under way.
func (t *Turn) Running() (calls []*Call) {
	for _, step := range t.Steps {
		for _, c := range step.Calls {
			if c.running() {
				calls = append(calls, c)
			}
		}
	}
	return calls
}

func (c *Call) running() bool { return c.Own && c.Started && c.Result == nil }

// Changing reports whether an assistant has a call under way that may write.
func (t *Turn) Changing() bool {
	return slices.ContainsFunc(t.Running(), func(c *Call) bool { return !OnlyLooks(c.Name) })
}

// HasNews reports whether there is something that an assistant at work can learn only from a prompt.
func (t *Turn) HasNews() bool {
	unasked := t.Trigger != nil && (t.Session == nil || !t.Session.Wrapping)
	return unasked || len(t.unheard()) > 0 || slices.ContainsFunc(t.sinceTold(), func(s Step) bool {
		return len(s.Advice) > 0 || !s.callsBaton() && s.surprise() != ""
	})
}

// MustInterrupt reports whether the time has come to stop an assistant, and tell it the news. Most wait for its calls.
func (t *Turn) MustInterrupt() bool {
	urgent := t.Trigger != nil || slices.ContainsFunc(t.unheard(), func(m events.Remark) bool { return m.Now })
	return t.HasNews() && (urgent || len(t.Running()) == 0)
}

// Resumable returns the session that is worth going on with in a folder, or none. Without a step, the program
// may not even have saved its prompt. A session of another folder is full of that one's paths, and may go on working there.
func (t *Turn) Resumable(folder string) Session {
	if t.Session == nil || len(t.Steps) == 0 || t.Session.Folder != folder {
		return Session{}
	}
	return *t.Session
}

// Tell returns the next prompt of an assistant with that session. It gets Baton's tools from the MCP server named server.
func (r Rules) Tell(b *Branch, session, server string) events.AssistantPrompted {
	t := &b.Turn
	var parts []string
	steps, said := t.sinceTold(), t.unheard()
	fresh := t.Session == nil || t.Session.ID != session
	if fresh {
		parts, steps, said = []string{t.Prompt.System + aboutTools(t.Prompt.Tools, server), t.Prompt.User}, nil, t.Messages
		if len(t.Steps) > 0 {
			parts = append(parts, "# What you have done in this turn, before you were restarted"+retell(t.Steps, AssistantWindow/4), t.observed())
		}
	}
	for i, step := range steps {
		// The result of its last call may not have reached it.
		if step.surprise() != "" || step.callsBaton() && i == len(steps)-1 {
			parts = append(parts, fmt.Sprintf("Your call %s gave:\n%s", step.Calls[0].describe(), Shown(step.Calls[0].Result)))
		}
		for _, advice := range step.Advice {
			parts = append(parts, advice.Text)
		}
	}
	for _, message := range said {
		parts = append(parts, "The user says:\n"+wordsOf(message))
	}
	switch {
	case t.Trigger != nil:
		parts = append(parts, "# Stop here\nYour context is about to be cleared: "+t.Trigger.Detail+".\n"+r.wrapupAsk())
	case t.stopped():
		parts = append(parts, fmt.Sprintf("Your turn is still open: plain text does not end it. Do what is left of your part, if anything, and then call %s of the MCP server %s.",
			strings.Join(toolNames(t.Prompt.Tools, endsTurn), " or "), server))
	case !fresh || len(t.Steps) > 0:
		parts = append(parts, "You were interrupted. Go on from where you were, and do not repeat what is done.")
	}
	return events.AssistantPrompted{Session: session, Text: strings.Join(parts, "\n\n"), Heard: len(t.Messages)}
}

// wrapupAsk names a tool that the assistant has, since its tools cannot change in mid-session.
func (r Rules) wrapupAsk() string {
	if len(r.Agent.Handoffs) == 0 {
		return strings.Replace(wrapupAsk, HandoffTool, NoteTool, 1)
	}
	return wrapupAsk
}

func aboutTools(tools []events.ToolSpec, server string) string {
	return fmt.Sprintf("\nDo the work with your own tools. The team's tools are those of the MCP server %s: %s. If they are not loaded, search for them."+
		"\nYou work unattended, and your turn ends only by a call of one of them.", server, strings.Join(toolNames(tools, func(string) bool { return true }), ", "))
}

func toolNames(tools []events.ToolSpec, keep func(string) bool) (names []string) {
	for _, tool := range tools {
		if keep(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Heeds reports whether what an assistant reports in passing can change the next step.
func (r Rules) Heeds(c events.Context) bool { return r.LimitsSpend() || r.tooFull(c) }

func (r Rules) tooFull(c events.Context) bool {
	return c.Size > 0 && float64(c.Used) > share(r.Team.Triggers.Context)*float64(c.Size)
}
