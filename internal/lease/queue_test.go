package lease_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"example.com/baton"
	. "example.com/baton/internal/batontest"
	"example.com/baton/internal/natstest"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// turns notes the tasks of the turns that ran, in order.
type turns struct {
	mu    sync.Mutex
	tasks []string
}

// worker serves a team whose one agent owns a path.
func (ts *turns) worker(team, owns string, lease time.Duration) baton.Worker {
	note := func(_ context.Context, s baton.State) (baton.Update, error) {
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.tasks = append(ts.tasks, s.Task)
		return baton.Update{}, nil
	}
	return baton.Worker{Lease: lease, Team: baton.Team{Name: team, Agents: []baton.Agent{{Name: "a", Owns: []string{owns}, Func: note}}}}
}

func (ts *turns) String() string {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return strings.Join(ts.tasks, " ")
}

// hold keeps a path taken until release is called.
func hold(r *Rig, path string) (release func()) {
	claims := Must(r.NewClaims(baton.Claimant{Workspace: r.Workspace, Name: "editor", Lease: time.Hour}))(r.T)
	r.T.Cleanup(claims.Close)
	Must(claims.Claim(r.Ctx, path))(r.T)
	return claims.Close
}

func submit(r *Rig, team, id string) string {
	return Must(r.Submit(r.Ctx, baton.Task{Team: team, ID: id, Text: id}))(r.T)
}

// submitWaiter returns once the run waits for its paths.
func submitWaiter(r *Rig, team, id string) {
	AwaitNth[events.TurnBlocked](r, submit(r, team, id), 1)
}

func TestWaitersAreServedInOrderWithAFewEventsEach(t *testing.T) {
	r, ran := NewRig(t), new(turns)
	release := hold(r, "src")
	for range 2 {
		separate := *r
		separate.Client = r.Connect()
		separate.StartWorker(ran.worker("t", "src", time.Hour))
	}
	r.StartWorker(ran.worker("apart", "docs", time.Hour))
	var ids []string
	for i := range 60 {
		ids = append(ids, submit(r, "t", fmt.Sprint("r", i)))
	}
	for _, id := range ids {
		AwaitNth[events.TurnBlocked](r, id, 1)
	}
	r.Ends(submit(r, "apart", "apart"), events.Completed)

	release()
	for _, id := range ids {
		r.Ends(id, events.Completed)
		Equal(t, "claims of "+id, len(All[events.TurnStarted](r, id)), 1)
		// Each worker that gets its delivery may find something else in its way.
		if waits := All[events.TurnBlocked](r, id); len(waits) > 2 {
			t.Errorf("%s recorded these waits: %v", id, waits)
		}
	}
	Equal(t, "order", ran.String(), "apart "+strings.Join(ids, " "))
	Eventually(t, "nobody holds or waits", func() bool {
		holders, waiters, err := r.Locks(r.Ctx)
		return err == nil && len(holders)+len(waiters) == 0
	})
}

func TestAWaiterThatHasEndedGivesUpItsPlace(t *testing.T) {
	r, ran := NewRig(t), new(turns)
	release := hold(r, "src")
	r.StartWorker(ran.worker("t", "src", time.Hour))
	submitWaiter(r, "t", "cancelled")
	Must(r.Cancel(r.Ctx, "cancelled"))(t)
	release()

	r.Ends(submit(r, "t", "next"), events.Completed)
	Equal(t, "turns", ran.String(), "next")
	_, waiters, err := r.Locks(r.Ctx)
	NoError(t, err)
	Equal(t, "waiters", len(waiters), 0)
}

func TestAWorkerThatStopsGivesUpItsPlaces(t *testing.T) {
	r, ran := NewRig(t), new(turns)
	release := hold(r, "src")
	stop := r.StartWorker(ran.worker("t", "src", time.Hour))
	submitWaiter(r, "t", "first")
	stop()
	_, waiters, err := r.Locks(r.Ctx)
	NoError(t, err)
	Equal(t, "waiters", len(waiters), 0)

	r.StartWorker(ran.worker("other", "src", time.Hour))
	submitWaiter(r, "other", "second")
	r.StartWorker(ran.worker("t", "src", time.Hour))
	Eventually(t, "both wait", func() bool {
		_, waiters, err := r.Locks(r.Ctx)
		return err == nil && len(waiters) == 2
	})
	release()
	r.Ends("second", events.Completed)
	Equal(t, "order", ran.String(), "first second")
}

func TestAWaiterWhoseWorkerDiedIsPassedAndNotStranded(t *testing.T) {
	r, ran := NewRig(t), new(turns)
	release := hold(r, "src")
	far, link := r.BehindProxy(func(*natstest.Proxy, baton.Event) {})
	far.StartWorker(ran.worker("t", "src", time.Second))
	submitWaiter(r, "t", "orphan")
	link.Hold()
	defer link.Release()

	r.StartWorker(ran.worker("other", "src", time.Hour))
	submitWaiter(r, "other", "second")
	release()
	r.Ends("second", events.Completed)
	r.StartWorker(ran.worker("t", "src", time.Second))
	r.Ends("orphan", events.Completed)
	Equal(t, "order", ran.String(), "second orphan")
}
