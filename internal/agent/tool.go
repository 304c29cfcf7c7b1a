package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/tools"
)

// streamTokens is how much of a command's stdout, and of its stderr, an event keeps for reports.
const streamTokens = 4000

func (t *turn) env() tools.Env {
	team := t.member.Team
	return tools.Env{
		Dir: t.dir(), Hidden: t.hidden, Sandbox: tools.SandboxMode(team.Sandbox), Caches: team.Caches, AllowCommands: team.AllowCommands,
		PassEnv: t.member.Agent.Env, Secrets: t.journal.Secrets().Values(), Timeout: max(0, team.Limits.ToolTimeout),
		Seen: maps.Clone(t.branch.Turn.Seen), Policy: t.paths, Lease: t.life.lease, Alive: t.life.alive,
	}
}

func (t *turn) toolCall(c events.Call) tools.Call {
	return tools.Call{ID: t.branch.Run + "/" + c.ID, Name: c.Name, Arguments: json.RawMessage(strings.TrimSpace(c.Arguments)), Env: t.env()}
}

// startCall records that a call starts, and reports whether it may. If the acknowledgement
// comes late, another worker may have taken the turn, and given the call up, meanwhile.
func (t *turn) startCall(started events.ToolStarted) (bool, error) {
	t.paths.recording = t.startRecording(events.Call{ID: started.CallID, Name: started.Name})
	sent := time.Now()
	if stored, err := t.tryAppend(started); !stored || time.Since(sent) < t.life.lease/3 {
		return stored, err
	}
	err := t.sync()
	return err == nil && t.mine(), err
}

func (t *turn) runTool(c events.Call) error {
	if may, err := t.startCall(events.ToolStarted{CallID: c.ID, Name: c.Name, Arguments: events.Shorten(c.Arguments, 300)}); !may {
		return err
	}
	ctx, cancel := t.callContext()
	defer cancel()
	ctx, span := trace.Tool(ctx, c.Name, c.ID)
	budget := t.member.OutputBudget(t.branch)
	ctx = withCallScope(ctx, &callScope{
		journal: t.journal, kv: t.bus.KV, team: t.branch.Team, run: t.branch.Run, agent: t.branch.Agent, call: c.ID,
		state: t.branch.State, budget: budget, paths: t.paths, shared: t.shared, changes: t.changesSoFar(),
	})
	call := t.toolCall(c)
	call.Env.Fits = func(text string) bool {
		_, _, cut := handoff.Clip(text, budget)
		return !cut
	}
	result := t.member.registry.Call(ctx, call)
	finished, err := t.finished(c, result, budget)
	span.End(finished)
	if err != nil {
		return err
	}
	return t.recordResult(finished)
}

// recordResult records a call's result. One that the runtime itself cut off has none, and so counts as unknown.
func (t *turn) recordResult(f events.ToolFinished) error {
	if t.ctx.Err() != nil && !f.Success {
		return t.sync()
	}
	return t.record(f)
}

// finished turns a result into its event. Whatever the event refers to is stored first.
func (t *turn) finished(c events.Call, r tools.Result, budget int) (f events.ToolFinished, err error) {
	f = events.ToolFinished{
		CallID: c.ID, Name: c.Name, Success: r.Success, Unknown: r.Unknown, Error: events.Shorten(t.journal.Redact(r.Error), 2000),
		Seen: r.Effects.Seen, Wrote: r.Effects.Wrote, Claims: t.paths.changedClaims(), Changes: t.finishRecording(r.Effects),
	}
	if ran := r.Effects.Command; ran != nil {
		f.Command = &events.Command{Command: ran.Command, Cwd: ran.Cwd, ExitCode: ran.ExitCode,
			Stdout: clip(t.journal.Redact(ran.Stdout), streamTokens), Stderr: clip(t.journal.Redact(ran.Stderr), streamTokens)}
	}
	text := strings.ToValidUTF8(t.journal.Redact(r.Text), "\uFFFD")
	head, tail, cut := handoff.Clip(text, budget)
	f.Output = head
	if cut {
		if f.Stored, err = t.journal.Store(t.stop.bus, t.branch.Run, text); err != nil {
			return f, err
		}
		f.Output += fmt.Sprintf("\n[… %d bytes left out: recall with call_id %q and offset %d reads on …]\n%s", len(text)-len(head)-len(tail), c.ID, len(head), tail)
	}
	if tool, ok := t.member.registry.Get(c.Name); t.folder != nil && (!ok || !tool.ReadOnly) {
		f.Tree, err = t.saveFiles(&f)
	}
	if t.folder != nil && t.folder.notice != "" {
		f.Output += "\n[" + t.folder.takeNotice() + "]"
	}
	return f, err
}

func clip(text string, tokens int) string {
	head, tail, cut := handoff.Clip(strings.ToValidUTF8(text, "\uFFFD"), tokens)
	if !cut {
		return head
	}
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-len(head)-len(tail), tail)
}

func (t *turn) fanOut(f run.FanOut) error {
	if err := t.syncAll(); err != nil {
		return err
	}
	total := t.run.Total()
	ids, refusal, err := t.shared.reserve(t.stop.bus, f.Call.ID, len(f.Branches), func(s *run.Shared) error {
		return t.member.AllowBranches(t.branch, total, s, len(f.Branches))
	})
	switch {
	case err != nil:
		return err
	case refusal != nil:
		return t.do(run.Refuse(f.Call, refusal))
	}
	t.paths.release() // the branches may need the same paths
	return t.record(t.member.SealFanOut(t.branch, f, t.withEvidence(t.branch.State), ids, time.Now()))
}
