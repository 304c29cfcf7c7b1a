package kvstate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
)

type outcome int

const (
	done outcome = iota
	blocked
	lost
	unknown // the caller died, or an acknowledgement did: it may have landed
)

// history records concurrent calls for the linearizability checker.
type history struct {
	t          *testing.T
	clock      atomic.Int64
	mutex      sync.Mutex
	operations []porcupine.Operation
	counts     [unknown + 1]int
}

// record runs a call, whose input it reads afterwards.
func (h *history) record(input any, call func() error) outcome {
	began, operation := time.Now(), porcupine.Operation{Input: input, Call: h.clock.Add(1)}
	err := call()
	operation.Return = h.clock.Add(1)
	_, conflict := errors.AsType[*ConflictError](err)
	result, copies := done, 1
	switch {
	case time.Since(began) >= attemptTimeout:
		result, copies = unknown, 2 // it was sent again, and both may have landed
	case errors.Is(err, context.DeadlineExceeded):
		result = unknown
	case errors.Is(err, ErrLeaseLost):
		result = lost
	case conflict || errors.Is(err, ErrConflict):
		result = blocked
	case err != nil:
		h.t.Error(err)
	}
	operation.Output = result
	if result == unknown {
		operation.Return = math.MaxInt64
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for range copies {
		h.operations = append(h.operations, operation)
	}
	h.counts[result]++
	return result
}

func (h *history) check(model porcupine.NondeterministicModel) {
	h.t.Helper()
	h.t.Logf("done, blocked, lost, unknown: %v", h.counts)
	if h.counts[done] == 0 || h.counts[blocked] == 0 {
		h.t.Fatal("the history has no contention to check")
	}
	if result := porcupine.CheckOperationsTimeout(model.ToModel(), h.operations, time.Minute); result != porcupine.Ok {
		h.t.Fatalf("the history is not shown to be linearizable: %s", result)
	}
}

const holderCount = 3

// The model knows nothing of patterns: each claim is a set of bits.
var claims = []struct {
	pattern, path string
	bits          int
}{{"src/a", "src/a/x", 0b01}, {"src/b/*.go", "src/b/x.go", 0b10}, {"src/**", "src/a/x", 0b11}}

type leaseCall struct {
	verb          string
	holder, claim int
	token         uint64
	mortal        bool // its TTL is so short that it may lapse at any moment
}

type slot struct {
	token  uint64
	bits   int // 0: not held
	mortal bool
}

type slots [holderCount]slot

// apply returns the state after a call with that outcome, and whether the outcome is allowed.
func (s slots) apply(c leaseCall, result outcome) (slots, bool) {
	own, bits := s[c.holder], claims[c.claim].bits
	switch c.verb {
	case "release":
		if own.bits != 0 && own.token <= c.token {
			s[c.holder] = slot{token: c.token}
		}
		return s, result == done
	case "renew", "write":
		current := own.token == c.token && own.bits != 0
		return s, current && result == done || !current && result == lost
	}
	if own.token > c.token {
		return s, result == lost
	}
	after, mayBlock, mustBlock := s, false, false
	for i, other := range s {
		if i != c.holder && other.bits&bits != 0 {
			mayBlock, mustBlock = true, mustBlock || !other.mortal
			after[i] = slot{token: other.token}
		}
	}
	if result == done {
		after[c.holder] = slot{c.token, bits, c.mortal}
		return after, !mustBlock
	}
	return s, result == blocked && mayBlock
}

var leaseModel = porcupine.NondeterministicModel{
	Init: func() []any { return []any{slots{}} },
	Step: func(state, input, output any) (next []any) {
		result := output.(outcome)
		if result == unknown {
			next, result = []any{state}, done
		}
		if after, ok := state.(slots).apply(input.(leaseCall), result); ok {
			next = append(next, after)
		}
		return next
	},
}

// actAsHolders plays one worker after another. Workers share holders, so they
// replace each other; some pause past their TTL, and some die holding the lease.
func actAsHolders(ctx context.Context, s *Store, h *history, tokens *atomic.Uint64, random *rand.Rand) {
	const shortTTL = 5 * time.Millisecond
	for life := range 25 {
		c := leaseCall{holder: random.IntN(holderCount), claim: random.IntN(len(claims)), token: tokens.Add(1), mortal: random.IntN(3) > 0}
		l := lease(fmt.Sprint("run", c.holder), c.token, long, claims[c.claim].pattern)
		if c.mortal {
			l.TTL = shortTTL
		}
		do := func(ctx context.Context, verb string, method func(context.Context, Lease) error) bool {
			c.verb = verb
			return h.record(c, func() error { return method(ctx, l) }) == done
		}
		write := func(ctx context.Context, l Lease) error { return s.CheckWrite(ctx, l, claims[c.claim].path) }
		if life == 20 { // killed in the middle of a request
			dying, cancel := context.WithTimeout(ctx, time.Duration(random.IntN(2000))*time.Microsecond)
			do(dying, "acquire", s.Acquire)
			cancel()
			continue
		}
		if !do(ctx, "acquire", s.Acquire) {
			continue
		}
		do(ctx, "write", write)
		switch fate := random.IntN(3); {
		case fate == 0 && c.mortal:
			continue // killed
		case fate == 1:
			time.Sleep(3 * shortTTL) // paused
		}
		do(ctx, "renew", s.Renew)
		do(ctx, "write", write)
		do(ctx, "release", s.Release)
	}
}

func TestLeaseHistoryIsLinearizable(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *Store, url string) {
		h := &history{t: t}
		var tokens atomic.Uint64
		var workers sync.WaitGroup
		for seed := range uint64(5) {
			s := connect(t, url)
			workers.Go(func() { actAsHolders(t.Context(), s, h, &tokens, rand.New(rand.NewPCG(seed, 1))) })
		}
		workers.Wait()
		h.check(leaseModel)
	})
}

