package events

import (
	"encoding/json"
	"maps"
	"slices"
)

// Data is the payload of an event: one of this package's payload types, by value.
type Data interface {
	// Type returns the CloudEvents type.
	Type() string
}

func (Handoff) Type() string           { return "baton.handoff" }
func (HandoffRequested) Type() string  { return "baton.handoff.requested" }
func (TurnStarted) Type() string       { return "baton.turn.started" }
func (TurnAdvised) Type() string       { return "baton.turn.advised" }
func (TurnBlocked) Type() string       { return "baton.turn.blocked" }
func (TurnReleased) Type() string      { return "baton.turn.released" }
func (TurnRequeued) Type() string      { return "baton.turn.requeued" }
func (ModelReplied) Type() string      { return "baton.model.replied" }
func (ModelFailed) Type() string       { return "baton.model.failed" }
func (ToolStarted) Type() string       { return "baton.tool.started" }
func (ToolFinished) Type() string      { return "baton.tool.finished" }
func (Trigger) Type() string           { return "baton.trigger" }
func (ApprovalRequested) Type() string { return "baton.approval.requested" }
func (ApprovalDecided) Type() string   { return "baton.approval.decided" }
func (QuestionAsked) Type() string     { return "baton.question.asked" }
func (QuestionAnswered) Type() string  { return "baton.question.answered" }
func (MessageSent) Type() string       { return "baton.message.sent" }
func (Fanout) Type() string            { return "baton.fanout" }
func (BranchFinished) Type() string    { return "baton.branch.finished" }
func (BranchesReserved) Type() string  { return "baton.branches.reserved" }
func (StateChanged) Type() string      { return "baton.state.changed" }
func (RunRetried) Type() string        { return "baton.run.retried" }
func (RunPruned) Type() string         { return "baton.run.pruned" }
func (Malformed) Type() string         { return "baton.malformed" }
func (u Unknown) Type() string         { return u.Name }

// Type returns baton.run.completed, baton.run.failed or baton.run.cancelled.
func (r RunEnded) Type() string { return "baton.run." + string(r.Status) }

// Unknown is a payload that was not decoded: its type is foreign, or it is still in the object store.
type Unknown struct {
	Name string
	Raw  json.RawMessage
}

// MarshalJSON returns the payload as it came.
func (u Unknown) MarshalJSON() ([]byte, error) { return u.Raw.MarshalJSON() }

// Malformed stands, for a reader, in place of a stored message that is no valid event.
type Malformed struct {
	Cause string `json:"cause"`
	// Stray is set when the message was not fenced, so no worker can have relied on it.
	Stray bool `json:"stray,omitzero"`
}

// Payloads returns an empty payload of every type that may be appended, sorted by type.
//
// Deprecated: Only Baton's runtime needs this.
func Payloads() []Data {
	var all []Data
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		all = append(all, kinds[name].empty)
	}
	return all
}

type kind struct {
	empty  Data
	decode func([]byte) (Data, error)
}

var kinds = byType(
	kindOf[Handoff](), kindOf[HandoffRequested](), kindOf[TurnStarted](), kindOf[TurnBlocked](),
	kindOf[TurnReleased](), kindOf[TurnRequeued](), kindOf[ModelReplied](), kindOf[ModelFailed](),
	kindOf[ToolStarted](), kindOf[ToolFinished](), kindOf[Trigger](), kindOf[ApprovalRequested](),
	kindOf[ApprovalDecided](), kindOf[Fanout](), kindOf[BranchFinished](), kindOf[BranchesReserved](),
	kindOf[StateChanged](), kindOf[RunRetried](), kindOf[RunPruned](), kindOf[TurnAdvised](),
	kindOf[QuestionAsked](), kindOf[QuestionAnswered](), kindOf[MessageSent](), kindOf[TurnPaused](), kindOf[AssistantPrompted](),
	ending(Completed), ending(Failed), ending(Cancelled),
)

func byType(list ...kind) map[string]kind {
	m := map[string]kind{}
	for _, k := range list {
		m[k.empty.Type()] = k
	}
	return m
}

func kindOf[D Data]() kind {
	var empty D
	return kind{empty, func(b []byte) (Data, error) {
		d, err := unmarshal[D](b)
		if err != nil {
			return nil, err
		}
		if v, ok := Data(d).(interface{ validate() error }); ok {
			return d, v.validate()
		}
		return d, nil
	}}
}

// ending is the kind of one way to end a run. The event's type decides the status.
func ending(s Stage) kind {
	return kind{RunEnded{Status: s}, func(b []byte) (Data, error) {
		r, err := unmarshal[RunEnded](b)
		r.Status = s
		return r, err
	}}
}

func isEnding(eventType string) bool {
	_, ok := kinds[eventType].empty.(RunEnded)
	return ok
}
