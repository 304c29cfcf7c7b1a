package handoff

import "encoding/json"

// Update is what one agent adds to a state. Its JSON form is the arguments of
// the handoff, finish and note tools. A nil list was not given; an empty one
// was, and so clears Pending or NextSteps.
type Update struct {
	To             string       `json:"to,omitempty"`
	Reason         string       `json:"reason,omitempty"`
	Summary        string       `json:"summary,omitempty"`
	Phase          string       `json:"phase,omitempty"`
	Plan           string       `json:"plan,omitempty"`
	Completed      []string     `json:"completed,omitzero"`
	Pending        []string     `json:"pending,omitzero"`
	Decisions      []Decision   `json:"decisions,omitzero"`
	Constraints    []string     `json:"constraints,omitzero"`
	NextSteps      []string     `json:"next_steps,omitzero"`
	ImportantFiles []string     `json:"important_files,omitzero"`
	Errors         []string     `json:"errors,omitzero"`
	Risks          []string     `json:"risks,omitzero"`
	Notes          []Note       `json:"notes,omitzero"`
	Metadata       Object       `json:"metadata,omitzero"`
	Retire         []Retirement `json:"retire,omitzero"`
	Failed         bool         `json:"failed,omitempty"` // the agent gives up
	// Result is for an agent with an output schema, which it must fit. Other agents' results are ignored.
	Result json.RawMessage `json:"result,omitempty"`
}

// UnmarshalJSON replaces u. Wrong types give a [*ValidationError]. Unknown keys
// are ignored, so a program may answer with the state that it was given.
func (u *Update) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var given State
	var read Update
	_, err := decodeFields(data, "an update", true, func(key string) any {
		switch key {
		case "to":
			return &read.To
		case "retire":
			return &read.Retire
		case "failed":
			return &read.Failed
		case "result":
			return &read.Result
		case "task", "from_agent", "to_agent", "date", "evidence", "retired":
			return nil
		}
		return given.field(key)
	})
	*u = Update{
		To: read.To, Retire: read.Retire, Failed: read.Failed, Result: read.Result,
		Reason: given.Reason, Summary: given.Summary, Phase: given.Phase, Plan: given.Plan,
		Completed: given.Completed, Pending: given.Pending, Decisions: given.Decisions, Constraints: given.Constraints,
		NextSteps: given.NextSteps, ImportantFiles: given.ImportantFiles, Errors: given.Errors, Risks: given.Risks,
		Notes: given.Notes, Metadata: given.Metadata,
	}
	return err
}
