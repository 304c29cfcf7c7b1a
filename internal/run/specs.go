package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/events"
)

// The tools that the decisions of this package answer, with no I/O.
const (
	HandoffTool = "handoff"
	FinishTool  = "finish"
	NoteTool    = "note"
	FanOutTool  = "fan_out"
)

// The names under which the log shows an agent that is no model.
const (
	ProgramCall  = "program"
	FunctionCall = "function"
)

func endsTurn(tool string) bool {
	return tool == HandoffTool || tool == FinishTool || tool == FanOutTool
}

// IsOwnTool reports whether a tool is one that this package answers.
func IsOwnTool(tool string) bool { return tool == NoteTool || endsTurn(tool) }

// A field is one argument of a tool. Its words are few, because every request pays for them.
type field struct{ name, shape, description string }

const (
	text = `"type":"string"`
	list = `"type":"array","items":{"type":"string"}`
)

// facts are what handoff, finish and note add to the state, besides a summary.
var facts = []field{
	{"constraints", list, "Adds rules that all later work must obey, word for word."},
	{"notes", list, "Adds facts that you learnt and others will need, with exact names and values."},
	{"decisions", listOf([]field{
		{"decision", text, "What was chosen."},
		{"rationale", text, "Why."},
	}), "Adds choices that you made."},
	{"completed", list, "Adds work that is done, not what you read. A next step named here leaves its list."},
	{"next_steps", list, "Replaces the list of what to do next, in order."},
	{"pending", list, "Replaces the list of open work for later."},
	{"important_files", list, "Adds paths that the next agent needs."},
	{"errors", list, "Adds what was tried and failed, and why."},
	{"risks", list, "Adds what may go wrong or is unchecked."},
	{"phase", text, "Replaces the name of the phase. Rarely needed: a new one ends your turn."},
	{"plan", text, "Replaces the path of the plan file, if there is one."},
	{"metadata", `"type":"object"`, "Adds or replaces keys of data for programs."},
	{"retire", listOf([]field{
		{"item", text, "Its exact text."},
		{"why", text, "Why it no longer holds."},
	}), "Removes recorded items that have become wrong."},
}

var (
	handoffSummary = field{"summary", text, "What you did and found, and where the work stands. Replaces the last summary."}
	finishSummary  = field{"summary", text, "The result itself, complete, as the user will read it. Replaces the last summary."}
	noteSummary    = field{"summary", text, "Where the work stands. Replaces the last summary."}
	handoffReason  = field{"reason", text, "Why the work changes hands. Replaces the last reason."}
	finishFailed   = field{"failed", `"type":"boolean"`, "true only if you give up on the task."}
)

// wrapupSpec is the one tool on offer when a trigger has fired. The runtime picks the receiver.
var wrapupSpec = spec(HandoffTool, "Save what you know, for whoever goes on with a fresh context.",
	slices.Concat([]field{handoffSummary}, facts), "summary")

// updateSchema has every field that an update may have, whichever tool it comes with.
var updateSchema = spec("", "", slices.Concat([]field{{name: "to", shape: text}, handoffReason, handoffSummary, finishFailed}, facts)).Parameters

// Specs returns the tools with which the agent may record facts and end its turn on branch b.
// In a small window only the first of them lists every fact, and the others those that they are most used for.
func (r Rules) Specs(b *Branch, window int) []events.ToolSpec {
	const smallWindow = 16_000
	var specs []events.ToolSpec
	factsFor := func(usual ...string) []field {
		if window >= smallWindow || len(specs) == 0 {
			return facts
		}
		return slices.DeleteFunc(slices.Clone(facts), func(f field) bool {
			return !slices.Contains(usual, f.name) && !slices.Contains(r.Agent.Requires, f.name)
		})
	}
	if targets := r.Agent.Handoffs; len(targets) > 0 {
		own := []field{{"to", oneOf(targets), "The agent that goes on."}, handoffSummary, handoffReason}
		specs = append(specs, r.endingSpec(HandoffTool, "End your turn and pass the work on.", append(own, facts...)))
	}
	if r.mayFinish(b) {
		own := []field{finishSummary, finishFailed}
		specs = append(specs, r.endingSpec(FinishTool, "End the task with its result.", append(own, factsFor("completed", "risks", "metadata")...)))
	}
	own := []field{noteSummary}
	specs = append(specs, spec(NoteTool, "Record facts in the middle of long work, and go on. It is not needed before you end your turn.", append(own, factsFor("constraints", "notes", "decisions", "completed")...)))
	if len(r.Agent.FanOut) > 0 {
		specs = append(specs, r.fanOutSpec())
	}
	if r.Asks {
		specs = append(specs, askSpec)
	}
	return specs
}

func (r Rules) fanOutSpec() events.ToolSpec {
	branch := []field{
		{"agent", oneOf(r.Agent.FanOut), "Who does this part."},
		{"task", text, "This part, in full. For that branch it replaces the task; the rest of the ledger goes along."},
		{"owns", list, "Paths (globs) that only this branch may write. They may not overlap another's."},
	}
	return spec(FanOutTool, "End your turn and start parts of the work in parallel.", []field{
		{"branches", listOf(branch, "agent", "task"), "All the parts, in this one call. What each records is added to the ledger."},
		{"then", oneOf(r.joinTargets()), "Who goes on when all have ended. Default: you."},
	}, "branches")
}

func spec(name, description string, fields []field, required ...string) events.ToolSpec {
	return events.ToolSpec{Name: name, Description: description, Parameters: json.RawMessage(object(fields, required))}
}

func object(fields []field, required []string) string {
	var properties []string
	for _, f := range fields {
		properties = append(properties, fmt.Sprintf(`%q:{%s,"description":%q}`, f.name, f.shape, f.description))
	}
	schema := `{"type":"object","properties":{` + strings.Join(properties, ",") + `}`
	if len(required) > 0 {
		schema += `,"required":` + jsonList(required)
	}
	return schema + `}`
}

func listOf(fields []field, required ...string) string {
	return `"type":"array","items":` + object(fields, required)
}

func oneOf(names []string) string { return text + `,"enum":` + jsonList(names) }

func jsonList(names []string) string {
	encoded, _ := json.Marshal(names) // strings always encode
	return string(encoded)
}
