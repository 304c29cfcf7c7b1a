package agent

import (
	"errors"

	"github.com/rs/zerolog"

	"example.com/baton/internal/journal"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

// tryAppend appends a decision. If somebody appended first, it reads that instead, and the decision must be made again.
func (t *turn) tryAppend(d events.Data) (stored bool, err error) {
	if t.stop.steps.Err() != nil {
		t.stop.pullers.Wait() // or the event could be sent to this worker just as it stops listening
	}
	e := t.branch.Event(d)
	if !t.claimed() { // it is the claim, or part of a turn that needs none
		e.TeamVersion = t.member.Team.Version
	}
	write := t.journal.Write
	switch d.(type) {
	case events.Handoff, events.RunEnded: // large, and no step is decided from this fold again
		write = t.journal.WriteLast
	}
	e, err = write(t.stop.bus, e, t.branch.Last)
	switch {
	case errors.Is(err, journal.ErrConflict):
		return false, t.sync()
	case err != nil:
		return false, err
	}
	t.branch.Apply(e)
	t.known.Store(e.Seq)
	logEvent(t.log, e)
	return true, nil
}

// record appends what has happened, past any request that came meanwhile, unless the turn was lost.
func (t *turn) record(d events.Data) error {
	for t.mine() {
		if stored, err := t.tryAppend(d); stored || err != nil || !run.Stands(d) {
			return err
		}
	}
	return nil
}

func (t *turn) sync() error {
	err := t.journal.Sync(t.stop.bus, t.branch)
	t.known.Store(t.branch.Last)
	if err != nil || t.branch.IsMain() || !t.branch.Exists() || t.branch.Ended() {
		return err
	}
	return t.syncOthers()
}

// syncOthers reads what a parallel branch depends on: its ancestors, and under a spend limit all branches.
func (t *turn) syncOthers() error {
	if t.member.LimitsSpend() {
		return t.syncAll()
	}
	return t.run.ReadAncestors(t.branch, t.journal.Reader(t.stop.bus))
}

// syncAll reads the other branches, but leaves this one's fold to its own appends.
func (t *turn) syncAll() error {
	if t.branch.IsMain() {
		return nil
	}
	return t.run.ReadLive(t.branch, t.journal.Reader(t.stop.bus))
}

func logEvent(log zerolog.Logger, e events.Event) {
	switch d := e.Data.(type) {
	case events.Handoff:
		log.Info().Str("to", e.To).Msg("handed off")
	case events.RunEnded:
		log.Info().Str("status", string(d.Status)).Str("cause", events.Shorten(d.Error, 300)).Msg("run ended")
	case events.Trigger:
		log.Info().Str("kind", string(d.Kind)).Str("detail", d.Detail).Msg("trigger")
	case events.ApprovalRequested:
		log.Info().Str("for", "approval").Msg("waiting for a person")
	case events.QuestionAsked:
		log.Info().Str("for", "an answer").Msg("waiting for a person")
	case events.TurnPaused:
		log.Info().Str("for", d.Reason).Time("until", d.Until).Msg("waiting")
	case events.ModelFailed:
		log.Warn().Str("cause", d.Error).Msg("model call failed")
	case events.ToolFinished:
		log.Debug().Str("tool", d.Name).Bool("success", d.Success).Msg(e.Type())
	default:
		log.Debug().Msg(e.Type())
	}
}
