package events

import (
	"encoding/json"
	"errors"
	"time"

	"example.com/baton/pkg/handoff"
)

// TurnStarted is a worker's claim on a turn. It comes before any model call or tool call.
type TurnStarted struct {
	Holder Holder `json:"holder"`
	// Prompt is set on the first claim of a model's turn, and holds for all of it.
	Prompt *Prompt `json:"prompt,omitzero"`
	// Workspace is the shared folder that the worker uses.
	Workspace string `json:"workspace,omitempty"`
}

// Holder says who has a turn, and how to ask whether they still do.
type Holder struct {
	Worker string `json:"worker"`
	// Inbox answers a request that carries Claim with "held" or "gone".
	Inbox   string `json:"inbox"`
	Claim   string `json:"claim"`
	LeaseMS int64  `json:"lease_ms"`
}

// Prompt is the start of every model request of a turn.
type Prompt struct {
	System string     `json:"system"`
	User   string     `json:"user"`
	Tools  []ToolSpec `json:"tools,omitempty"`
	// Window is the model's context window in tokens.
	Window int `json:"window"`
	// Threshold is the share of the window at which the team forces a handoff.
	Threshold float64 `json:"threshold,omitzero"`
	// Facts counts what the state records, and Shown how many of those the prompt holds.
	Facts int `json:"facts"`
	Shown int `json:"shown"`
	// Drift says how the workspace differed from the handoff's evidence.
	Drift string `json:"drift,omitempty"`
	// Instructions lists the repository's files of rules that the prompt holds.
	Instructions []string `json:"instructions,omitempty"`
}

// TurnAdvised adds words of the runtime to a turn. The model reads them after its latest result.
type TurnAdvised struct {
	Kind AdviceKind `json:"kind"`
	Text string     `json:"text"`
	// Files lists the files of rules that Text holds.
	Files []string `json:"files,omitempty"`
}

// AdviceKind is a reason for which the runtime speaks to a model in mid-turn.
type AdviceKind string

// The kinds of advice.
const (
	LoopAdvice         AdviceKind = "loop"         // its calls repeat with the same results
	InstructionsAdvice AdviceKind = "instructions" // it has come to a folder with rules of its own
)

// ToolSpec is a tool as a model is told of it.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// TurnBlocked says that a turn waits for something that others use, such as paths or a provider's rate.
type TurnBlocked struct {
	Reason string `json:"reason"`
}

// TurnReleased gives a turn back unfinished, so that any worker may go on at once.
type TurnReleased struct {
	Reason string `json:"reason,omitempty"`
}

// TurnRequeued delivers open work again. It changes nothing else.
type TurnRequeued struct{}

// ModelReplied is one answer of a model.
type ModelReplied struct {
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty"`
	Content  string `json:"content,omitempty"`
	Calls    []Call `json:"calls,omitempty"`
	// Opaque is private to the provider, which gets it back within the turn.
	Opaque json.RawMessage `json:"opaque,omitzero"`
	Usage  Usage           `json:"usage"`
	// Estimate is the size that the runtime expected the request to have, in tokens.
	Estimate int `json:"estimate,omitzero"`
	// Correction is what the model is told when the reply cannot be used.
	Correction string `json:"correction,omitempty"`
	// Heard counts the turn's messages that the request held. One may come while the model writes.
	Heard int `json:"heard,omitzero"`
	// Partial is set on what an assistant says and uses while it works on. Context, if set, is how full it is.
	Partial bool     `json:"partial,omitzero"`
	Context *Context `json:"context,omitzero"`
	// Changes is what an assistant has changed in a shared workspace since its latest call.
	Changes *Changes `json:"changes,omitzero"`
}

// Call is a tool call that a model asked for.
type Call struct {
	// ID is unique in the run, and the same on every attempt.
	ID string `json:"call_id"`
	// Ref is the id by which the model knows the call.
	Ref  string `json:"ref,omitempty"`
	Name string `json:"tool_name"`
	// Arguments is the JSON text as the model wrote it, which may be broken.
	Arguments string `json:"arguments"`
}

