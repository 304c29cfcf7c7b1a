package run

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

// wrapupShare leaves the rest of the window for the handoff that the model writes.
const wrapupShare = 0.7

const wrapupAsk = `Call handoff now, and no other tool. Whoever goes on will see the ledger, but none of the steps above, and should not have to look anything up again.
- summary: where the work stands. It replaces the ledger's summary, so keep what still matters of that.
- constraints and notes: every rule and fact in the results that the work depends on, with exact paths, names and values.
- completed: only what was really changed. next_steps: what is left to do.`

// wrapupRequest asks for a trigger's handoff. It retells the turn as text, so that steps can be
// shortened, and the model is not led to go on calling tools that it no longer has.
func (b *Branch) wrapupRequest() provider.Request {
	t := &b.Turn
	r := b.opening([]events.ToolSpec{wrapupSpec})
	user := &r.Messages[len(r.Messages)-1]
	user.Content += "\n\n# What you have done in this turn"

	var closing string
	for _, advice := range t.instructions {
		closing += "\n\n" + advice.Text
	}
	noted := slices.DeleteFunc(slices.Clone(b.State.Constraints), func(c string) bool { return slices.Contains(t.Arrived.Constraints, c) })
	closing += bullets("\n\nThese constraints hold too:", noted)
	var said []string
	for _, m := range t.Messages {
		if m.Kind == events.MessageRemark {
			said = append(said, abridged(m.Text, b.budget(t.Prompt.Window, 0.1)))
		}
	}
	closing += bullets("\n\nThe user said in this turn, and whoever goes on will be shown it:", said)
	ask := "\n\n# Stop here\nYour context is about to be cleared: " + t.Trigger.Detail + ".\n" + wrapupAsk

	room := b.budget(t.Prompt.Window, wrapupShare) - Estimate(r) - handoff.EstimateTokens(closing+ask)
	record := "\n\n# What the runtime saw" + excerpt(t.observed(), max(40, room/4))
	user.Content += retell(t.Steps, room-handoff.EstimateTokens(record)) + record + closing + ask
	return r
}

func (b *Branch) wrapupFits() bool {
	return b.Turn.Prompt != nil && Estimate(b.wrapupRequest()) <= b.budget(b.Turn.Prompt.Window, 0.9)
}

// How many tokens of each text of a step are told: as little as shows what it was, a gist, and all.
const (
	bare       = 0
	gist       = 40
	unabridged = 1 << 30
)

// retell renders steps within the room. Old results are shortened first, then
// left out, and only then the oldest steps. The text says what it lacks.
func retell(steps []Step, room int) string {
	told := make([]string, len(steps))
	room -= 30 // for the words on dropped steps
	// improve tells step i at that length, if there is room for it.
	improve := func(i, length int) bool {
		text := steps[i].told(i+1, length)
		cost := handoff.EstimateTokens(text) - handoff.EstimateTokens(told[i])
		if cost > room {
			return false
		}
		told[i], room = text, room-cost
		return true
	}
	first := len(steps)
	for first > 0 && improve(first-1, bare) {
		first--
	}
	for i := len(steps) - 1; i >= first; i-- {
		if !improve(i, gist) {
			break
		}
	}
	for i := len(steps) - 1; i >= first; i-- {
		if improve(i, unabridged) {
			continue
		}
		// A long result takes half of what is left, so that older ones keep a share.
		if length := room / 2 / max(1, len(steps[i].Calls)); length > gist {
			improve(i, length)
		}
	}
	text := strings.Join(told, "")
	if first > 0 {
		text = fmt.Sprintf("\n\nSteps 1 to %d are left out for lack of room. What the runtime saw of them is below.", first) + text
	}
	return text
}

// told renders the nth step with up to length tokens of each of its texts.
func (s Step) told(n, length int) string {
	text := fmt.Sprintf("\n\nStep %d", n)
	if s.Reply.Correction != "" {
		return text + ": your reply could not be used."
	}
	if words := strings.TrimSpace(s.Reply.Content); words != "" && length > bare {
		text += "\nYou said: " + abridged(words, length)
	}
	for _, c := range s.Calls {
		switch {
		case length > bare:
			text += fmt.Sprintf("\nYou called %s %s\nResult: %s", c.Name, abridged(c.Arguments, length), abridged(Shown(c.Result), length))
		case c.Result != nil && c.Result.Success:
			text += "\nYou called " + c.describe() + " (result left out)"
		default:
			text += "\nYou called " + c.describe() + " (it failed)"
		}
	}
	return text
}

func abridged(text string, tokens int) string {
	head, tail, cut := handoff.Clip(text, tokens)
	if !cut {
		return head
	}
	return fmt.Sprintf("%s [… %d bytes left out …] %s", head, len(text)-len(head)-len(tail), tail)
}
