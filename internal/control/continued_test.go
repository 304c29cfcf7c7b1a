package control_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/control"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/provider"
)

// twoRequests is a team whose every request writes a file and shared state from a branch. The second asks first.
func twoRequests(t *testing.T) (baton.Worker, *Model) {
	model := ByTask(map[string][]provider.Reply{
		"first":  {FanOut("one")},
		"one":    {CallWrite("one.txt", "1\n"), Call("state_append", `{"key":"log","value":1}`)},
		"second": {Call("ask", `{"question":"Really?"}`), FanOut("two")},
		"two":    {CallWrite("two.txt", "2\n"), Call("state_append", `{"key":"log","value":2}`)},
	})
	return NewWorker(t, `workspace: per_run
limits: {max_branches: 1, max_hops: 3}
agents:
  - {name: lead, role: Lead., fan_out: [hand], handoffs: [], finish: true, tools: [ask]}
  - {name: hand, role: Work., tools: [write_file, state_append]}
`, model), model
}

// continued returns a run that has ended once, and now waits with its second request.
func continued(r *Rig) string {
	r.T.Helper()
	id := r.Send("first")
	r.Ends(id, events.Completed)
	Equal(r.T, "listed at its first end", listed(r, baton.Filter{}), "completed first")
	Must(r.Continue(r.Ctx, id, baton.FollowUp{Text: "second"}))(r.T)
	AwaitNth[events.QuestionAsked](r, id, 1)
	return id
}

// finishSecond answers the run, and checks that it ends with the work of both requests.
func finishSecond(r *Rig, id string) {
	r.T.Helper()
	Must(r.Answer(r.Ctx, id, baton.Answer{Text: "Yes"}))(r.T)
	Equal(r.T, "the output", r.Ends(id, events.Completed).Output, "done with second")
	Equal(r.T, "the shared state", SharedText(r, id), "log=[1,2] ")
	var patch strings.Builder
	NoError(r.T, r.Diff(r.Ctx, id, &patch))
	Contains(r.T, patch.String(), "one.txt", "two.txt")
}

func listed(r *Rig, f baton.Filter) string {
	var lines []string
	for _, s := range Must(r.Runs(r.Ctx, f))(r.T) {
		lines = append(lines, fmt.Sprint(s.Status, " ", s.Title))
	}
	return strings.Join(lines, ", ")
}

func TestAContinuedRunIsOpenToEveryReader(t *testing.T) {
	r := NewRig(t)
	w, _ := twoRequests(t)
	stop := r.StartWorker(w)
	id := continued(r)
	stop() // and with it go the copies of the files
	r.StartWorker(w)

	Equal(t, "open runs", listed(r, baton.Filter{Open: true}), "waiting second")
	Equal(t, "completed runs", listed(r, baton.Filter{Status: events.Completed}), "")
	Equal(t, "pruned runs", len(Must(r.Prune(r.Ctx, baton.Prune{}))(t).Runs), 0)
	replayed := Must(r.Replay(r.Ctx, baton.Replay{}))(t)
	Equal(t, "open, mended and requeued in a replay", fmt.Sprint(replayed.Open, replayed.IndexEntries, len(replayed.Requeued)), "1 0 0")
	_, err := r.Retry(r.Ctx, id)
	Equal(t, "a retry is refused", errors.Is(err, baton.ErrRefused), true)

	waited, followed := make(chan string, 2), make(chan int, 1)
	go func() { s, _ := r.Wait(r.Ctx, id); waited <- s.Output }()
	go func() {
		s, _ := r.SubmitAndWait(r.Ctx, baton.Task{Team: "t", ID: id, Text: "first"})
		waited <- s.Output
	}()
	go func() {
		seen := 0
		_ = r.FollowLive(r.Ctx, id, func(baton.Event) bool { seen++; return true }, func(baton.Piece) {})
		followed <- seen
	}()
	finishSecond(r, id)
	Equal(t, "the waits", <-waited+", "+<-waited, "done with second, done with second")
	Equal(t, "followed events", <-followed, len(r.Types(id)))
	Equal(t, "listed", listed(r, baton.Filter{}), "completed second")

	Equal(t, "pruned runs", len(Must(r.Prune(r.Ctx, baton.Prune{}))(t).Runs), 1)
	_, err = r.Continue(r.Ctx, id, baton.FollowUp{Text: "third"})
	Equal(t, "a pruned run is not found", errors.Is(err, baton.ErrNotFound), true)
}

