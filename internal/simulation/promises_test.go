package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/kvstate"
)

// promises watches the log. It keeps its own books from the events, so that a fault of the fold cannot hide itself.
type promises struct {
	run    *run.Run // the fold of every event
	books  map[string]*book
	ran    map[string]bool
	said   []string
	shown  map[string]bool // a person's words, once an agent was shown them
	tokens int
	// abandoned is set once a follow-up has left branches behind, whose last steps are not counted.
	abandoned bool
	// failure is the cause of the run's latest end, until some work is done.
	failure string
}

// A book is what has happened on one branch.
type book struct {
	facts    map[string]bool
	children []string // that it waits for, or waited for last
	waiting  bool
	finished *events.BranchFinished
	former   bool // it belongs to a request that a follow-up has replaced

	said, answers []string

	claim     string
	asks      int // of the model, since the latest handoff or retry
	requested bool
	down      time.Time       // when it first paused, with no reply since
	unheard   bool            // a call's outcome is unknown, and the model has not replied since
	approved  map[string]bool // by call
}

func newPromises() *promises {
	return &promises{run: run.New(runID), books: map[string]*book{}, ran: map[string]bool{}, shown: map[string]bool{}}
}

func (p *promises) book(branch string) *book {
	if p.books[branch] == nil {
		p.books[branch] = &book{facts: map[string]bool{}, approved: map[string]bool{}}
	}
	return p.books[branch]
}

// check takes each event as it is stored, with the claim of its writer.
func (p *promises) check(e events.Event, claim string) {
	if e.Branch == events.StateBranch {
		return
	}
	b := p.book(e.Branch)
	if h, ok := e.Data.(events.Handoff); ok && h.FollowUp != nil {
		p.abandoned, p.failure = p.abandoned || b.waiting, ""
		b.waiting, b.children, b.unheard = false, nil, false
		for _, other := range p.books {
			other.former = true
		}
	}
	p.nothingIsForgotten(b, e)
	p.aPersonIsHeard(b, e)
	p.nothingIsDoneTwice(b, e)
	p.oneOwner(b, e, claim)
	p.everyRunEnds(b, e)
	p.anOutageIsAWait(b, e)
	p.run.Apply(e)
	p.theLogExplains(b, e)
}

func (p *promises) runs(call string) {
	if p.ran[call] {
		violate("nothing is done twice: call %s ran again", call)
	}
	p.ran[call] = true
}

func (p *promises) nothingIsForgotten(b *book, e events.Event) {
	holds := func(s handoff.State) {
		for _, fact := range slices.Sorted(maps.Keys(b.facts)) {
			if !slices.Contains(s.Constraints, fact) {
				violate("nothing is forgotten: %s lacks %s", e.Type(), fact)
			}
		}
		for _, fact := range s.Constraints {
			b.facts[fact] = true
		}
	}
	joins := func() {
		if !b.waiting {
			return
		}
		for _, id := range b.children {
			if p.book(id).finished == nil {
				violate("nothing is forgotten: %s was joined before it had finished", id)
			}
			maps.Copy(b.facts, p.book(id).facts)
		}
		b.waiting = false
	}
	switch d := e.Data.(type) {
	case events.ToolFinished:
		if d.Update != nil {
			for _, fact := range d.Update.Constraints {
				b.facts[fact] = true
			}
		}
	case events.Handoff:
		joins()
		holds(d.State)
	case events.Fanout:
		holds(d.State)
		b.children, b.waiting = nil, true
		for _, a := range d.Branches {
			b.children = append(b.children, a.ID)
			p.book(a.ID).facts, p.book(a.ID).former = maps.Clone(b.facts), b.former && e.Branch != events.MainBranch
		}
	case events.BranchFinished:
		holds(d.State)
	case events.RunEnded:
		if d.Status != events.Cancelled && d.Error != run.TimedOut {
			joins()
		}
		holds(d.State)
	case events.RunRetried:
		b.waiting = b.waiting || d.Redo != nil
	}
}

func (p *promises) nothingIsDoneTwice(b *book, e events.Event) {
	if b.finished != nil && b.finished.Error == "" {
		violate("nothing is done twice: %s follows the success of %s", e.Type(), e.Branch)
	}
	succeeds := false
	switch d := e.Data.(type) {
	case events.ApprovalRequested:
		for _, a := range d.Approvals {
			b.approved[a.ID] = false
		}
	case events.ApprovalDecided:
		b.approved[d.CallID] = d.Approved
	case events.ToolStarted:
		if d.Name == gatedTool && !b.approved[d.CallID] {
			violate("an approval binds what was shown: %s starts without one", d.CallID)
		}
	case events.ToolFinished:
		b.unheard = b.unheard || d.Unknown && d.Name != run.ProgramCall
	case events.ModelReplied:
		b.unheard = false
	case events.Handoff:
		succeeds, b.unheard = d.Cause == "" && b.unheard, false
	case events.BranchFinished:
		b.finished, succeeds = &d, d.Error == "" && b.unheard
	case events.RunEnded:
		succeeds = d.Status == events.Completed && b.unheard
	case events.RunRetried:
		b.finished, b.unheard = nil, b.unheard && d.Redo == nil
	}
	if succeeds {
		violate("nothing is reported wrongly: %s came before the model heard of an unknown outcome", e.Type())
	}
}

