package report

import (
	"encoding/json"
	"strings"

	"example.com/baton/internal/timeline"
)

// Turn is one agent's work on one handoff: HandoffKit's ToolExecutionReport.
type Turn struct {
	Branch  string        `json:"branch"`
	Task    string        `json:"task"`
	Agent   string        `json:"agent_name"`
	Calls   []*ToolCall   `json:"tool_calls"`
	Results []*ToolResult `json:"tool_results"`
	Output  string        `json:"final_output"`
	// Success says that the turn ended well. A call that failed on the way does not undo that.
	Success bool `json:"success"`
	// Outcome says how it ended, and is empty while it goes on.
	Outcome string  `json:"outcome"`
	Steps   []*Step `json:"steps"`
	// ModelErrors has the cause of each model call that gave no reply.
	ModelErrors []string `json:"model_errors,omitempty"`
}

// Step is one reply of a model, or one run of a program.
type Step struct {
	Mode    string        `json:"mode"` // tool_calls, plain_text or program
	Step    int           `json:"step"`
	Output  string        `json:"provider_output"`
	Calls   []*ToolCall   `json:"tool_calls"`
	Results []*ToolResult `json:"tool_results"`
}

// ToolCall is a call that a model asked for.
type ToolCall struct {
	Name      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"arguments"`
	CallID    string          `json:"call_id"`
	Metadata  Metadata        `json:"metadata"`

	result *ToolResult
}

// ToolResult answers a call.
type ToolResult struct {
	Name     string   `json:"tool_name"`
	Success  bool     `json:"success"`
	Result   string   `json:"result"`
	Error    *string  `json:"error"`
	CallID   string   `json:"call_id"`
	Metadata Metadata `json:"metadata"`
}

// Metadata is what was unusual about a call or a result.
type Metadata struct {
	RawArguments     string `json:"raw_arguments,omitempty"` // when they are no JSON object
	ApprovalRequired bool   `json:"approval_required,omitempty"`
	Approved         *bool  `json:"approved,omitempty"`
	Unknown          bool   `json:"outcome_unknown,omitempty"`
	Shortened        bool   `json:"shortened,omitempty"` // the result has only its head and tail
}

func turnOf(from *timeline.Turn, runEnded bool) *Turn {
	how := from.Ending
	if how.Outcome == "" && runEnded { // the run has broken, and its end is not yet stored
		how.Outcome = timeline.CutOff
	}
	t := &Turn{
		Branch: from.Branch, Task: from.Handoff.State.Task, Agent: from.Agent, Output: how.Output, Success: how.Succeeded,
		Outcome: string(how.Outcome), Calls: []*ToolCall{}, Results: []*ToolResult{}, Steps: []*Step{},
	}
	if how.Outcome == timeline.HandedOff {
		t.Outcome += " to " + how.To
	}
	ending := from.EndingCall()
	var program *timeline.Call
	for _, s := range from.Steps {
		switch {
		case s.Kind == timeline.ModelFailure:
			t.ModelErrors = append(t.ModelErrors, s.Text)
		case s.Kind == timeline.Reply && len(s.Calls) == 0:
			t.addStep("plain_text", s.Reply.Content, nil, ending)
		case s.Kind == timeline.Reply:
			t.addStep("tool_calls", s.Reply.Content, s.Calls, ending)
		case runsProgram(s) && s.Call != program: // one that is started again is still one step
			program = s.Call
			t.addStep("program", "", []*timeline.Call{program}, ending)
		}
	}
	return t
}

func runsProgram(s *timeline.Step) bool { return s.Kind == timeline.Tool && !s.Call.InReply }

func (t *Turn) addStep(mode, output string, calls []*timeline.Call, ending *timeline.Call) {
	step := &Step{Mode: mode, Step: len(t.Steps) + 1, Output: output, Calls: []*ToolCall{}, Results: []*ToolResult{}}
	for _, c := range calls {
		call := callOf(c)
		call.result = t.resultOf(c, c == ending)
		step.Calls = append(step.Calls, call)
		if call.result != nil {
			step.Results = append(step.Results, call.result)
		}
	}
	t.Steps, t.Calls, t.Results = append(t.Steps, step), append(t.Calls, step.Calls...), append(t.Results, step.Results...)
}

func callOf(c *timeline.Call) *ToolCall {
	call := &ToolCall{Name: c.Name, CallID: c.ID, Arguments: json.RawMessage(strings.TrimSpace(c.Arguments)),
		Metadata: Metadata{ApprovalRequired: c.Gated, Approved: c.Approved}}
	if !json.Valid(call.Arguments) || call.Arguments[0] != '{' {
		call.Arguments, call.Metadata.RawArguments = json.RawMessage("{}"), c.Arguments
	}
	return call
}

// resultOf returns a call's result. Once the turn is over, every call has one:
// the log records none for the call that ended the turn, nor for those that the end cut off.
func (t *Turn) resultOf(c *timeline.Call, endedTurn bool) *ToolResult {
	r := &ToolResult{Name: c.Name, CallID: c.ID}
	var cause string
	switch {
	case c.Result != nil:
		r.Success, r.Result, cause = c.Result.Success, c.Result.Output, c.Result.Error
		r.Metadata = Metadata{Unknown: c.Result.Unknown, Shortened: c.Result.Stored != ""}
	case t.Outcome == "":
		return nil
	case c.Started:
		cause, r.Metadata.Unknown = "cut off: its outcome is unknown", true
	case endedTurn:
		r.Success, r.Result = true, t.Outcome
	default:
		cause = "not carried out: the turn ended"
	}
	if !r.Success {
		r.Error = &cause
	}
	return r
}
