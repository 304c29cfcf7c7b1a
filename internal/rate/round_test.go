package rate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/baton/internal/outage"
	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

var epoch = time.Unix(1e9, 0).UTC()

// world plays workers' rounds against a server, in virtual time. Claims, requests and replies take random times.
type world struct {
	random  *rand.Rand
	limits  team.Rate
	refuse  func(w *world, tokens int) *outage.Provider
	now     time.Time
	stored  record
	workers []*worker
	agenda  []due

	jobs     map[*Pass]*job
	accepted []booking
	done     []*job
	refused  int
	open     int // requests at the server
}

type due struct {
	at time.Time
	do func()
}

type worker struct {
	round
	dead bool
	wake time.Time
}

type job struct {
	call
	tokens int
	ended  time.Time
}

func newWorld(seed uint64, limits team.Rate, refuse func(*world, int) *outage.Provider) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), limits: limits, refuse: refuse, now: epoch, jobs: map[*Pass]*job{}}
	for i := range 3 {
		w.workers = append(w.workers, &worker{round: round{worker: fmt.Sprint(i)}})
	}
	return w
}

func (w *world) after(d time.Duration, do func()) {
	at := w.now.Add(d)
	i, _ := slices.BinarySearchFunc(w.agenda, at, func(d due, at time.Time) int { return cmp.Or(d.at.Compare(at), -1) })
	w.agenda = slices.Insert(w.agenda, i, due{at, do})
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

func (w *world) submit(n int, p events.Priority) {
	for range n {
		j := &job{call: call{pass: &Pass{}, place: run.Place{Priority: p, Since: w.now}}, tokens: 200 + w.random.IntN(1800)}
		w.jobs[j.pass] = j
		w.join(j)
	}
}

func (w *world) join(j *job) {
	alive := slices.DeleteFunc(slices.Clone(w.workers), func(k *worker) bool { return k.dead })
	k := alive[w.random.IntN(len(alive))]
	k.line = append(k.line, j.call)
	w.wake(k, 0)
}

func (w *world) wake(k *worker, in time.Duration) {
	at := w.now.Add(in)
	k.wake = at
	w.after(in, func() {
		if !k.dead && k.wake.Equal(at) {
			k.wake = time.Time{}
			w.visit(k)
		}
	})
}

func (w *world) visit(k *worker) {
	r := round{worker: k.worker, limits: w.limits, lease: 15 * time.Second, now: w.now, reports: k.reports, starting: k.starting, line: k.line, calls: k.calls}
	r.record = w.stored
	r.play()
	w.stored = r.record
	k.reports, k.starting, k.line, k.calls = nil, nil, r.line, r.calls
	if r.again > 0 {
		w.wake(k, r.again)
	}
	for _, c := range r.turnedAway {
		w.after(r.Trouble.outage(w.now).Wait+time.Second+w.upTo(10*time.Second), func() { w.join(w.jobs[c.pass]) })
	}
	for _, c := range r.called {
		w.after(w.upTo(300*time.Millisecond), func() { // the claim, which makes the size known
			j := w.jobs[c.pass]
			j.prompt, c.prompt = j.tokens*9/10, j.tokens*9/10
			k.starting = append(k.starting, c.call)
			w.wake(k, 0)
		})
	}
	for _, c := range r.starting {
		j := w.jobs[c.pass]
		if booked, ok := r.booked[c.pass]; ok {
			w.after(booked.at.Sub(w.now)+w.upTo(20*time.Millisecond), func() { w.request(k, j, booked) })
		} else {
			w.end(k)
			w.join(j)
		}
	}
}

func (w *world) end(k *worker, news ...report) {
	k.calls--
	k.reports = append(k.reports, news...)
	w.wake(k, 0)
}

func (w *world) request(k *worker, j *job, booked booking) {
	if failure := w.refuse(w, j.tokens); failure != nil {
		w.refused++
		w.end(k, report{booked: booked, failure: failure})
		w.join(j)
		return
	}
	w.accepted = append(w.accepted, booking{at: w.now, tokens: j.tokens})
	w.open++
	w.after(50*time.Millisecond+w.upTo(time.Second), func() {
		w.open--
		j.ended, w.done = w.now, append(w.done, j)
		w.end(k, report{booked: booked, answered: true}, report{booked: booked, prompt: j.tokens - 50, reply: 50})
	})
}

// play returns how long it took until nothing was left to do.
func (w *world) play(t *testing.T) time.Duration {
	t.Helper()
	for len(w.agenda) > 0 && w.now.Sub(epoch) < time.Hour {
		next := w.agenda[0]
		w.agenda, w.now = w.agenda[1:], next.at
		next.do()
	}
	Equal(t, "calls answered", len(w.done), len(w.jobs))
	return w.done[len(w.done)-1].ended.Sub(epoch)
}

func (w *world) inLast(span time.Duration) (calls, tokens int) {
	for _, b := range w.accepted {
		if w.now.Sub(b.at) < span {
			calls, tokens = calls+1, tokens+b.tokens
		}
	}
	return calls, tokens
}

func tooMany(refused bool) *outage.Provider {
	if refused {
		return &outage.Provider{Cause: "HTTP 429", Limited: true}
	}
	return nil
}

func twoASecond(w *world, _ int) *outage.Provider {
	calls, _ := w.inLast(time.Second)
	return tooMany(calls >= 2)
}

func TestTheServersLimitIsKeptAndUsed(t *testing.T) {
	for name, c := range map[string]struct {
		limits      team.Rate
		refuse      func(*world, int) *outage.Provider
		mostRefused int
		longest     time.Duration
	}{
		"requests": {team.Rate{RequestsPerMinute: 120}, twoASecond, 0, 85 * time.Second},
		"tokens": {team.Rate{TokensPerMinute: 40_000}, func(w *world, tokens int) *outage.Provider {
			_, spent := w.inLast(time.Minute)
			return tooMany(spent+tokens > 40_000)
		}, 2, 320 * time.Second},
		"at once": {team.Rate{Concurrent: 4}, func(w *world, _ int) *outage.Provider { return tooMany(w.open >= 4) }, 0, 35 * time.Second},
		// All but two of the first wave are refused, since nothing is known before it.
		"untold": {team.Rate{}, twoASecond, 150 + 30, 150 * time.Second},
	} {
		for seed := range uint64(5) {
			w := newWorld(seed, c.limits, c.refuse)
			w.submit(150, "")
			if took := w.play(t); w.refused > c.mostRefused || took > c.longest {
				t.Errorf("%s, seed %d: %d calls were refused in %s", name, seed, w.refused, took)
			}
		}
	}
}

func TestAChangedRateHoldsAtOnce(t *testing.T) {
	slow := team.Rate{RequestsPerMinute: 1, TokensPerMinute: 100}
	for name, c := range map[string]struct {
		limits team.Rate
		first  bool
		called int
	}{
		"raised":                    {team.Rate{RequestsPerMinute: 600, TokensPerMinute: 100_000}, true, 1},
		"removed":                   {team.Rate{}, true, 1},
		"the same in a newcomer":    {slow, true, 0},
		"in a worker that dissents": {team.Rate{RequestsPerMinute: 600}, false, 0},
		"raised too little":         {team.Rate{TokensPerMinute: 200}, true, 0},
	} {
		r := round{limits: c.limits, first: c.first, now: epoch.Add(time.Second), line: []call{{prompt: 50}}}
		r.Pace.NextCalled = epoch.Add(time.Minute)
		r.Pace.book(slow, 1000, epoch)
		r.play()
		Equal(t, "calls let through, with a rate "+name, len(r.called), c.called)
	}
}

func TestChanceRefusalsDoNotHaltTheCalls(t *testing.T) {
	w := newWorld(1, team.Rate{}, func(w *world, _ int) *outage.Provider { return tooMany(w.random.IntN(10) == 0) })
	for i := range 600 {
		w.after(time.Duration(i)*2*time.Second, func() { w.submit(1, "") })
	}
	if took := w.play(t); took > 22*time.Minute {
		t.Errorf("calls that came over 20 minutes took %s", took)
	}
}

func TestOneProbeFindsOutForAll(t *testing.T) {
	const lasts = 3 * time.Minute
	w := newWorld(1, team.Rate{RequestsPerMinute: 600}, func(w *world, _ int) *outage.Provider {
		if w.now.Sub(epoch) < lasts {
			return &outage.Provider{Cause: "HTTP 503"}
		}
		return nil
	})
	w.submit(200, "")
	if took := w.play(t); w.refused > 55 || took > lasts+45*time.Second {
		t.Errorf("%d calls met the outage, and all were done after %s", w.refused, took)
	}
}

func TestAWaitThatIsAskedForHoldsEveryWorker(t *testing.T) {
	w := newWorld(1, team.Rate{RequestsPerMinute: 60}, func(w *world, _ int) *outage.Provider {
		if w.refused == 0 {
			return &outage.Provider{Cause: "HTTP 429", Limited: true, Wait: 400 * time.Second}
		}
		return nil
	})
	w.submit(20, "")
	w.play(t)
	if first := w.accepted[0].at.Sub(epoch); first < 400*time.Second || first > 415*time.Second {
		t.Errorf("the next request came after %s", first)
	}
}

func TestPriorityOrdersTheCallsOfAllWorkersAndStarvesNobody(t *testing.T) {
	w := newWorld(1, team.Rate{RequestsPerMinute: 120}, twoASecond)
	w.submit(10, events.LowPriority)
	w.submit(10, "")
	w.after(time.Second, func() { w.submit(200, events.HighPriority) })
	w.play(t)
	var order string
	for _, j := range w.done {
		order += string(cmp.Or(j.place.Priority, "normal")[0])
	}
	Contains(t, order[:20], "hhhhhhhhhhhh")
	Lacks(t, order[20:90], "hhhhhhhh")
	Lacks(t, order[130:], "l", "n")
}

func TestADeadWorkerHoldsNothingForLong(t *testing.T) {
	w := newWorld(1, team.Rate{Concurrent: 2}, func(*world, int) *outage.Provider { return nil })
	dead := w.workers[0]
	dead.calls, dead.line = 2, []call{{place: run.Place{Priority: events.HighPriority, Since: epoch}}}
	w.visit(dead)
	dead.dead = true
	w.submit(4, "")
	if took := w.play(t); took < 15*time.Second || took > 20*time.Second {
		t.Errorf("with a lease of 15s, the calls took %s", took)
	}
	Equal(t, "workers left in the record", len(w.stored.Workers), 0)
}
