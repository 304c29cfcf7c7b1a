package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/internal/arguments"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// parseUpdate reads the arguments of handoff, finish or note. With an error, it still returns the fields that were sound.
func parseUpdate(given string) (handoff.Update, error) {
	var u handoff.Update
	if err := json.Unmarshal(arguments.Repair(updateSchema, json.RawMessage(cmp.Or(strings.TrimSpace(given), "{}"))), &u); err != nil {
		return u, fmt.Errorf("invalid arguments: %w", err)
	}
	return u, nil
}

func (r Rules) note(b *Branch, c *Call) Action {
	update, err := parseUpdate(c.Arguments)
	if err == nil {
		_, err = b.State.Merge(update, b.Agent, b.Progress.Fixed)
	}
	if err != nil {
		return Refuse(c.Call, fmt.Errorf("%w. Nothing of this call was recorded", err))
	}
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Success: true, Output: "Recorded." + newRules(update), Update: &update}}
}

// newRules repeats an update's constraints, which its arguments hold only as escaped JSON.
func newRules(u handoff.Update) string {
	return bullets(" These constraints hold from now on:", u.Constraints)
}

// mergeable returns u without its retirements if they are at fault, so that they do not cost the facts beside them.
func (b *Branch) mergeable(u handoff.Update) handoff.Update {
	if _, err := b.State.Merge(u, b.Agent, b.Progress.Fixed); err != nil {
		u.Retire = nil
	}
	return u
}

// sendBack refuses a call that would end the turn, and keeps its facts: a model that tries again often gives only what was lacking.
func (r Rules) sendBack(b *Branch, c *Call, cause error) Action {
	u, err := parseUpdate(c.Arguments)
	if err != nil || c.Name == FanOutTool {
		return Refuse(c.Call, fmt.Errorf("%w. Nothing of this call was recorded", cause))
	}
	u.To, u.Failed, u.Phase, u.Reason, u.Result = "", false, "", "", nil // these belong to the ending
	u = b.mergeable(u)
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Error: cause.Error(), Output: "Its other facts are recorded." + newRules(u), Update: &u}}
}

// surplusEnding answers a reply's second or later call that would end the turn. The first decides, and the others add their facts.
func (r Rules) surplusEnding(b *Branch, c *Call) Action {
	if c.Name == FanOutTool {
		return refuse(c, "not carried out: a turn ends once, so give all branches in one fan_out call")
	}
	u, err := parseUpdate(c.Arguments)
	if err != nil {
		return Refuse(c.Call, fmt.Errorf("%w. Nothing of this call was recorded", err))
	}
	u = b.mergeable(onlyAdding(u, fmt.Sprintf("From a second call of %s by %s", strings.TrimSpace(c.Name+" "+u.To), b.Agent)))
	return Record{events.ToolFinished{CallID: c.ID, Name: c.Name, Update: &u,
		Error: "not carried out: a turn ends only once", Output: "Its facts are recorded." + newRules(u)}}
}

// onlyAdding moves what an update would replace into a note with that title.
func onlyAdding(u handoff.Update, title string) handoff.Update {
	text := u.Summary + bullets("\nNext steps:", u.NextSteps) + bullets("\nPending:", u.Pending)
	for _, f := range [][2]string{{"Reason", u.Reason}, {"Phase", u.Phase}, {"Plan", u.Plan}} {
		if f[1] != "" {
			text += "\n" + f[0] + ": " + f[1]
		}
	}
	text = strings.TrimSpace(text)
	if text != "" {
		u.Notes = append(slices.Clip(u.Notes), handoff.Note{Title: title, Text: text})
	}
	u.To, u.Failed, u.Summary, u.Reason, u.Phase, u.Plan, u.NextSteps, u.Pending = "", false, "", "", "", "", nil, nil
	return u
}

var errUndecided = errors.New("this reply ends your turn in more than one way. Choose one, and make that one call")

// mustChoose reports whether the latest reply's endings disagree, and the model is to be asked which it means.
// It is asked once in a turn: some models cannot help it, and their first call then decides.
func (r Rules) mustChoose(b *Branch) bool {
	t := &b.Turn
	return t.Trigger == nil && t.Request == nil && slices.IndexFunc(t.Steps, r.undecided) == len(t.Steps)-1
}

func (r Rules) undecided(s Step) bool {
	var ways []string
	for _, c := range s.Calls {
		if endsTurn(c.Name) {
			ways = append(ways, r.wayOut(c))
		}
	}
	return len(slices.Compact(ways)) > 1
}

// wayOut is the same for two calls if either could stand for the other, once their facts are recorded.
func (r Rules) wayOut(c *Call) string {
	u, err := parseUpdate(c.Arguments)
	switch {
	case err != nil || c.Name == FanOutTool:
		return c.Name + c.Arguments
	case c.Name == HandoffTool && len(r.Agent.Handoffs) > 0:
		return c.Name + strings.ToLower(cmp.Or(strings.TrimSpace(u.To), r.Agent.Handoffs[0]))
	}
	return fmt.Sprint(c.Name, u.Failed)
}
