package kvstate

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "example.com/baton/internal/testkit"
)

// reread passes a table through the bucket: the server stores it at one time,
// and a worker whose clock is off by skew reads it at another.
func reread(t *testing.T, before *table, stored, now time.Time, skew time.Duration) *table {
	t.Helper()
	before.tidy()
	data, err := encode(before)
	NoError(t, err)
	var after table
	NoError(t, json.Unmarshal(data, &after))
	after.setClock(stored, now, skew)
	return &after
}

var noon = time.Date(2001, 1, 1, 12, 0, 0, 0, time.UTC)

func second(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }

func TestOnlyTheServersClockEndsALease(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		record := reread(t, &table{}, noon, noon, -skew)
		NoError(t, record.acquire(lease("a", 1, 10*time.Second, "src")))

		// Another holder's write at second 5 must not lengthen the first lease.
		record = reread(t, record, noon, second(5), skew)
		NoError(t, record.acquire(lease("b", 2, long, "docs")))
		rival := lease("c", 3, long, "src")
		blocker := wantConflict(t, reread(t, record, second(5), second(9), skew).acquire(rival), "a")
		if want := second(10).Add(skew); !blocker.Expires.Equal(want) {
			t.Errorf("expires at %v, want %v by the reader's clock", blocker.Expires, want)
		}
		NoError(t, reread(t, record, second(5), second(10), skew).acquire(rival))

		NoError(t, record.renew(lease("a", 1, 10*time.Second, "src")))
		wantConflict(t, reread(t, record, second(5), second(14), skew).acquire(rival), "a")
	}
}

func TestRecordStaysSmallAndStillFences(t *testing.T) {
	record, first := &table{}, lease("first", 1, long, "src")
	NoError(t, record.acquire(first))
	record.release(first)
	for i := range 300 {
		NoError(t, record.acquire(lease(fmt.Sprint("dead", i), uint64(2+i), time.Second, fmt.Sprint("dir", i))))
		record = reread(t, record, second(i*7200), second((i+1)*7200), 0)
	}
	if len(record.Holders) != 1 || len(record.Ended) != keepEnded {
		t.Errorf("%d holders and %d endings are kept", len(record.Holders), len(record.Ended))
	}
	wantError(t, record.renew(first), ErrLeaseLost)
}

func TestWhatCountsAsFreed(t *testing.T) {
	a := lease("a", 1, 10*time.Second, "src", "docs")
	for name, c := range map[string]struct {
		change func(*table)
		at     int
		want   bool
	}{
		"renewal":    {func(r *table) { NoError(t, r.renew(a)) }, 2, false},
		"new waiter": {func(r *table) { wantConflict(t, r.wait(lease("b", 2, long, "src")), "a") }, 2, false},
		"new holder": {func(r *table) { NoError(t, r.acquire(lease("b", 2, long, "lib"))) }, 2, false},
		"growth":     {func(r *table) { NoError(t, r.acquire(lease("a", 1, long, "src", "docs", "lib"))) }, 2, false},
		"shrinking":  {func(r *table) { NoError(t, r.acquire(lease("a", 1, long, "src"))) }, 2, true},
		"release":    {func(r *table) { r.release(a) }, 2, true},
		"lapse":      {func(*table) {}, 10, true},
		"new bucket": {func(r *table) { *r = table{} }, 2, true},
	} {
		start := &table{}
		NoError(t, start.acquire(a))
		before, changed := reread(t, start, noon, second(1), 0), reread(t, start, noon, second(1), 0)
		c.change(changed)
		after := reread(t, changed, second(1), second(c.at), 0)
		if got := after.freedSince(before); got != c.want || after.freedSince(after) {
			t.Errorf("%s: freed = %v, and again = %v", name, got, after.freedSince(after))
		}
	}
}
