package workload

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func finished(s State) State {
	for range Agents {
		s = Decide(s)
	}
	return s
}

func TestAStateIsAboutTwoKilobytes(t *testing.T) {
	if text, _ := json.Marshal(NewState(1)); len(text) < 2000 || len(text) > 2100 {
		t.Errorf("a state has %d bytes", len(text))
	}
}

func TestCheckCatchesWrongResults(t *testing.T) {
	if err := Check(NewState(1), finished(NewState(1))); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*State){
		"another run":     func(s *State) { s.ID = ID(2) },
		"another task":    func(s *State) { s.Task = "" },
		"another's notes": func(s *State) { s.Notes = NewState(2).Notes },
		"a step lost":     func(s *State) { s.Decisions = s.Decisions[:3] },
		"a step twice":    func(s *State) { s.Decisions[2] = s.Decisions[1] },
	} {
		out := finished(NewState(1))
		if spoil(&out); Check(NewState(1), out) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestMeasure(t *testing.T) {
	for name, c := range map[string]struct {
		sizes Sizes
		steps float64
	}{
		"bound by time":            {Sizes{Serial: 3, InFlight: 8, Runs: 1000, Seconds: 1.2}, 64},
		"the last runs are waited": {Sizes{Serial: 3, InFlight: 8, Runs: 9, Seconds: 60}, 36},
	} {
		synctest.Test(t, func(t *testing.T) {
			var seen sync.Map
			got, err := Measure(t.Context(), c.sizes, func(_ context.Context, s State) (State, error) {
				if _, again := seen.LoadOrStore(s.ID, true); again || s.ID == ID(0) {
					t.Errorf("%s: %s was used twice", name, s.ID)
				}
				time.Sleep(500 * time.Millisecond)
				return finished(s), nil
			})
			if err != nil || got[MedianRun] != 500 || got[StepsPerSecond] != c.steps {
				t.Errorf("%s: got %v, %v; want 500 ms and %v steps a second", name, got, err, c.steps)
			}
		})
	}
}

func TestAWrongResultUnderLoadFailsTheTrial(t *testing.T) {
	_, err := Measure(t.Context(), Sizes{Serial: 1, InFlight: 4, Runs: 20}, func(_ context.Context, s State) (State, error) {
		if s.ID == ID(15) {
			return s, nil
		}
		return finished(s), nil
	})
	if err == nil || !strings.Contains(err.Error(), ID(15)) {
		t.Errorf("got %v, want an error that names the run", err)
	}
}
