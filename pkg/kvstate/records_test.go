package kvstate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

func TestStateKeepsTheNewestRevisionOfAnyKey(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	var want []Entry
	for _, key := range []string{"", "*", "a b.>", "done", strings.Repeat("長", 3000)} {
		want = append(want, Entry{Key: key, Value: json.RawMessage(`["<b>",12345678901234567890]`), Revision: 20})
	}
	for _, e := range want {
		var writers sync.WaitGroup
		for _, older := range rand.New(rand.NewPCG(1, 2)).Perm(20) {
			writers.Go(func() {
				if _, err := s.PutState(ctx, "r1", Entry{Key: e.Key, Value: []byte("0"), Revision: uint64(older)}); err != nil {
					t.Error(err)
				}
			})
		}
		first, err := s.PutState(ctx, "r1", e)
		NoError(t, err)
		writers.Wait()
		if again, err := s.PutState(ctx, "r1", e); !first || again || err != nil {
			t.Fatalf("changed %v, then %v: %v", first, again, err)
		}
	}
	_, err := s.PutState(ctx, "r2", want[0])
	NoError(t, err)
	NoError(t, s.DropState(ctx, "r2"))
	NoError(t, s.DropState(ctx, "*"))
	if got, err := s.State(ctx, "r1"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("state of r1: %.80v, %v", got, err)
	}
	if got, err := s.State(ctx, "r2"); err != nil || len(got) != 0 {
		t.Errorf("state of r2: %v, %v", got, err)
	}
}

func TestPresenceEndsByWithdrawalOrSilence(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store, _ string) {
		ctx := t.Context()
		present := func() (workers string) {
			agents, err := s.Agents(ctx)
			NoError(t, err)
			for _, p := range agents {
				workers += fmt.Sprintf("%s/%d;", p.Worker, p.Busy)
			}
			return workers
		}
		stays, leaves, dies := Presence{Worker: "host.a 1"}, Presence{Worker: "leaves"}, Presence{Worker: "dies"}
		for _, p := range []Presence{stays, leaves, dies} {
			NoError(t, s.Announce(ctx, p, long))
		}
		stays.Busy = 2
		NoError(t, s.Announce(ctx, stays, long))
		NoError(t, s.Withdraw(ctx, leaves))
		if got := present(); got != "dies/0;host.a 1/2;" {
			t.Fatalf("present: %s", got)
		}
		NoError(t, s.Announce(ctx, dies, time.Millisecond))
		Eventually(t, "the silent worker is gone", func() bool { return present() == "host.a 1/2;" })
	})
}

func TestMemoryIsBoundedAndHasNoRepeats(t *testing.T) {
	t.Parallel()
	s, ctx := newStore(t), t.Context()
	memories := func(agent string) []string {
		got, err := s.Memories(ctx, "team", agent)
		NoError(t, err)
		return got
	}
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if err := s.Remember(ctx, "team", "racing", fmt.Sprintf(" note %d\n", i%10)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for i := range 60 {
		NoError(t, s.Remember(ctx, "team", "many", strconv.Itoa(i)))
		NoError(t, s.Remember(ctx, "team", "wordy", fmt.Sprintf("%01000d", i)))
	}
	if got := memories("racing"); len(got) != 10 {
		t.Errorf("racing: %q", got)
	}
	if got := memories("many"); len(got) != 50 || got[0] != "10" || got[49] != "59" {
		t.Errorf("many: %q", got)
	}
	if got := memories("wordy"); len(got) != 8 || !strings.HasSuffix(got[7], "59") {
		t.Errorf("wordy: %d memories", len(got))
	}
	for _, bad := range []string{" ", strings.Repeat("x", 1001)} {
		if s.Remember(ctx, "team", "new", bad) == nil || memories("new") != nil {
			t.Errorf("remembered %.10q", bad)
		}
	}
}
