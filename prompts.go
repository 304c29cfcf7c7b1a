package baton

import (
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// Prompt is what a model was sent in one call.
type Prompt struct {
	// Seq is the event that records the call's reply or failure.
	Seq      uint64             `json:"sequence"`
	Branch   string             `json:"branch"`
	Agent    string             `json:"agent"`
	Messages []provider.Message `json:"messages"`
	Tools    []provider.Tool    `json:"tools"`
	// Reworded is set if the request is known to differ from what was sent, as when another release worded it.
	Reworded bool `json:"reworded,omitempty"`
}

// Prompts returns what each model was sent, given all of a run's events, as [Client.Events] has them.
// Of a coding assistant it has only what Baton told it. It leaves out the turns of external agents that recorded no prompt.
func Prompts(history []Event) []Prompt {
	prompts := []Prompt{}
	if len(history) == 0 {
		return prompts
	}
	r := run.New(history[0].Run)
	for _, e := range history {
		switch d := e.Data.(type) {
		case events.AssistantPrompted:
			told := Prompt{Seq: e.Seq, Branch: e.Branch, Agent: e.Agent, Messages: []provider.Message{{Role: provider.User, Content: d.Text}}}
			if p := r.Branch(e.Branch).Turn.Prompt; p != nil {
				told.Tools = run.Opening(*p).Tools
			}
			prompts = append(prompts, told)
		case events.ModelReplied, events.ModelFailed:
			if b := r.Branch(e.Branch); b.Turn.Prompt != nil && b.Turn.Session == nil {
				sent := b.Request()
				replied, _ := e.Data.(events.ModelReplied)
				reworded := b.Turn.Trigger != nil && replied.Estimate > 0 && replied.Estimate != run.Estimate(sent)
				prompts = append(prompts, Prompt{Seq: e.Seq, Branch: b.ID, Agent: b.Agent, Messages: sent.Messages, Tools: sent.Tools, Reworded: reworded})
			}
		}
		r.Apply(e)
	}
	return prompts
}
