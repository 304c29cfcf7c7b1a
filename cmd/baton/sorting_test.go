package main

import (
	"strings"
	"sync/atomic"
	"testing"

	"example.com/baton/internal/mockmodel"
)

const (
	looseNotes = "# Kites\n\n## Workshop\n\n- The roof leaks\n- Lunch is at noon\n"
	sortedRisk = "Workshop: The roof leaks"
)

// sortingSite has looseNotes as its HANDOFF.md, and a model that calls their first block a risk.
func sortingSite(t *testing.T, key string) (site, *atomic.Int32) {
	sorts := new(atomic.Int32)
	s := newSite(t, "").withModel(key, func(r mockmodel.Request) mockmodel.Reply {
		if !strings.Contains(r.Text(), "[1] The roof leaks") {
			return mockmodel.Say("Done")
		}
		sorts.Add(1)
		return mockmodel.Say("1 risks: the roof has fallen in\n2 notes")
	})
	s.write("HANDOFF.md", looseNotes)
	s.write("baton.yaml", "team: t\nagents: [{name: a, role: Work.}]\n")
	return s, sorts
}

func TestAModelSortsADocumentOnlyWhenAsked(t *testing.T) {
	s, sorts := sortingSite(t, modelKey)
	s.holds(s.start("baton", "doc", "convert", "HANDOFF.md", "--json").exits(0), sortedRisk, 0)
	s.start("baton", "run", "--from", "HANDOFF.md").exits(0)
	if sorts.Load() != 0 {
		t.Fatal("the document went to a model unasked")
	}
	for _, flag := range []string{"--provider=openai", "--config=baton.yaml"} {
		state := s.start("baton", "doc", "convert", "HANDOFF.md", "--json", flag).says("sorting placed 1 of the 2 blocks").exits(0)
		s.holds(state, sortedRisk, 1)
		s.holds(state, "Lunch is at noon", 1)
		s.holds(state, "fallen in", 0)
	}
	s.start("baton", "run", "--id", "r1", "--from", "HANDOFF.md", "--provider", "openai").exits(0)
	s.holds(s.start("baton", "show", "r1", "--hop", "1").exits(0), sortedRisk, 1)
}

func TestTheRulesStandIfTheModelFails(t *testing.T) {
	s, _ := sortingSite(t, "another-key")
	byRules := s.start("baton", "doc", "convert", "HANDOFF.md", "--json").exits(0)
	for _, flag := range []string{"--provider=openai", "--provider=echo", "--config=absent.yaml"} {
		if got := s.start("baton", "doc", "convert", "HANDOFF.md", "--json", flag).says("the rules stand").exits(0); got != byRules {
			t.Errorf("%s gave %s", flag, got)
		}
	}
}

func TestRecoverSortsAndSaysWhatItDidNotCount(t *testing.T) {
	s, _ := sortingSite(t, modelKey)
	s.holds(s.start("baton", "recover", "--json").exits(0), sortedRisk, 0)
	s.holds(s.start("baton", "recover", "--json", "--provider", "openai").exits(0), sortedRisk, 1)
	s.holds(s.start("baton", "recover", "--json", "--from", "HANDOFF.md", "--config", "baton.yaml").exits(0), sortedRisk, 1)

	s.write("PLAN.md", "# Kites\n## Weather\nWindy.\n## Phase 1: Cut\nWith care.\n")
	s.holds(s.start("baton", "recover", "--plan", "PLAN.md").exits(0), "Not counted as steps of PLAN.md: Weather\n", 1)
}
