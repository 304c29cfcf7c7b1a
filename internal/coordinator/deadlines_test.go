package coordinator

import (
	"fmt"
	"testing"
	"time"
)

func TestEachDeadlineFallsDueOnce(t *testing.T) {
	var d deadlines
	start := time.Now()
	minute := func(n time.Duration) time.Time { return start.Add(n * time.Minute) }
	wantDue := func(at time.Duration, want string) {
		t.Helper()
		if got := fmt.Sprint(d.takeDue(minute(at))); got != want {
			t.Errorf("due at minute %d: %s, want %s", at, got, want)
		}
	}
	d.set("far", minute(200), false)
	d.set("near", minute(10), false)
	d.set("ended", minute(10), false)
	wantDue(0, "[]")
	d.set("sooner", minute(2), false)
	d.set("ended", minute(10), true)
	wantDue(3, "[sooner]")
	wantDue(11, "[near]")
	wantDue(199, "[]")
	wantDue(201, "[far]")
}
