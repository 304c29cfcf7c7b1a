package rate

import (
	"maps"
	"slices"
	"time"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/run"
	"example.com/baton/pkg/team"
)

const (
	// lead is how long before its time a call is called forward, to claim its turn.
	lead = 250 * time.Millisecond
	// longestStart is how long a claimed turn waits for the moment that it has booked.
	longestStart = 2 * time.Second
	// poll is how often a worker looks while it waits for another, and refresh how often it shows that it lives.
	poll, refresh = 25 * time.Millisecond, time.Second
	// lineLasts is how long the line of a silent worker holds up the others.
	lineLasts = 3 * refresh
	// headStart favours a worker's own line within a priority, so that workers do not wait for each other at every call.
	headStart = time.Second
)

// record is what the workers share of one provider. Its times are by the bus's clock.
type record struct {
	Pace      pace             `json:"pace,omitzero"`
	Trouble   *trouble         `json:"trouble,omitzero"`
	Workers   map[string]share `json:"workers,omitempty"`
	Overtakes run.Overtakes    `json:"overtakes,omitzero"`
}

// share is one worker's part. It writes all of it each time, so a write that is lost or repeated does no harm.
type share struct {
	Calls int `json:"calls,omitzero"` // under way, if their number is limited
	// First is the first of its line, and Oldest the one that has waited longest.
	First  *run.Place `json:"first,omitzero"`
	Oldest *run.Place `json:"oldest,omitzero"`
	Seen   time.Time  `json:"seen"`
	Lapses time.Time  `json:"lapses"`
}

// call is a pass as a round sees it.
type call struct {
	pass   *Pass
	place  run.Place
	prompt int  // in tokens; 0 if not known yet
	probe  bool // it was called forward to find out whether the trouble is over
}

type booking struct {
	at     time.Time
	tokens int
	gap    time.Duration // to the next request
}

// report is what has become of a call. One of its parts is set, besides booked.
type report struct {
	booked        booking
	answered      bool
	failure       *outage.Provider
	prompt, reply int           // tokens used
	unused        time.Duration // the room that was kept for a call which was never sent
}

// calledForward is a call that leaves the line, with the room that is kept for it.
type calledForward struct {
	call
	room time.Duration
}

// round is one worker's visit to the record. It does no I/O and reads no clock.
type round struct {
	record
	worker string
	limits team.Rate
	lease  time.Duration
	now    time.Time
	// first is set until the worker has played a round with these limits. Only then are they taken up, or workers
	// that disagree would keep ending each other's pauses.
	first bool

	reports  []report
	starting []call
	line     []call // afterwards, those that still wait
	calls    int    // that are out of the line and have not ended

	booked     map[*Pass]booking // a starting call that is missing must queue again
	called     []calledForward
	turnedAway []call
	// again is how soon the next round is due, or 0 if only news calls for one.
	again time.Duration
}

func (r *round) play() {
	r.Pace.forget(r.now)
	if r.first {
		r.Pace.takeUp(r.limits, r.now)
	}
	maps.DeleteFunc(r.Workers, func(_ string, s share) bool { return r.now.After(s.Lapses) })
	if r.Trouble.stale(r.now) {
		r.Trouble = nil
	}
	for _, news := range r.reports {
		r.hear(news)
	}
	r.booked = map[*Pass]booking{}
	for _, c := range r.starting {
		r.start(c)
	}
	for len(r.line) > 0 && r.again == 0 {
		r.again = min(r.callNext(), refresh/2)
	}
	if r.Trouble.lasts(r.now) {
		r.turnedAway, r.line, r.again = r.line, nil, 0
	}
	r.post()
}

func (r *round) hear(news report) {
	switch {
	case news.failure != nil:
		if news.failure.Limited && !r.Trouble.toldToWait() && !news.booked.at.Before(r.Pace.Slowed) {
			r.Pace.slowDown(r.limits, r.now)
		}
		r.Trouble = r.Trouble.with(*news.failure, r.now)
	case news.answered:
		r.Pace.speedUp()
		if r.Trouble.endsWith(news.booked.at) {
			r.Trouble = nil
		}
	case news.unused > 0:
		r.Pace.NextCalled = r.Pace.NextCalled.Add(-news.unused)
	default:
		r.Pace.correct(r.limits, news.booked, news.prompt, news.reply)
	}
}

