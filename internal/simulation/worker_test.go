package simulation

import (
	"encoding/json"
	"slices"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// turn follows internal/agent's type of that name.
type turn struct {
	*actor
	rules  run.Rules
	run    *run.Run
	b      *run.Branch
	hold   run.Hold
	shared run.Shared
	inLine bool
}

func (a *actor) work(d run.Delivery) run.Verdict {
	t := &turn{actor: a, rules: rulesOf(d.To), run: run.New(runID)}
	t.b = t.run.Branch(d.Branch)
	if verdict := a.judge(t.run, d); verdict != run.Act {
		return verdict
	}
	if t.b.Broken != "" || t.b.Agent != d.To {
		violate("the log explains everything: %s got a turn of %s: %s", d.To, t.b.Agent, t.b.Broken)
	}
	if holder := t.b.Turn.Holder; holder != nil {
		if a.answers(holder.Claim) {
			return run.Keep
		}
		t.sync()
		if now := t.b.Turn.Holder; t.run.Judge(d) != run.Act {
			return t.run.Judge(d)
		} else if now != nil && now.Claim != holder.Claim {
			return run.Keep
		}
	}
	t.hold = run.Hold{Ticket: d.Seq, Began: t.b.Turn.Began, Before: t.b.Turn.Holder}
	t.takeSteps()
	a.claim = ""
	if t.inLine {
		a.pause()
		return a.work(d)
	}
	return t.run.Judge(d)
}

// answers reports whether the holder of a claim says that it has it.
func (a *actor) answers(claim string) bool {
	a.pause()
	return slices.ContainsFunc(a.actors, func(o *actor) bool { return o.claim == claim && o.frozenUntil <= a.ticks })
}

func (t *turn) mine() bool { return t.hold.Has(t.b) }

func (t *turn) takeSteps() {
	for t.hold.Before != nil && t.hold.Claim == "" && t.mine() {
		t.seen["a takeover"]++
		t.begin()
	}
	for t.mine() && !t.inLine {
		action := t.rules.Next(t.b, t.run.Total(), t.now)
		if !t.run.Wanted(t.b) || t.hold.Claim != "" && t.strikes("a worker that stops", 60) {
			if t.hold.Claim != "" {
				t.record(events.TurnReleased{})
			}
			return
		}
		if t.do(action); !t.b.IsMain() && t.mine() {
			_ = t.run.ReadAncestors(t.b, t.read)
		}
	}
}

func (t *turn) do(action run.Action) {
	switch a := action.(type) {
	case run.Record:
		t.try(a.Data)
		return
	case run.End:
		if a.To != "" {
			t.syncAll()
		}
		t.try(t.rules.Seal(t.run, t.b, a, t.now))
		return
	case run.AskModel:
		if !t.admit() {
			return
		}
	}
	if t.hold.Claim == "" {
		t.begin()
		return
	}
	switch a := action.(type) {
	case run.AskModel:
		t.record(t.askModel())
	case run.AskApproval:
		t.askApproval(a.Calls)
	case run.RunTool:
		t.runTool(a)
	case run.RunProgram:
		id := t.b.NextCallID(1)
		if t.try(events.ToolStarted{CallID: id, Name: run.ProgramCall}) {
			t.promises.runs(id)
			t.record(t.programResult(id))
		}
	case run.FanOut:
		t.fanOut(a)
	default:
		violate("the simulation cannot carry out %T", a)
	}
}

func (t *turn) begin() {
	started := events.TurnStarted{Holder: events.Holder{Worker: "w", Inbox: "inbox", Claim: t.name("claim"), LeaseMS: 1000}}
	if t.rules.Kind().UsesModel && t.b.Turn.Prompt == nil {
		started.Prompt = new(t.rules.Prompt(t.b, run.Surroundings{Window: 3000}))
	}
	if t.claim = started.Holder.Claim; t.try(started) {
		t.hold.Claim = t.claim
	} else {
		t.claim = ""
	}
}

func (t *turn) askApproval(calls []events.Call) {
	ask := events.ApprovalRequested{Deadline: t.rules.WaitDeadline(t.now), Standing: t.b.Standing()}
	t.syncAll()
	if t.run.Permits(calls[0].Name, calls[0].Arguments) {
		t.try(events.ApprovalDecided{CallID: calls[0].ID, Approved: true})
		return
	}
	for _, c := range calls {
		ask.Approvals = append(ask.Approvals, events.Approval{ID: c.ID, Name: c.Name, Arguments: json.RawMessage(`{ "a": "<" }`), Preview: t.name("diff")})
	}
	t.try(ask)
}

func (t *turn) runTool(a run.RunTool) {
	c := a.Call
	if a.Approved != nil && !t.run.Permits(c.Name, c.Arguments) && t.strikes("a file that changed while its approval waited", 5) {
		t.askApproval([]events.Call{c})
		return
	}
	if !t.try(events.ToolStarted{CallID: c.ID, Name: c.Name}) {
		return
	}
	if !t.rules.Repeatable[c.Name] {
		t.promises.runs(c.ID)
	}
	if c.Name == stateTool {
		change := t.stateChange(c.ID)
		t.amendShared(change, func() bool { return t.shared.Changed(c.ID) != 0 || t.shared.Check(change, nil) != nil })
	}
	t.record(t.toolResult(c))
}

func (t *turn) fanOut(f run.FanOut) {
	t.syncAll()
	var refusal error
	t.amendShared(events.BranchesReserved{CallID: f.Call.ID, Count: len(f.Branches)}, func() bool {
		if len(t.shared.Reserved(f.Call.ID)) > 0 {
			return true
		}
		refusal = t.rules.AllowBranches(t.b, t.run.Total(), &t.shared, len(f.Branches))
		return refusal != nil
	})
	if refusal != nil {
		t.try(run.Refuse(f.Call, refusal).Data)
		return
	}
	t.record(t.rules.SealFanOut(t.b, f, t.b.State, t.shared.Reserved(f.Call.ID), t.now))
}

func (t *turn) amendShared(d events.Data, settled func() bool) {
	for {
		list, _ := t.ask(events.StateBranch)
		for _, e := range list {
			if e.Seq > t.shared.Last {
				t.shared.Apply(e)
			}
		}
		if settled() {
			return
		}
		address := events.Address{Team: crew.Name, To: events.Nobody, Run: runID, Branch: events.StateBranch}
		if e, stored := t.write(events.Event{Address: address, Agent: t.b.Agent, Data: d}, t.shared.Last); stored {
			t.shared.Apply(e)
			t.promises.checkShared(&t.shared, t.branches[events.StateBranch])
			return
		}
	}
}

func (t *turn) try(d events.Data) bool {
	stored := t.extend(t.b, d)
	if !stored {
		t.sync()
	}
	return stored
}

func (t *turn) record(d events.Data) {
	for t.mine() && !t.try(d) && run.Stands(d) {
	}
}

func (t *turn) sync() {
	if _ = t.actor.sync(t.b); !t.b.IsMain() && t.b.Exists() && !t.b.Ended() {
		_ = t.run.ReadAncestors(t.b, t.read)
	}
}

func (t *turn) syncAll() {
	if !t.b.IsMain() {
		_ = t.run.ReadLive(t.b, t.read)
	}
}

// programResult is a success, a failure, or output that names a receiver who does not exist.
func (t *turn) programResult(id string) events.ToolFinished {
	f := events.ToolFinished{CallID: id, Name: run.ProgramCall, Error: "exit status 1"}
	if !t.oneIn(4) {
		f.Success, f.Error = true, ""
		f.Update = &handoff.Update{Summary: "checked", Constraints: []string{t.name("fact")}, To: pick(t.world, []string{"", "", "nobody"})}
	}
	return f
}
