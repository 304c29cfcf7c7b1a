package run

import (
	"cmp"
	"fmt"
	"time"

	"example.com/baton/internal/outage"
	"example.com/baton/pkg/events"
)

const (
	// longestRetry is the longest wait that a server asks for in passing. A longer one is a usage limit.
	longestRetry = 5 * time.Minute
	// limitAfter is how long a server must refuse calls before an agent's on_limit takes over.
	limitAfter = time.Minute
)

// Patience is how long a turn waits for its provider.
type Patience struct {
	For time.Duration
	// Given is set if the team says so. Otherwise a usage limit that names its end is waited out, however long.
	Given bool
}

// InOutage decides for a turn whose model cannot be asked now. chance, from 0 to 1, spreads the turns that wait together.
func (r Rules) InOutage(b *Branch, o outage.Provider, patience Patience, chance float64, now time.Time) Action {
	t := &b.Turn
	since := cmp.Or(t.OutageBegan, now.UTC())
	waited, givesUp := now.Sub(since), since.Add(patience.For)
	hopeless := !now.Add(o.Wait).Before(givesUp)
	_, spareIsSpent := b.limited()[r.Agent.OnLimit]
	hasSpare := r.Agent.OnLimit != "" && !spareIsSpent
	switch {
	case t.Trigger != nil && (hopeless || !t.wrapUpCanWait()):
		return Record{events.ModelFailed{Error: o.Cause}}
	case t.Trigger != nil:
	case o.Limited && o.Wait > longestRetry && (hasSpare || !patience.Given):
		return Record{events.ModelFailed{Error: o.Cause, Limit: true, Until: now.Add(o.Wait).UTC()}}
	case o.Limited && hasSpare && (hopeless || waited+o.Wait >= limitAfter):
		return Record{events.ModelFailed{Error: o.Cause, Limit: true}}
	case hopeless && r.Agent.OnError != "":
		return Record{events.Trigger{Kind: events.ErrorsTrigger, Detail: gaveUp(o, waited, patience)}}
	case hopeless:
		return ModelFailure(b, gaveUp(o, waited, patience))
	}
	until := Earliest(now.Add(o.Wait+nextLook(waited, chance)), givesUp)
	paused := b.pause(fmt.Sprintf("provider %s (%s)", r.Agent.Provider, events.Shorten(o.Cause, 300)), until, now)
	paused.Since = since
	return Record{paused}
}

// NeedsClaim reports whether what [Rules.InOutage] has decided is for the turn's holder alone to record.
func NeedsClaim(a Action) bool {
	record, _ := a.(Record)
	_, failed := record.Data.(events.ModelFailed)
	return failed
}

// wrapUpCanWait reports whether the model's own account of a turn is worth more than a prompt handoff.
func (t *Turn) wrapUpCanWait() bool {
	return t.Request == nil && (t.Trigger.Kind == events.ContextTrigger || t.Trigger.Kind == events.PhaseTrigger)
}

// nextLook doubles at first. Later it grows with the outage, so that a long one does not fill the log.
func nextLook(waited time.Duration, chance float64) time.Duration {
	longest := min(max(20*time.Second, waited/10), 2*time.Minute)
	pause := min(max(2*time.Second, waited), longest)
	return time.Duration(float64(pause) * (1 + chance) / 2)
}

func gaveUp(o outage.Provider, waited time.Duration, patience Patience) string {
	if waited < patience.For {
		return fmt.Sprintf("it asks for a wait of %s, and its patience is %s: %s", o.Wait.Round(time.Second), patience.For, o.Cause)
	}
	return fmt.Sprintf("gave up after its patience of %s: %s", patience.For, o.Cause)
}