// start books the moment of a call, if that is near.
func (r *round) start(c call) {
	tokens := r.Pace.cost(c.prompt)
	at := latest(r.now, r.Pace.opens(r.limits, tokens))
	if r.limits.TokensPerMinute > 0 {
		r.Pace.Prompt = average(r.Pace.Prompt, c.prompt)
	}
	if at.Sub(r.now) <= longestStart && (c.probe || !r.Trouble.stopsCalls()) {
		r.Pace.book(r.limits, tokens, at)
		r.booked[c.pass] = booking{at, tokens, r.Pace.requestGap(r.limits)}
	}
}

// callNext calls the next of the line forward, or returns how long it must wait at least.
func (r *round) callNext() time.Duration {
	i, overtakes := r.next()
	if i < 0 || r.limits.Concurrent > 0 && r.callsUnderWay() >= r.limits.Concurrent {
		return poll
	}
	c := r.line[i]
	tokens := r.Pace.cost(c.prompt)
	opens := latest(r.now, r.Pace.NextCalled, r.Pace.opens(r.limits, tokens))
	due := opens.Add(-lead)
	c.probe = r.Trouble.stopsCalls()
	if c.probe {
		due = latest(due, r.Trouble.Probe)
	}
	if due.After(r.now) {
		return due.Sub(r.now)
	}
	if c.probe {
		r.Trouble.putOffProbe(r.now)
	}
	room := max(r.Pace.requestGap(r.limits), timeFor(tokens, r.limits.TokensPerMinute))
	if room > 0 {
		r.Pace.NextCalled = opens.Add(room)
	}
	r.line, r.called = slices.Delete(r.line, i, i+1), append(r.called, calledForward{c, room})
	r.calls, r.Overtakes = r.calls+1, overtakes
	return 0
}

// next returns the place in the line of the call that goes next, or -1 if that is another worker's, and the count of overtakes after it.
func (r *round) next() (int, run.Overtakes) {
	iFirst, iOldest := r.heads()
	first, oldest := r.line[iFirst].place, r.line[iOldest].place
	first.Since = first.Since.Add(-headStart)
	for worker, s := range r.Workers {
		if worker == r.worker || s.First == nil || s.Oldest == nil || r.now.Sub(s.Seen) > lineLasts {
			continue
		}
		if s.First.Before(first) {
			first, iFirst = *s.First, -1
		}
		if s.Oldest.Since.Before(oldest.Since) {
			oldest, iOldest = *s.Oldest, -1
		}
	}
	switch {
	case !first.Outranks(oldest):
		return iFirst, 0
	case r.Overtakes.Allow(oldest, r.now):
		return iFirst, r.Overtakes + 1
	}
	return iOldest, 0
}

// heads returns the places in the line of its first call and its oldest.
func (r *round) heads() (first, oldest int) {
	for i, c := range r.line {
		if c.place.Before(r.line[first].place) {
			first = i
		}
		if c.place.Since.Before(r.line[oldest].place.Since) {
			oldest = i
		}
	}
	return first, oldest
}

func (r *round) callsUnderWay() int {
	n := r.calls
	for worker, s := range r.Workers {
		if worker != r.worker {
			n += s.Calls
		}
	}
	return n
}

// post puts the worker's share in the record. One that has not changed is only renewed now and then.
func (r *round) post() {
	s := share{Seen: r.now, Lapses: r.now.Add(max(r.lease, lineLasts))}
	if r.limits.Concurrent > 0 {
		s.Calls = r.calls
	}
	if len(r.line) > 0 {
		first, oldest := r.heads()
		s.First, s.Oldest = new(r.line[first].place), new(r.line[oldest].place)
	}
	if s.Calls == 0 && s.First == nil {
		delete(r.Workers, r.worker)
		return
	}
	if r.again == 0 {
		r.again = refresh
	}
	old := r.Workers[r.worker]
	if old.Calls == s.Calls && samePlace(old.First, s.First) && samePlace(old.Oldest, s.Oldest) && r.now.Sub(old.Seen) < refresh {
		return
	}
	if r.Workers == nil {
		r.Workers = map[string]share{}
	}
	r.Workers[r.worker] = s
}

func samePlace(a, b *run.Place) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Priority == b.Priority && a.Since.Equal(b.Since)
}

// calm reports whether calls need no rounds: there is no limit, and the server has given no cause for one.
func (r *round) calm() bool {
	return r.limits == team.Rate{} && r.Trouble == nil && r.Pace.Gap == 0 && len(r.line) == 0
}