// ModelFailed is a model call that gave no reply, and is not waited out as an outage.
type ModelFailed struct {
	Error string `json:"error"`
	// Overflow is set when the request did not fit the model's window.
	Overflow bool `json:"overflow,omitzero"`
	// Window is the true size of that window, if the server told it.
	Window int `json:"window,omitzero"`
	// Limit is set when quota or a usage limit is spent, and Until if the limit says when it lifts.
	Limit bool      `json:"limit,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// ToolStarted comes before a call's effect. Without a [ToolFinished] its outcome is unknown.
type ToolStarted struct {
	CallID    string `json:"call_id"`
	Name      string `json:"tool_name"`
	Arguments string `json:"arguments,omitempty"`
}

// ToolFinished answers a call.
type ToolFinished struct {
	CallID  string `json:"call_id"`
	Name    string `json:"tool_name"`
	Success bool   `json:"success"`
	// Output is the result as the model sees it: only head and tail, if it is long.
	Output string `json:"result"`
	Error  string `json:"error,omitempty"`
	// Unknown is set when the call was cut off, and may or may not have had its effect.
	Unknown bool `json:"outcome_unknown,omitzero"`
	// Stored names the object that holds the whole of a long result.
	Stored string `json:"stored,omitempty"`

	// Update is what a note or a program added to the state.
	Update *handoff.Update `json:"update,omitzero"`
	// Seen has the hash of each file as the call read or wrote it. After a read of a part, "/" and the lines known from the start follow.
	Seen    map[string]string `json:"seen,omitempty"`
	Wrote   []string          `json:"wrote,omitempty"`
	Command *Command          `json:"command,omitzero"`
	// Claims, if set, is all that the turn has claimed after the call.
	Claims *[]string `json:"claims,omitzero"`
	// Tree, if set, is the branch's travelling files after the call.
	Tree *string `json:"tree,omitzero"`
	// Changes is set for a call that could change a shared workspace.
	Changes *Changes `json:"changes,omitzero"`
}

// Command is a command that ran. Long output keeps only its head and tail here.
type Command struct {
	Command  string `json:"command"`
	Cwd      string `json:"cwd"`
	ExitCode int    `json:"returncode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// TriggerKind is a reason for which the runtime forces a handoff.
type TriggerKind string

// The triggers.
const (
	ContextTrigger TriggerKind = "context"
	PhaseTrigger   TriggerKind = "phase"
	ErrorsTrigger  TriggerKind = "errors"
	TimeTrigger    TriggerKind = "time"
	RequestTrigger TriggerKind = "request"
	LimitTrigger   TriggerKind = "limit"
)

// Trigger says that the turn will end in a handoff, and why.
type Trigger struct {
	Kind   TriggerKind `json:"kind"`
	Detail string      `json:"detail,omitempty"`
}

// ApprovalRequested parks a turn until the first of these calls is decided.
type ApprovalRequested struct {
	Approvals []Approval `json:"approvals"`
	// Deadline, if set, is when they are denied.
	Deadline time.Time `json:"deadline,omitzero"`
	// Standing is set in a long turn.
	Standing *Standing `json:"standing,omitzero"`
}

// Standing is where a branch stands as it parks. A reader that needs no transcript may start there.
type Standing struct {
	State    handoff.State `json:"state"`
	Progress Progress      `json:"progress"`
	// Open has the latest reply's calls that have no result yet, without their arguments.
	Open []Call `json:"open"`
}

// Approval is a call that waits for a person.
type Approval struct {
	ID        string          `json:"id"`
	Name      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"arguments"`
	// Preview is the command, or the diff that the call would make.
	Preview string `json:"preview,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Branch  string `json:"branch,omitempty"`
}

// ApprovalDecided is a person's answer to one call.
type ApprovalDecided struct {
	CallID   string `json:"call_id"`
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
	By       string `json:"by,omitempty"`
	// Arguments, if set, is the JSON object that the call runs with, in place of the model's.
	Arguments string `json:"arguments,omitempty"`
	// Always, if set, approves later calls too.
	Always *Permit `json:"always,omitzero"`
	// Expired is set if nobody decided before the deadline.
	Expired bool `json:"expired,omitzero"`
}

// StateChanged is one change to a run's shared state. It stands on [StateBranch].
type StateChanged struct {
	// CallID makes a repeated call harmless.
	CallID string          `json:"call_id"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
	// Append adds Value to the list under Key, where otherwise it replaces what is there.
	Append bool `json:"append,omitzero"`
}

func (c StateChanged) validate() error {
	if c.Key == "" || len(c.Value) == 0 {
		return errors.New("a key and a value are needed")
	}
	return nil
}
