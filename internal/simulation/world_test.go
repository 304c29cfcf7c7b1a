// Package simulation plays whole runs against internal/run, one seeded schedule at a time.
//
// Every decision, every fold and the codec are the product's own. The log, the queues and the thin
// loops of workers, coordinators and operators are models of theirs, which pause at each read and
// append. So a schedule can put a crash, a freeze, a redelivery or a stale answer anywhere.
package simulation

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"example.com/baton/internal/run"
	"example.com/baton/pkg/events"
)

const (
	runID = "r"
	// stormTicks is how long faults go on. After that the run must come to its end within maxTicks.
	stormTicks = 600
	maxTicks   = 30_000
)

type world struct {
	random *rand.Rand
	now    time.Time
	ticks  int

	log      []events.Event // as a reader gets them
	branches map[string][]events.Event
	queue    []*ticket
	actors   []*actor

	// lossy queues drop deliveries, and only they get a sweeper.
	lossy       bool
	retries     int // that the operator may still ask for
	messages    int // that the operator has sent
	operating   bool
	hasStanding bool
	downUntil   time.Time // of the provider
	names       int
	spared      map[string]bool
	promises    *promises
	seen        map[string]int // how often each kind of thing has happened
}

// A ticket is a message of the log in its queue.
type ticket struct {
	run.Delivery
	acked bool
	held  int // by how many actors
}

// An actor is a process at work on one thing. It runs only between two pauses.
type actor struct {
	*world
	resume      func() (struct{}, bool)
	kill        func()
	yield       func(struct{}) bool
	claim       string
	frozenUntil int
}

// A violation is a broken promise. It ends the schedule.
type violation string

func violate(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

type killed struct{}

func newWorld(seed uint64, seen map[string]int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1e9, 0).UTC(), branches: map[string][]events.Event{}, promises: newPromises(), seen: seen, spared: map[string]bool{}}
	w.lossy, w.retries = w.oneIn(5), w.random.IntN(3)
	return w
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// strikes reports whether a fault happens now. Each schedule is spared
// some kinds, since one fault can undo another: a second delivery hides a lost one.
func (w *world) strikes(fault string, oneIn int) bool {
	if _, drawn := w.spared[fault]; !drawn {
		w.spared[fault] = w.oneIn(3)
	}
	if w.spared[fault] || w.ticks > stormTicks || !w.oneIn(oneIn) {
		return false
	}
	w.seen[fault]++
	return true
}

func pick[T any](w *world, list []T) T { return list[w.random.IntN(len(list))] }

func (w *world) name(kind string) string {
	w.names++
	return fmt.Sprint(kind, "-", w.names)
}

// spawn starts an actor, and lets it run to its first pause.
func (w *world) spawn(work func(*actor)) {
	a := &actor{world: w}
	a.resume, a.kill = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			w.actors = slices.DeleteFunc(w.actors, func(other *actor) bool { return other == a })
			if p := recover(); p != nil && p != (killed{}) {
				panic(p)
			}
		}()
		a.yield = yield
		work(a)
	})
	w.actors = append(w.actors, a)
	a.resume()
}

func (a *actor) pause() {
	if !a.yield(struct{}{}) {
		panic(killed{})
	}
}

// play runs until the run has ended, the operator is content, and every delivery is settled.
func (w *world) play() {
	for ; len(w.actors) > 0 || len(w.open()) > 0 || !w.promises.run.Main().Ended() || w.mayRetry(); w.ticks++ {
		if w.ticks > maxTicks {
			s := w.promises.run.Status()
			violate("every run ends: it is %s and waits for %q, with %d open deliveries", s.Status, s.WaitingFor, len(w.open()))
		}
		w.now = w.now.Add(time.Millisecond)
		w.skipPause()
		w.trouble()
		w.operate()
		if idle := slices.DeleteFunc(w.open(), func(t *ticket) bool { return t.held > 0 }); len(idle) > 0 && (len(w.actors) == 0 || w.oneIn(4)) {
			w.deliver(pick(w, idle))
		}
		if w.lossy && w.oneIn(50) {
			w.spawn((*actor).sweep)
		}
		if len(w.actors) > 0 {
			if a := pick(w, w.actors); a.frozenUntil <= w.ticks {
				a.resume()
			}
		}
	}
}

func (w *world) trouble() {
	switch {
	case len(w.actors) > 0 && w.strikes("a crash", 60):
		pick(w, w.actors).kill()
	case len(w.actors) > 0 && w.strikes("a freeze", 80):
		pick(w, w.actors).frozenUntil = w.ticks + w.random.IntN(80)
	case len(w.queue) > 0 && w.strikes("a second delivery", 25):
		w.deliver(w.queue[max(0, len(w.queue)-1-w.random.IntN(4))])
	case len(w.queue) > 0 && w.lossy && w.strikes("a lost delivery", 30):
		pick(w, w.queue).acked = true
	case w.strikes("an outage", 250):
		w.downUntil = w.now.Add(pick(w, []time.Duration{time.Second, 20 * time.Second, 2 * patience}))
	case len(w.open()) > 0 && w.strikes("an overtake", 60):
		w.overtake(pick(w, w.open()))
	case w.strikes("a long wait", 1500):
		w.now = w.now.Add(40 * time.Minute)
	}
}

func (w *world) open() []*ticket {
	return slices.DeleteFunc(slices.Clone(w.queue), func(t *ticket) bool { return t.acked })
}

func (w *world) deliver(t *ticket) {
	t.held++
	w.spawn(func(a *actor) {
		defer func() { t.held-- }()
		handle := a.work
		if t.To == events.Coordinator {
			handle = a.steer
		}
		if handle(t.Delivery) == run.Settle {
			a.pause()
			t.acked = true
		}
	})
}

func (w *world) close() {
	for len(w.actors) > 0 {
		w.actors[0].kill()
	}
}
