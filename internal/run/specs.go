package run

import (
	"encoding/json"
	"fmt"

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

// The schemas are terse, because every request pays for them.
const (
	text       = `{"type":"string"}`
	list       = `{"type":"array","items":{"type":"string"}}`
	factFields = `"summary":` + text + `,"phase":` + text + `,"completed":` + list + `,"pending":` + list +
		`,"decisions":{"type":"array","items":{"type":"object","properties":{"decision":` + text + `,"rationale":` + text + `}}}` +
		`,"constraints":` + list + `,"next_steps":` + list + `,"important_files":` + list + `,"errors":` + list + `,"risks":` + list +
		`,"plan":` + text + `,"metadata":{"type":"object"}` +
		`,"retire":{"type":"array","items":{"type":"object","properties":{"item":` + text + `,"why":` + text + `}}}`
)

func spec(name, description, properties string, required ...string) events.ToolSpec {
	names, _ := json.Marshal(append([]string{}, required...))
	return events.ToolSpec{Name: name, Description: description,
		Parameters: fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, properties, names)}
}

func oneOf(names []string) string {
	values, _ := json.Marshal(names)
	return `{"type":"string","enum":` + string(values) + `}`
}

// wrapupSpec is the one tool on offer when a trigger has fired. The runtime picks the receiver.
var wrapupSpec = spec(HandoffTool, "Save the state of the work. Give only what is new.", factFields, "summary")

// Specs returns the tools with which the agent may record facts and end its turn on branch b.
func (r Rules) Specs(b *Branch) []events.ToolSpec {
	var specs []events.ToolSpec
	if targets := r.Agent.Handoffs; len(targets) > 0 {
		specs = append(specs, spec(HandoffTool, "End your turn and pass the work on. Give only what is new.",
			`"to":`+oneOf(targets)+`,"reason":`+text+`,`+factFields, "summary"))
	}
	if r.mayFinish(b) {
		specs = append(specs, spec(FinishTool, "End the task. summary is its result; failed gives up.",
			factFields+`,"failed":{"type":"boolean"}`, "summary"))
	}
	if agents := r.Agent.FanOut; len(agents) > 0 {
		branch := `{"type":"object","properties":{"agent":` + oneOf(agents) + `,"task":` + text + `,"owns":` + list + `},"required":["agent","task"]}`
		specs = append(specs, spec(FanOutTool,
			"End your turn and start parallel branches. owns lists the paths (globs) that only that branch may write. then gets the joined result.",
			`"branches":{"type":"array","items":`+branch+`},"then":`+oneOf(r.joinTargets()), "branches"))
	}
	return append(specs, spec(NoteTool, "Record new facts now, and go on.", factFields))
}
