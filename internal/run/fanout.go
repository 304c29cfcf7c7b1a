package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/arguments"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/kvstate"
)

// FanOut ends a turn by starting branches, which have no ids yet.
type FanOut struct {
	Call     events.Call
	Branches []events.Assignment
	Then     string
}

// joinTargets returns who may get a joined result. Any other agent could be used to skip a reviewer.
func (r Rules) joinTargets() []string {
	others := slices.DeleteFunc(slices.Clone(r.Agent.Handoffs), func(name string) bool { return name == r.Agent.Name })
	return append([]string{r.Agent.Name}, others...)
}

func (r Rules) fanOut(b *Branch, c *Call) Action {
	var args struct {
		Branches []events.Assignment `json:"branches"`
		Then     string              `json:"then"`
	}
	if err := json.Unmarshal(arguments.Repair(r.fanOutSpec().Parameters, json.RawMessage(c.Arguments)), &args); err != nil {
		return refuse(c, "invalid arguments: %v", err)
	}
	f := FanOut{Call: c.Call, Then: cmp.Or(strings.ToLower(args.Then), b.Agent)}
	switch {
	case len(r.Agent.FanOut) == 0:
		return refuse(c, "you may not fan out")
	case b.Turn.Request != nil:
		return refuse(c, "not run: a handoff was requested")
	case len(args.Branches) == 0:
		return refuse(c, "branches is empty")
	case !slices.Contains(r.joinTargets(), f.Then):
		return refuse(c, "then must be one of [%s]", strings.Join(r.joinTargets(), ", "))
	}
	if missing := b.State.Missing(r.Agent.Requires); len(missing) > 0 && f.Then != b.Agent {
		return refuse(c, "the state lacks %s: note that first", strings.Join(missing, " and "))
	}
	for i, a := range args.Branches {
		a = events.Assignment{Agent: strings.ToLower(a.Agent), Task: a.Task, Owns: a.Owns}
		if !slices.Contains(r.Agent.FanOut, a.Agent) {
			return refuse(c, "branch %d: agent must be one of [%s]", i+1, strings.Join(r.Agent.FanOut, ", "))
		}
		if err := r.mayLend(b, a); err != nil {
			return refuse(c, "branch %d: %v", i+1, err)
		}
		f.Branches = append(f.Branches, a)
	}
	if err := checkAssignments(f.Branches); err != nil {
		return Refuse(c.Call, err)
	}
	return f
}

// mayLend returns an error if a branch is given paths that are neither its agent's nor the caller's to give.
func (r Rules) mayLend(b *Branch, a events.Assignment) error {
	scope := b.Progress.Scope
	owners := slices.DeleteFunc(r.Ownership(b).Owners, func(o events.Owner) bool {
		return o.Name == a.Agent || o.Name == b.Agent || slices.Contains(scope.Lenders, o.Name)
	})
	for _, o := range append(owners, scope.Siblings...) {
		if mine, theirs, ok := overlapping(a.Owns, o.Owns); ok {
			return fmt.Errorf("%s overlaps %s, which %s owns", mine, theirs, o.Name)
		}
	}
	return nil
}

// checkAssignments cleans the branches' patterns, and returns an error if one lacks a task or two overlap.
func checkAssignments(branches []events.Assignment) error {
	name := func(i int) string { return "branch " + cmp.Or(branches[i].Label, fmt.Sprint(i+1)) }
	for i, a := range branches {
		if strings.TrimSpace(a.Task) == "" {
			return errors.New(name(i) + " has no task")
		}
		owns := make([]string, len(a.Owns))
		for k, pattern := range a.Owns {
			var err error
			if owns[k], err = kvstate.CleanPattern(pattern); err != nil {
				return fmt.Errorf("%s: %w", name(i), err)
			}
		}
		branches[i].Owns = owns
		for k := range i {
			if x, y, ok := overlapping(branches[k].Owns, owns); ok {
				return fmt.Errorf("owns overlap: %s of %s and %s of %s", x, name(k), y, name(i))
			}
		}
	}
	return nil
}

// AllowBranches returns an error if the run may not start n more branches, and join them.
func (r Rules) AllowBranches(b *Branch, total events.Tally, shared *Shared, n int) error {
	started := shared.Branches() - b.Progress.SpentBranches
	if most := r.Team.Limits.MaxBranches; most > 0 && started+n > most {
		return fmt.Errorf("max_branches reached: the run may start %d more of its %d branches", max(0, most-started), most)
	}
	return r.allowHops(b, total, n+1)
}

// SealFanOut returns the event data for a fan-out whose branches got these ids.
func (r Rules) SealFanOut(b *Branch, f FanOut, state handoff.State, ids []string, now time.Time) events.Fanout {
	state.From, state.To, state.Date = b.Agent, f.Then, Date(now)
	branches := slices.Clone(f.Branches)
	for i := range branches {
		branches[i].ID = ids[i]
	}
	return events.Fanout{State: state, Progress: b.Progress, Branches: branches, Then: f.Then, Ownership: r.Ownership(b)}
}

// ScopeOf returns the place in the run of one of the branches that b waits for.
func (b *Branch) ScopeOf(a events.Assignment) events.Scope {
	parent := b.Progress.Scope
	scope := events.Scope{
		Ancestors: append(slices.Clip(parent.Ancestors), b.ID), Lenders: append(slices.Clip(parent.Lenders), b.Agent),
		Goal: cmp.Or(parent.Goal, events.Shorten(b.State.Task, 4000)), Owns: a.Owns, Siblings: slices.Clip(parent.Siblings),
	}
	for _, other := range b.Fanout.Branches {
		if other.ID != a.ID && len(other.Owns) > 0 {
			scope.Siblings = append(scope.Siblings, events.Owner{Name: nameOf(other), Owns: other.Owns})
		}
	}
	return scope
}

func nameOf(a events.Assignment) string {
	return fmt.Sprintf("branch %s (%s)", a.ID, cmp.Or(a.Label, a.Agent))
}

// Spawn returns the first event of one of the branches that b waits for.
func (b *Branch) Spawn(a events.Assignment) events.Event {
	state, p := b.State, b.Progress
	state.Task, state.To, state.Reason = a.Task, a.Agent, "parallel branch "+a.ID
	p.Tally, p.Calls, p.Trail, p.Restarted, p.Scope = events.Tally{Hops: 1}, 0, nil, false, b.ScopeOf(a)
	p.Failed = nil
	for _, remark := range p.Conversation {
		p.Relayed = max(p.Relayed, remark.Seq)
	}
	child := Branch{Team: b.Team, Run: b.Run, ID: a.ID, Agent: b.Agent, Traceparent: b.Traceparent}
	return child.Event(events.Handoff{State: state, Progress: p})
}