func TestTheAgeOfAContinuedRunCountsFromItsLastEnd(t *testing.T) {
	r := NewRig(t)
	w, _ := twoRequests(t)
	r.StartWorker(w)
	id := continued(r)
	between := time.Now()
	finishSecond(r, id)
	pruning := control.Pruning{Now: between.Add(time.Hour), OlderThan: time.Hour}
	Equal(t, "pruned runs", len(Must(control.New(Underneath(r)).Prune(r.Ctx, pruning))(t).Runs), 0)
}

func TestAContinuedRunGoesOnFromABackupAndInAFork(t *testing.T) {
	r := NewRig(t)
	w, model := twoRequests(t)
	r.StartWorker(w)
	id, file := continued(r), filepath.Join(t.TempDir(), "backup")
	Must(r.Backup(r.Ctx, file))(t)

	restored := Besides(r, t.TempDir())
	_, replayed, err := restored.Restore(r.Ctx, file)
	NoError(t, err)
	Equal(t, "open runs", replayed.Open, 1)
	restored.StartCoordinator()
	restored.StartWorker(w)
	finishSecond(restored, id)

	forked := Must(r.Fork(r.Ctx, id, baton.Fork{Hop: Must(r.Status(r.Ctx, id))(t).Hops}))(t)
	AwaitNth[events.QuestionAsked](r, forked, 1)
	Contains(t, model.LastText(), "second", "earlier request: first")
	finishSecond(r, forked)
}

func TestARetryGoesOnWithTheLatestRequest(t *testing.T) {
	r := NewRig(t)
	w, _ := twoRequests(t)
	r.StartWorker(w)
	id := continued(r)
	Must(r.Cancel(r.Ctx, id))(t)
	Equal(t, "the task", Must(r.Retry(r.Ctx, id))(t).State.Task, "second")
	Eventually(t, "the question", func() bool { return len(Must(r.Status(r.Ctx, id))(t).Questions) == 1 })
	finishSecond(r, id)
}

func TestOfManyFollowUpsAtOnceOneIsTaken(t *testing.T) {
	r := NewRig(t)
	w, _ := twoRequests(t)
	r.StartWorker(w)
	id := r.Send("first")
	r.Ends(id, events.Completed)
	var taken atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := r.Continue(r.Ctx, id, baton.FollowUp{Text: "second"}); err == nil {
				taken.Add(1)
			} else if !errors.Is(err, baton.ErrRefused) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	Equal(t, "follow-ups", taken.Load(), 1)
}

func TestAFollowUpLeavesTheBranchesOfACancelledRequestBehind(t *testing.T) {
	r := NewRig(t)
	w, _ := twoRequests(t)
	lead, hand := w, w
	lead.Agents, hand.Agents = []string{"lead"}, []string{"hand"}
	r.StartWorker(lead)
	id := r.Send("first")
	AwaitNth[events.Handoff](r, id, 2)
	Must(r.Cancel(r.Ctx, id))(t)
	Must(r.Continue(r.Ctx, id, baton.FollowUp{Text: "second"}))(t)
	AwaitNth[events.QuestionAsked](r, id, 1)
	r.StartWorker(hand)
	Must(r.Answer(r.Ctx, id, baton.Answer{Text: "Yes"}))(t)
	r.Ends(id, events.Completed)
	Equal(t, "the shared state", SharedText(r, id), "log=[2] ")
	Eventually(t, "the queues to be empty", func() bool {
		return !slices.ContainsFunc(Must(r.Queues(r.Ctx))(t), func(q baton.Queue) bool { return q.Waiting+q.Taken > 0 })
	})
}
