//go:build linux

package chaos

import (
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

// form is how much a test does: in each round it sends a batch of tasks, and then causes a fault.
type form struct{ rounds, batch int }

func chosenForm(t *testing.T) form {
	t.Helper()
	switch name := os.Getenv("BATON_TEST_CHAOS"); name {
	case "":
		t.Skip("set BATON_TEST_CHAOS to short or long to run real processes under faults")
	case "long":
		return form{rounds: 50, batch: 20}
	case "short":
	default:
		t.Fatalf("BATON_TEST_CHAOS is %q: want short or long", name)
	}
	return form{rounds: 8, batch: 10}
}

func seeded(t *testing.T) *rand.Rand {
	seed := rand.Uint64N(1e9)
	if given := os.Getenv("BATON_TEST_SEED"); given != "" {
		seed = Must(strconv.ParseUint(given, 10, 64))(t)
	}
	t.Logf("BATON_TEST_SEED=%d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// fault breaks something, and returns how to mend it.
type fault struct {
	name  string
	lasts time.Duration // at least, and up to half as long again
	cause func(*world, *rand.Rand) (mend func())
}

// pastTakeover is long enough for a silent worker to be replaced.
const pastTakeover = 2 * lease

var (
	killWorker = fault{"kill a worker", lease / 3, func(w *world, r *rand.Rand) func() { return kill(pick(r, w.workers)) }}
	killAll    = fault{"kill all workers and coordinators", lease / 3, func(w *world, _ *rand.Rand) func() {
		return both(kill(w.workers...), kill(w.coordinators...))
	}}
	pauseWorker      = fault{"pause a worker", pastTakeover, func(w *world, r *rand.Rand) func() { return pause(pick(r, w.workers)) }}
	killCoordinator  = fault{"kill a coordinator", lease / 3, func(w *world, r *rand.Rand) func() { return kill(pick(r, w.coordinators)) }}
	pauseCoordinator = fault{"pause a coordinator", pastTakeover, func(w *world, r *rand.Rand) func() { return pause(pick(r, w.coordinators)) }}
	killLeader       = fault{"kill the log's server", lease, func(w *world, _ *rand.Rand) func() { return kill(w.leader()) }}
	killBoth         = fault{"kill the log's server and a worker", lease, func(w *world, r *rand.Rand) func() {
		return both(kill(w.leader()), kill(pick(r, w.workers)))
	}}
	cutWorker = fault{"cut off a worker", pastTakeover, func(w *world, r *rand.Rand) func() { return cut(r, w.links[pick(r, w.workers)]) }}
	cutServer = fault{"cut off a server", pastElection, func(w *world, r *rand.Rand) func() { return cut(r, w.links[pick(r, w.servers)]) }}
	// The leader's clients stay with it, and it goes on answering them until it finds itself alone.
	cutRoutes = fault{"cut the leader's routes", pastElection, func(w *world, r *rand.Rand) func() { return cut(r, w.routes[w.leader()]) }}
)

// pastElection is long enough for most elections.
const pastElection = 7 * time.Second

func pick(r *rand.Rand, from []*process) *process { return from[r.IntN(len(from))] }

func both(first, second func()) func() { return func() { first(); second() } }

func kill(victims ...*process) (mend func()) {
	for _, p := range victims {
		p.kill()
	}
	return func() {
		for _, p := range victims {
			p.start()
		}
	}
}

func pause(p *process) (mend func()) {
	p.signal(syscall.SIGSTOP)
	return func() { p.signal(syscall.SIGCONT) }
}

// cut holds up the links. When they are mended, what was held is either lost or delivered late.
func cut(r *rand.Rand, links []*natstest.Proxy) (mend func()) {
	heal := []func(*natstest.Proxy){(*natstest.Proxy).Release, (*natstest.Proxy).Reset}[r.IntN(2)]
	for _, link := range links {
		link.Hold()
	}
	return func() {
		for _, link := range links {
			heal(link)
		}
	}
}

// torment deals the faults like cards, so that each comes up. Runs of earlier rounds are still open during later ones.
func (w *world) torment(f form, faults ...fault) (batched int) {
	r, began := seeded(w.t), time.Now()
	for round := range f.rounds {
		if round%len(faults) == 0 {
			r.Shuffle(len(faults), func(i, k int) { faults[i], faults[k] = faults[k], faults[i] })
		}
		next := faults[round%len(faults)]
		w.drain(f.batch, w.mustLive)
		w.submit(f.batch * 7 / 10)
		w.sendParcels(f.batch * 3 / 10)
		w.awaitWork((5 + r.IntN(20)) * f.batch)
		w.t.Logf("%5.1fs, %2d runs open: %s", time.Since(began).Seconds(), w.open.Load(), next.name)
		mend := next.cause(w, r)
		time.Sleep(next.lasts + time.Duration(r.Int64N(int64(next.lasts/2))))
		mend()
	}
	w.drain(0, w.mustLive)
	seen := w.audit()
	if seen.takeovers == 0 {
		w.t.Error("no turn was taken over, so the faults have tested little")
	}
	return seen.batched
}

func TestOneServer(t *testing.T) {
	f := chosenForm(t)
	t.Parallel()
	w := newWorld(t)
	w.startSingle(3)
	w.torment(f, killWorker, killAll, pauseWorker, pauseWorker, killCoordinator, pauseCoordinator, killLeader, killBoth)
}

// With many runs on one worker, its appends go in batches, and the kills fall among them.
func TestBusyServer(t *testing.T) {
	f := chosenForm(t)
	t.Parallel()
	w := newWorld(t)
	w.startSingle(1)
	if w.torment(form{rounds: f.rounds / 2, batch: 40}, killBoth, killLeader, killLeader, killWorker) == 0 {
		t.Error("no append went in a batch")
	}
}

func TestCluster(t *testing.T) {
	f := chosenForm(t)
	t.Parallel()
	w := newWorld(t)
	w.startCluster()
	w.torment(f, killWorker, pauseWorker, killCoordinator, killLeader, killBoth, cutWorker, cutServer, cutRoutes)
}
