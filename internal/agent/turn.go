package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.com/baton/internal/bus"
	"example.com/baton/internal/changes"
	"example.com/baton/internal/journal"
	"example.com/baton/internal/lease"
	"example.com/baton/internal/run"
	"example.com/baton/internal/trace"
	"example.com/baton/internal/workspace"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

// turn is one worker's part in one turn of an agent. One goroutine owns it.
type turn struct {
	bus       *bus.Bus
	journal   *journal.Journal
	stop      *shutdown
	life      *liveness
	pathQueue *lease.Queue
	folders   *folders
	backlog   *backlog
	workspace string
	hidden    []string
	member    *member
	log       zerolog.Logger
	// taking ends when the worker's team has changed, or it stops. A turn that has no claim by then is given back.
	taking      context.Context
	dailyBudget func(context.Context) (limit, spent float64, err error)

	run         *run.Run
	branch      *run.Branch
	hold        run.Hold
	redelivered bool
	// known is the last sequence that the fold has, for the goroutine that watches the log.
	known atomic.Uint64

	// ctx is for model calls and tool calls. It ends when they must be cut off.
	ctx       context.Context
	interrupt context.CancelCauseFunc
	watching  sync.WaitGroup
	urgent    urgency
	access    *access

	paths  *paths
	queued bool // it has a place in pathQueue
	folder *folder
	shared *sharedState
	talk   *talk // set while its assistant runs

	watched *changes.Call // the shared workspace, as it was last seen while the assistant worked
}

// work takes the turn's steps until it ends, parks, or is no longer this worker's.
func (t *turn) work() error {
	b := t.branch
	t.hold.Began, t.hold.Before = b.Turn.Began, b.Turn.Holder
	ctx, span := trace.Turn(t.stop.calls, b.Traceparent, b.Run, b.ID, b.Agent)
	defer span.End(nil)
	t.ctx, t.interrupt = context.WithCancelCause(withCaller(ctx, b))
	// Until it has a claim of its own, the holder that was found may still write.
	for t.hold.Before != nil && !t.claimed() && t.mine() {
		if err := t.claim(); err != nil {
			return err
		}
	}
	// Whoever sent the task may not have known this worker's secrets.
	leak := t.journal.CheckWords(b.State)
	for t.mine() {
		action, err := t.withinBudget(t.member.Next(b, t.run.Total(), time.Now()))
		if err != nil {
			return err
		}
		if leak != nil {
			action = run.End{State: b.State, Error: leak.Error()}
		}
		if cause := t.mustLeave(action); cause != nil {
			return t.leave(cause)
		}
		if err := t.do(action); err != nil {
			return err
		}
		if !b.IsMain() && t.mine() {
			if err := t.syncOthers(); err != nil {
				return err
			}
		}
	}
	return nil
}

// mine reports whether the turn is still open, and this worker's as far as the fold knows.
func (t *turn) mine() bool { return t.hold.Has(t.branch) }

func (t *turn) claimed() bool { return t.hold.Claim != "" }

// fault says why the branch cannot be worked on, if it cannot.
func (t *turn) fault() string {
	b, agent := t.branch, t.member.Agent.Name
	if b.Broken == "" && b.Agent != agent {
		return fmt.Sprintf("malformed event %d: it is addressed to %s, but the turn is %s's", t.hold.Ticket, agent, b.Agent)
	}
	return b.Broken
}

// close frees what the turn held in this process and in KV.
func (t *turn) close() {
	if t.interrupt != nil {
		t.interrupt(nil)
		t.watching.Wait()
		t.closeAssistant()
	}
	if t.paths != nil {
		t.paths.release()
	}
	if t.folder != nil {
		t.folder.done()
	}
	if t.claimed() {
		t.life.drop(t.hold.Claim)
	}
}

var errUnwanted = errors.New("the run has ended")