func (p *promises) oneOwner(b *book, e events.Event, claim string) {
	switch d := e.Data.(type) {
	case events.TurnStarted:
		b.claim = d.Holder.Claim
	case events.ModelReplied, events.ModelFailed, events.ToolStarted, events.TurnReleased:
		if claim == "" || claim != b.claim {
			violate("one owner at a time: %s by %q, while %q has the turn", e.Type(), claim, b.claim)
		}
	case events.Handoff, events.RunRetried, events.ApprovalRequested, events.QuestionAsked, events.TurnPaused, events.TurnBlocked:
		b.claim = ""
	case events.Fanout:
		b.claim = ""
		owners := slices.DeleteFunc(slices.Clone(d.Branches), func(a events.Assignment) bool {
			return !slices.ContainsFunc(a.Owns, func(pattern string) bool { return kvstate.Match(pattern, "a/x") })
		})
		if len(owners) > 1 {
			violate("one owner at a time: %d branches own a/x", len(owners))
		}
	}
}

func (p *promises) everyRunEnds(b *book, e events.Event) {
	switch d := e.Data.(type) {
	case events.ModelReplied, events.ModelFailed:
		p.failure = ""
		b.asks++
		if b.asks > crew.Limits.MaxSteps+len(b.said)+1 { // one more writes a trigger's handoff
			violate("every run ends: %d model calls in one turn", b.asks)
		}
	case events.ToolStarted, events.TurnPaused:
		p.failure = ""
	case events.HandoffRequested:
		b.requested = true
	case events.Handoff:
		b.asks, b.requested = 0, false
	case events.Fanout:
		if b.requested {
			violate("a request is not dropped: %s fanned out in spite of one", e.Branch)
		}
	case events.RunRetried:
		b.asks = 0
	case events.RunEnded:
		if d.Status == events.Failed && d.Error == p.failure && d.Error != run.TimedOut {
			violate("retry redoes what failed: nothing was tried before %q came again", d.Error)
		}
		p.failure = d.Error
	}
}

func (p *promises) theLogExplains(b *book, e events.Event) {
	switch d := e.Data.(type) {
	case events.ModelReplied:
		p.tokens += d.Usage.Tokens()
	case events.RunRetried:
		failed := slices.ContainsFunc(b.children, func(id string) bool { return p.book(id).finished != nil && p.book(id).finished.Error != "" })
		if failed && p.run.Branch(e.Branch).Fanout == nil {
			violate("retry redoes what failed: %s goes on without its failed branches", e.Branch)
		}
	case events.RunEnded:
		if d.Status != events.Completed {
			return
		}
		if d.Usage.Tokens() != p.tokens && !p.abandoned {
			violate("the log explains everything: the run reports %d of %d tokens", d.Usage.Tokens(), p.tokens)
		}
		for id, child := range p.books {
			told := slices.ContainsFunc(d.Warnings, func(w string) bool { return strings.HasPrefix(w, "branch "+id+" ") })
			if failed := child.finished != nil && child.finished.Error != ""; failed != told && !child.former {
				violate("the log explains everything: branch %s failed: %t, but the warnings are %q", id, failed, d.Warnings)
			}
		}
	}
}

// checkFold compares a writer's fold with replay's, and with that of a reader who starts at a checkpoint.
func (p *promises) checkFold(live *run.Branch, list []events.Event) {
	whole := p.run.Branch(live.ID)
	if whole.Last != live.Last || live.Pruned {
		return // somebody has appended since, or there is nothing left to fold
	}
	start := len(list) - 1
	for start > 0 && !run.Checkpoint(list[start], false) {
		start--
	}
	if !reflect.DeepEqual(live, whole) {
		violate("the live fold equals replay: %s differs after event %d", live.ID, live.Last)
	}
	if !reflect.DeepEqual(run.Fold(runID, list[start:]).Branch(live.ID), whole) {
		violate("the live fold equals replay: %s differs from its checkpoint after event %d", live.ID, live.Last)
	}
}

// checkStanding compares the status with that of a reader who starts at each branch's latest standing.
func (p *promises) checkStanding(branches map[string][]events.Event) {
	brief := run.New(runID)
	for _, list := range branches {
		start := len(list) - 1
		for start > 0 && !run.StatusCheckpoint(list[start], false) {
			start--
		}
		for _, e := range list[start:] {
			brief.Apply(e)
		}
	}
	if got, want := brief.Status(), p.run.Status(); !reflect.DeepEqual(got, want) {
		violate("the log explains everything: from a standing the status is %+v, and not %+v", got, want)
	}
}

func (*promises) checkShared(live *run.Shared, list []events.Event) {
	var replayed run.Shared
	for _, e := range list {
		if e.Seq <= live.Last {
			replayed.Apply(e)
		}
	}
	if !reflect.DeepEqual(live, &replayed) {
		violate("the live fold equals replay: shared state differs after event %d", live.Last)
	}
}
