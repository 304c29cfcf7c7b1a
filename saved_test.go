package baton_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/handoff"
)

func TestSavesThatMeetLoseNothing(t *testing.T) {
	r := NewBareRig(t)
	var group sync.WaitGroup
	for i, c := range []*baton.Client{r.Client, r.Connect(), r.Connect()} {
		group.Go(func() {
			for j := range 10 {
				u := baton.Update{Constraints: []string{fmt.Sprint("rule ", i, j)}}
				if _, err := c.Save(r.Ctx, baton.Save{Workspace: r.Workspace, Name: "feature/x", Update: u}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	Equal(t, "constraints", len(Must(r.Saved(r.Ctx, r.Workspace, "feature/x"))(t).State.Constraints), 30)
}

func TestSavedNamesAreAnyTextAndBelongToAWorkspace(t *testing.T) {
	r := NewBareRig(t)
	names, elsewhere := []string{"feature/x", "feature.x", "Feature/X", "* >", "修复 bug"}, t.TempDir()
	for _, name := range names {
		Must(r.Save(r.Ctx, baton.Save{Workspace: r.Workspace, Name: name, Task: "task of " + name}))(t)
	}
	Must(r.Save(r.Ctx, baton.Save{Workspace: elsewhere, Name: names[0], Task: "another repository's"}))(t)
	for _, name := range names {
		Equal(t, "task", Must(r.Saved(r.Ctx, r.Workspace, name))(t).State.Task, "task of "+name)
	}
	list := Must(r.ListSaved(r.Ctx, r.Workspace))(t)
	Equal(t, "listed here", len(list), len(names))
	Equal(t, "the latest", list[0].Name, "修复 bug")
	Equal(t, "listed everywhere", len(Must(r.ListSaved(r.Ctx, ""))(t)), len(names)+1)
	_, err := r.Saved(r.Ctx, elsewhere, names[1])
	Equal(t, "not saved elsewhere", errors.Is(err, baton.ErrNotSaved), true)
	_, err = r.Save(r.Ctx, baton.Save{Workspace: r.Workspace, Name: strings.Repeat("n", 257)})
	Contains(t, fmt.Sprint(err), "at most 256 bytes")
}

func TestSavedTaskIsTakenOnceUntilFresh(t *testing.T) {
	r := NewBareRig(t)
	save := func(s baton.Save) baton.State {
		s.Workspace = r.Workspace
		state := Must(r.Save(r.Ctx, s))(t).State
		NoError(t, state.Validate())
		return state
	}
	save(baton.Save{Update: baton.Update{Constraints: []string{"No cgo"}}})
	Equal(t, "task after a note", save(baton.Save{Task: "First"}).Task, "First")
	second := save(baton.Save{Task: "Second"})
	Equal(t, "kept", fmt.Sprint(second.Task, second.Constraints), "First[No cgo]")
	fresh := save(baton.Save{Task: "Second", Fresh: true})
	Equal(t, "fresh", fmt.Sprint(fresh.Task, fresh.Constraints), "Second[]")
	Equal(t, "name without Git", Must(r.Saved(r.Ctx, r.Workspace, ""))(t).Name, "default")
}

func TestSavedStateHoldsNoTokenAndKeepsToTheLimit(t *testing.T) {
	r := NewBareRig(t)
	token, large := r.Token(), strings.Repeat("<x> ", 1<<19)
	s := baton.Save{Workspace: r.Workspace, Name: "n" + token, Task: token, Update: baton.Update{Summary: large, Errors: []string{"nats://" + token + "@host"}}}
	Must(r.Save(r.Ctx, s))(t)
	Must(r.Save(r.Ctx, s))(t)
	s.Update = baton.Update{Risks: []string{strings.Repeat("y", handoff.MaxSize-len(large))}}
	_, err := r.Save(r.Ctx, s)
	Equal(t, "too large", errors.Is(err, baton.ErrTooLarge), true)

	got := Must(r.Saved(r.Ctx, r.Workspace, s.Name))(t)
	Equal(t, "the summary is whole", got.State.Summary == large, true)
	Equal(t, "redacted", fmt.Sprint(got.Name, " ", got.Title, got.State.Errors, got.State.Risks), "n[redacted] [redacted][nats://[redacted]@host] []")
}
