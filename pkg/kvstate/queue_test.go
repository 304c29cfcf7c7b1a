package kvstate

import (
	"fmt"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

// wantObstacle queues l, and compares what is in its way: "", "HOLDER" or "behind HOLDER".
func wantObstacle(t *testing.T, record *table, l Lease, want string) {
	t.Helper()
	got, found := "", record.queue(l)
	if found.conflict != nil {
		got = found.conflict.With.Holder
	}
	if found.behind {
		got = "behind " + got
	}
	if got != want {
		t.Errorf("in the way of %s is %q, want %q", l.Holder, got, want)
	}
}

func wantCalled(t *testing.T, record *table, want string, holders ...string) {
	t.Helper()
	if got := fmt.Sprint(record.keepPlaces(holders)); got != want {
		t.Errorf("called %s, want %s", got, want)
	}
}

func TestTheQueueGoesByTokenAndOnlyWherePathsOverlap(t *testing.T) {
	record, holder := &table{}, lease("holder", 1, long, "src")
	early, late := lease("early", 2, long, "src/a", "docs"), lease("late", 3, long, "src")
	NoError(t, record.acquire(holder))
	wantObstacle(t, record, late, "holder")
	wantObstacle(t, record, early, "holder")
	wantObstacle(t, record, late, "behind early")
	wantObstacle(t, record, lease("docs", 4, long, "docs"), "behind early")
	wantObstacle(t, record, lease("apart", 5, long, "lib"), "")
	wantCalled(t, record, "[]", "early", "late", "docs")

	record.release(holder)
	wantCalled(t, record, "[early]", "early", "late", "docs")
	wantObstacle(t, record, early, "")
	wantObstacle(t, record, lease("earliest", 1, long, "src"), "early") // an admission stands
	wantObstacle(t, record, early, "")
	NoError(t, record.acquire(early))
	record.release(early)
	wantCalled(t, record, "[earliest docs]", "earliest", "late", "docs")
}

func TestAPlaceLastsOnlyWhileItIsKept(t *testing.T) {
	const ttl = 9 * time.Second
	record, holder := reread(t, &table{}, noon, noon, 0), lease("holder", 1, long, "src")
	dead, kept := lease("dead", 2, ttl, "src"), lease("kept", 3, ttl, "src")
	NoError(t, record.acquire(holder))
	wantObstacle(t, record, dead, "holder")
	wantObstacle(t, record, kept, "behind dead")

	record = reread(t, record, noon, second(1), 0)
	wantObstacle(t, record, kept, "behind dead")
	wantCalled(t, record, "[]", "kept")
	if record.changed {
		t.Error("a fresh place was written again")
	}
	record = reread(t, record, noon, second(5), 0)
	record.release(holder)
	wantCalled(t, record, "[]", "kept")

	record = reread(t, record, second(5), second(10), 0)
	wantCalled(t, record, "[kept]", "kept")
	wantObstacle(t, record, lease("new", 4, ttl, "src"), "behind kept")
	wantObstacle(t, record, dead, "") // it comes back, to its old place
}

func TestOnlyItsOwnTurnGivesUpAPlace(t *testing.T) {
	record, previous := &table{}, lease("a", 1, long, "src")
	NoError(t, record.acquire(previous))
	wantObstacle(t, record, lease("b", 2, long, "src"), "a")
	wantObstacle(t, record, lease("a", 3, long, "src"), "behind b") // a handoff goes to the back
	wantObstacle(t, record, lease("c", 4, long, "src"), "behind b")
	record.release(previous)

	freed := record.Freed
	record.queue(lease("b", 2, long))
	wantCalled(t, record, "[a]", "a", "c")
	if record.Freed == freed {
		t.Error("nobody is told that a place was given up")
	}
}

func TestAnAdmittedPlaceCanBeOvertaken(t *testing.T) {
	record, admitted, outsider := &table{}, lease("admitted", 2, long, "src"), lease("outsider", 1, long, "src")
	wantObstacle(t, record, admitted, "")
	NoError(t, record.acquire(outsider))
	wantConflict(t, record.acquire(admitted), "outsider")
	wantCalled(t, record, "[]", "admitted")
	wantObstacle(t, record, lease("later", 3, long, "src"), "behind admitted")
	record.release(outsider)
	wantCalled(t, record, "[admitted]", "admitted", "later")
}

// A release without the queue lists its waiters with wait, and writes rows back without their marks.
func TestWaitersOutsideTheQueueHoldNobodyUp(t *testing.T) {
	record, holder, queued := &table{}, lease("holder", 1, long, "src"), lease("queued", 3, long, "src")
	NoError(t, record.acquire(holder))
	wantConflict(t, record.wait(lease("unordered", 2, long, "src")), "holder")
	wantObstacle(t, record, queued, "holder")
	for i := range record.Waiters {
		record.Waiters[i].Queued = false
	}
	wantCalled(t, record, "[queued]", "queued")
	wantObstacle(t, record, queued, "holder")
	record.release(holder)
	wantObstacle(t, record, queued, "")
}