// mustLeave returns why the action must not be started, if it must not.
func (t *turn) mustLeave(action run.Action) error {
	if !t.run.Wanted(t.branch) {
		return errUnwanted
	}
	switch action.(type) {
	case run.AskModel, run.RunTool, run.RunProgram, run.RunFunction:
		if t.stop.steps.Err() != nil || t.taking.Err() != nil && !t.claimed() {
			return errStopping
		}
		return context.Cause(t.ctx)
	}
	return nil // it needs no work, so it belongs to the step that has just finished
}

// leave gives the turn back, so that another worker can go on at once.
func (t *turn) leave(cause error) error {
	if !t.claimed() {
		if errors.Is(cause, errUnwanted) {
			return nil
		}
		return errStopping
	}
	if _, err := t.quiet(); err != nil {
		return err
	}
	t.dismiss()
	t.paths.release()
	return t.record(events.TurnReleased{Reason: cause.Error()})
}

func (t *turn) do(action run.Action) error {
	if found := t.instructionsBefore(action); len(found) > 0 {
		action = run.Record{Data: t.branch.Instruct(found)}
	}
	if t.member.Kind().Converses && t.mustQuiet(action) {
		if changed, err := t.quiet(); changed || err != nil {
			return err
		}
		t.dismiss()
	}
	switch a := action.(type) {
	case run.Record:
		_, err := t.tryAppend(a.Data)
		return err
	case run.End:
		return t.end(a)
	case run.AskModel:
		if end := t.echoEnding(); end != nil {
			return t.do(end)
		}
		if admitted, err := t.admit(); !admitted {
			return err
		}
	case run.RunFunction:
		if !t.claimed() && !t.redelivered && len(t.member.Owns(t.branch)) == 0 && !t.backlog.isMixed() {
			return t.runFunction()
		}
	}
	if !t.claimed() {
		return t.claim() // and then decide again
	}
	switch a := action.(type) {
	case run.AskModel:
		if t.member.Kind().Converses {
			return t.converse()
		}
		return t.askModel()
	case run.RunTool:
		if t.isOwn(a.Call) {
			return t.allow(a.Call)
		}
		return t.runAsApproved(a)
	case run.AskApproval:
		return t.askApproval(a.Calls)
	case run.FanOut:
		return t.fanOut(a)
	case run.RunProgram:
		return t.runProgram()
	case run.RunFunction:
		return t.runFunction()
	}
	return fmt.Errorf("no way to carry out %T", action)
}

func (t *turn) end(end run.End) error {
	if end.To != "" {
		if err := t.syncAll(); err != nil { // max_hops counts every branch
			return err
		}
	}
	end.State = t.withEvidence(end.State)
	if t.branch.Progress.Files == nil {
		t.branch.Progress.Workspace = t.workspace // a turn without a claim has not said so yet
	}
	_, err := t.tryAppend(t.member.Seal(t.run, t.branch, end, time.Now()))
	if errors.Is(err, journal.ErrTooLarge) {
		_, err = t.tryAppend(t.run.Abort(t.branch, "the state has grown too large: "+err.Error()))
	}
	return err
}

func (t *turn) withEvidence(s handoff.State) handoff.State {
	if dir := t.dir(); dir != "" {
		s.Evidence = workspace.Observe(dir, s)
	}
	return s
}

// dir returns the folder that the turn works in, or "" if its files travel and were not fetched.
func (t *turn) dir() string {
	switch {
	case t.folder != nil:
		return t.folder.dir
	case t.branch.Progress.Files != nil:
		return ""
	}
	return t.workspace
}

// callContext returns the context of one call, which ends with the turn's time.
func (t *turn) callContext() (context.Context, context.CancelFunc) {
	left, limited := t.member.TimeLeft(t.branch, time.Now())
	if !limited {
		return context.WithCancel(t.ctx)
	}
	return context.WithTimeoutCause(t.ctx, left, errors.New("cut off: the turn ran past turn_timeout"))
}
