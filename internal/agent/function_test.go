package agent_test

import (
	"context"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/provider"
)

// collections calls f with every exported slice and map of a struct, and of the structs in it.
func collections(v reflect.Value, f func(name string, v reflect.Value)) {
	for field, value := range v.Fields() {
		switch kind := value.Kind(); {
		case !field.IsExported():
		case kind == reflect.Struct:
			collections(value, f)
		case kind == reflect.Slice || kind == reflect.Map:
			f(field.Name, value)
		}
	}
}

func TestAFunctionCannotChangeTheRecordThroughItsArgument(t *testing.T) {
	r := NewRig(t)
	var given []byte
	r.StartWorker(baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "f", Func: func(_ context.Context, s baton.State) (baton.Update, error) {
		given, _ = json.Marshal(s)
		collections(reflect.ValueOf(s), func(name string, v reflect.Value) {
			if v.Len() == 0 {
				t.Errorf("the task has no %s to change", name)
			}
			v.Clear() // as slices.DeleteFunc does with what it leaves over
		})
		return baton.Update{Summary: "done"}, nil
	}}}}})
	r.Write("file", "text")
	id := Must(r.Submit(r.Ctx, baton.Task{Team: "t", Text: "Go", Constraints: []string{"a constraint"}, State: baton.State{
		Completed: []string{"a step"}, Pending: []string{"a chore"}, NextSteps: []string{"a plan"}, ImportantFiles: []string{"file"},
		Errors: []string{"a slip"}, Risks: []string{"a risk"}, Decisions: []baton.Decision{{Decision: "a choice"}},
		Notes: []handoff.Note{{Text: "a note"}}, Retired: []handoff.Retirement{{Item: "a worry", Why: "gone"}},
		Evidence: handoff.Evidence{Files: map[string]string{"file": ""}, Written: []string{"file"}, Commands: []handoff.Command{{Command: "make"}}},
	}}))(t)
	got := r.Ends(id, events.Completed).State
	var want baton.State
	NoError(t, json.Unmarshal(given, &want))
	want.From, want.To, want.Date, want.Reason, want.Summary, want.Evidence.Files = got.From, got.To, got.Date, got.Reason, got.Summary, got.Evidence.Files
	Equal(t, "the state", string(Must(json.Marshal(got))(t)), string(Must(json.Marshal(want))(t)))
}

func TestATurnWhoseBranchWasPrunedGivesUpItsSlot(t *testing.T) {
	r := NewRig(t)
	entered, release := make(chan struct{}), make(chan struct{})
	w := NewWorker(t, "agents: [{name: lead, role: Lead., fan_out: [hand], finish: true}, {name: hand, role: Work.}]",
		ByTask(map[string][]provider.Reply{"top": {FanOut("part")}}))
	w.Team.Agents[1] = baton.Agent{Name: "hand", Func: func(context.Context, baton.State) (baton.Update, error) {
		close(entered)
		<-release
		return baton.Update{Summary: "late"}, nil
	}}
	w.Concurrency, w.Lease = 1, time.Hour // so the function has no claim, and does not hear of the cancel
	r.StartWorker(w)
	id := r.Send("top")
	<-entered
	Must(r.Cancel(r.Ctx, id))(t)
	Equal(t, "pruned runs", len(Must(r.Prune(r.Ctx, baton.Prune{}))(t).Runs), 1)
	close(release)
	r.Ends(r.Send("next"), events.Completed)
}

func TestAPanickingFunctionFailsOnlyItsRun(t *testing.T) {
	r := NewRig(t)
	r.StartWorker(baton.Worker{Team: baton.Team{Name: "t", Agents: []baton.Agent{{Name: "f", Func: func(_ context.Context, s baton.State) (baton.Update, error) {
		if s.Task == "panic" {
			panic("at the disco")
		}
		return baton.Update{Summary: "fine"}, nil
	}}}}})
	Contains(t, r.Ends(r.Send("panic"), events.Failed).Error, "at the disco")
	r.Ends(r.Send("calm"), events.Completed)
}
