package baton_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/baton"
	"example.com/baton/pkg/handoff"
)

func TestSavesThatMeetLoseNothing(t *testing.T) {
	r := newBareRig(t)
	var group sync.WaitGroup
	for i, c := range []*baton.Client{r.Client, r.connect(), r.connect()} {
		group.Go(func() {
			for j := range 10 {
				u := baton.Update{Constraints: []string{fmt.Sprint("rule ", i, j)}}
				if _, err := c.Save(r.ctx, baton.Save{Workspace: r.workspace, Name: "feature/x", Update: u}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	equal(t, "constraints", len(must(r.Saved(r.ctx, r.workspace, "feature/x"))(t).State.Constraints), 30)
}

func TestSavedNamesAreAnyTextAndBelongToAWorkspace(t *testing.T) {
	r := newBareRig(t)
	names, elsewhere := []string{"feature/x", "feature.x", "Feature/X", "* >", "修复 bug"}, t.TempDir()
	for _, name := range names {
		must(r.Save(r.ctx, baton.Save{Workspace: r.workspace, Name: name, Task: "task of " + name}))(t)
	}
	must(r.Save(r.ctx, baton.Save{Workspace: elsewhere, Name: names[0], Task: "another repository's"}))(t)
	for _, name := range names {
		equal(t, "task", must(r.Saved(r.ctx, r.workspace, name))(t).State.Task, "task of "+name)
	}
	list := must(r.ListSaved(r.ctx, r.workspace))(t)
	equal(t, "listed here", len(list), len(names))
	equal(t, "the latest", list[0].Name, "修复 bug")
	equal(t, "listed everywhere", len(must(r.ListSaved(r.ctx, ""))(t)), len(names)+1)
	_, err := r.Saved(r.ctx, elsewhere, names[1])
	equal(t, "not saved elsewhere", errors.Is(err, baton.ErrNotSaved), true)
	_, err = r.Save(r.ctx, baton.Save{Workspace: r.workspace, Name: strings.Repeat("n", 257)})
	contains(t, fmt.Sprint(err), "at most 256 bytes")
}

func TestSavedTaskIsTakenOnceUntilFresh(t *testing.T) {
	r := newBareRig(t)
	save := func(s baton.Save) baton.State {
		s.Workspace = r.workspace
		state := must(r.Save(r.ctx, s))(t).State
		check(t, state.Validate())
		return state
	}
	save(baton.Save{Update: baton.Update{Constraints: []string{"No cgo"}}})
	equal(t, "task after a note", save(baton.Save{Task: "First"}).Task, "First")
	second := save(baton.Save{Task: "Second"})
	equal(t, "kept", fmt.Sprint(second.Task, second.Constraints), "First[No cgo]")
	fresh := save(baton.Save{Task: "Second", Fresh: true})
	equal(t, "fresh", fmt.Sprint(fresh.Task, fresh.Constraints), "Second[]")
	equal(t, "name without Git", must(r.Saved(r.ctx, r.workspace, ""))(t).Name, "default")
}

func TestSavedStateHoldsNoTokenAndKeepsToTheLimit(t *testing.T) {
	r := newBareRig(t)
	token, large := r.Token(), strings.Repeat("<x> ", 1<<19)
	s := baton.Save{Workspace: r.workspace, Name: "n" + token, Task: token, Update: baton.Update{Summary: large, Errors: []string{"nats://" + token + "@host"}}}
	must(r.Save(r.ctx, s))(t)
	must(r.Save(r.ctx, s))(t)
	s.Update = baton.Update{Risks: []string{strings.Repeat("y", handoff.MaxSize-len(large))}}
	_, err := r.Save(r.ctx, s)
	equal(t, "too large", errors.Is(err, baton.ErrTooLarge), true)

	got := must(r.Saved(r.ctx, r.workspace, s.Name))(t)
	equal(t, "the summary is whole", got.State.Summary == large, true)
	equal(t, "redacted", fmt.Sprint(got.Name, " ", got.Title, got.State.Errors, got.State.Risks), "n[redacted] [redacted][nats://[redacted]@host] []")
}
