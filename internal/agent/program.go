package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
	"example.com/baton/pkg/tools"
)

// summaryTokens is how much of a program's plain output becomes the summary.
const summaryTokens = 16000

// runProgram runs an agent that is a command. Like run_command, it is never repeated after a crash.
func (t *turn) runProgram() error {
	agent, b := t.member.Agent, t.branch
	input, err := programInput(agent.Input, b)
	if err != nil {
		return err
	}
	arguments, _ := json.Marshal(map[string][]string{"command": agent.Command})
	call := events.Call{ID: b.NextCallID(1), Name: run.ProgramCall}
	if may, err := t.startCall(events.ToolStarted{CallID: call.ID, Name: call.Name, Arguments: string(arguments)}); !may {
		return err
	}
	ctx, cancel := t.callContext()
	defer cancel()
	ctx, span := trace.Tool(ctx, call.Name, call.ID)
	env := t.env()
	env.Timeout = 0 // the program is the whole turn, so turn_timeout bounds it
	ran, err := tools.RunProgram(ctx, env, agent.Command, input)
	finished, err := t.programFinished(call, ran, err)
	span.End(finished)
	if err != nil {
		return err
	}
	return t.recordResult(finished)
}

// programInput returns the state in the form that a program reads. Only Baton's own JSON has the context: the other two are shown to models.
func programInput(form string, b *run.Branch) ([]byte, error) {
	switch form {
	case "markdown":
		return []byte(b.State.Markdown()), nil
	case "handoffkit":
		state, _, err := b.State.HandoffKit() // keys that neither knows stay in the run's state
		return state, err
	}
	return json.Marshal(run.WithContext(b.State, b.Progress.Context))
}

func (t *turn) programFinished(call events.Call, ran tools.CommandRun, failure error) (events.ToolFinished, error) {
	var update handoff.Update
	if failure == nil && ran.ExitCode != 0 {
		failure = fmt.Errorf("exit status %d", ran.ExitCode)
	}
	if failure == nil {
		update, failure = parseOutput(t.journal.Redact(ran.Stdout), t.member.Agent)
	}
	if failure == nil {
		_, failure = t.branch.State.Merge(update, t.branch.Agent, t.branch.Progress.Fixed)
	}
	result := tools.Result{Success: failure == nil, Text: strings.TrimSpace(ran.Stdout + "\n" + ran.Stderr)}
	if ran.Command != "" {
		result.Effects.Command = &ran
	}
	if failure != nil {
		result.Error, result.Unknown = failure.Error(), errors.Is(failure, tools.ErrUnknown)
	}
	f, err := t.finished(call, result, t.member.OutputBudget(t.branch))
	if f.Success {
		f.Update = &update
	}
	return f, err
}

// parseOutput reads what a program printed: an update, or else a summary.
func parseOutput(stdout string, agent team.Agent) (handoff.Update, error) {
	var update handoff.Update
	text := strings.TrimSpace(strings.TrimPrefix(stdout, "\uFEFF"))
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		if err := json.Unmarshal([]byte(text), &update); err != nil {
			return update, fmt.Errorf("its output is not a valid update: %w", err)
		}
	}
	if agent.Output == nil {
		update.Result = nil // the key is common in what programs print
	}
	if reflect.ValueOf(update).IsZero() {
		update.Summary = cmp.Or(clip(text, summaryTokens), agent.Name+" succeeded and printed nothing")
	}
	return update, nil
}