type counterCall struct {
	swap bool
	seen int
}

var counterModel = porcupine.NondeterministicModel{
	Init: func() []any { return []any{0} },
	Step: func(state, input, output any) (next []any) {
		c, result := input.(*counterCall), output.(outcome)
		current := state.(int) == c.seen
		if result == unknown || result == blocked && !current || !c.swap && current {
			next = append(next, state)
		}
		if c.swap && current && result != blocked {
			next = append(next, c.seen+1)
		}
		return next
	},
}

func TestSwapHistoryIsLinearizable(t *testing.T) {
	onBoth(t, func(t *testing.T, _ *Store, url string) {
		h := &history{t: t}
		var workers sync.WaitGroup
		for range 5 {
			b := connect(t, url).Bucket(StateBucket)
			workers.Go(func() {
				for range 40 {
					var read counterCall
					var revision uint64
					h.record(&read, func() error {
						value, at, err := b.Get(t.Context(), "counter")
						if errors.Is(err, ErrNotFound) {
							return nil
						}
						read.seen, _ = strconv.Atoi(string(value))
						revision = at
						return err
					})
					h.record(&counterCall{true, read.seen}, func() error {
						_, err := b.Swap(t.Context(), "counter", []byte(strconv.Itoa(read.seen+1)), revision)
						return err
					})
				}
			})
		}
		workers.Wait()
		h.check(counterModel)
	})
}

func TestLeaseSurvivesTheLossOfTheLeader(t *testing.T) {
	t.Parallel()
	urls, servers := natstest.Cluster(t)
	s, ctx := open(t, urls, 3), t.Context()
	held := lease("a", 1, long, "src")
	NoError(t, s.Acquire(ctx, held))
	Eventually(t, "the leader is shut down", func() bool {
		for _, server := range servers {
			if server.JetStreamIsStreamLeader("$G", "KV_"+LeasesBucket) {
				server.Shutdown()
				return true
			}
		}
		return false
	})
	wantConflict(t, s.Acquire(ctx, lease("b", 2, long, "src/a.go")), "a")
	NoError(t, s.Renew(ctx, held))
}
