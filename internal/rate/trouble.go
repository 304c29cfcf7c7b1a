package rate

import (
	"time"

	"example.com/baton/internal/outage"
)

// trouble is what is known of a server that has failed since its last answer. Its methods take nil for none.
type trouble struct {
	outage.Provider
	// Failures counts the calls that have failed, from Since to Last.
	Failures int       `json:"failures"`
	Since    time.Time `json:"since"`
	Last     time.Time `json:"last"`
	// Until is the end of the wait that the server has asked for, if it has.
	Until time.Time `json:"until,omitzero"`
	// Probe is when one call may find out for all.
	Probe time.Time `json:"probe"`
}

// with returns the trouble after one more failure.
func (t *trouble) with(failure outage.Provider, now time.Time) *trouble {
	// An account may be upgraded, so even a day's wait is tested now and then.
	const longestUntested = 15 * time.Minute
	if t == nil {
		t = &trouble{Since: now}
	}
	t.Provider, t.Last = failure, now
	t.Failures++
	if failure.Wait > 0 {
		t.Until = latest(t.Until, now.Add(failure.Wait))
	}
	if left := t.Until.Sub(now); left > 0 {
		t.Probe = now.Add(min(left, longestUntested))
	} else {
		t.putOffProbe(now)
	}
	return t
}

// putOffProbe spaces the probes. The next does not wait for this one's end, which a silent server would delay by minutes.
func (t *trouble) putOffProbe(now time.Time) {
	t.Probe = now.Add(min(max(now.Sub(t.Since)/4, time.Second), 5*time.Second))
}

// toldToWait reports whether the server itself wants no calls.
func (t *trouble) toldToWait() bool { return t != nil && (t.Limited || !t.Until.IsZero()) }

// stopsCalls reports whether only probes may pass. A failure or two may be chance.
func (t *trouble) stopsCalls() bool { return t.toldToWait() || t != nil && t.Failures >= 3 }

// lasts reports whether turns had better park than stay in line.
func (t *trouble) lasts(now time.Time) bool {
	if t.toldToWait() {
		return t.Until.Sub(now) > 3*time.Second || t.Last.Sub(t.Since) > 15*time.Second
	}
	return t.stopsCalls()
}

// endsWith reports whether an answer to a call sent at that time shows that the trouble is over.
func (t *trouble) endsWith(sent time.Time) bool { return !t.toldToWait() || !sent.Before(t.Last) }

// stale reports whether nobody has asked for so long that nothing is known any more.
func (t *trouble) stale(now time.Time) bool {
	return t != nil && now.Sub(latest(t.Last, t.Until)) > 5*time.Minute
}

func (t *trouble) outage(now time.Time) *outage.Provider {
	o := t.Provider
	o.Wait = max(0, t.Until.Sub(now))
	return &o
}
