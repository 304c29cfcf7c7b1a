package batontest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"example.com/baton"
	"example.com/baton/internal/journal"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func (r *Rig) Types(id string) []string {
	var list []string
	for _, e := range Must(r.Events(r.Ctx, id))(r.T) {
		list = append(list, strings.TrimPrefix(e.Type(), "baton."))
	}
	return list
}

// AwaitNth waits for a run's nth event with data of type D, from 1.
func AwaitNth[D events.Data](r *Rig, id string, n int) D {
	r.T.Helper()
	var found D
	err := r.Follow(r.Ctx, id, func(e baton.Event) bool {
		if d, ok := e.Data.(D); ok {
			found, n = d, n-1
		}
		return n > 0
	})
	if n > 0 {
		r.T.Fatalf("no %T came (%v); the events: %v", found, err, r.Types(id))
	}
	return found
}

// All returns the data of a run's events of type D.
func All[D events.Data](r *Rig, id string) (list []D) {
	r.T.Helper()
	for _, e := range Must(r.Events(r.Ctx, id))(r.T) {
		if d, ok := e.Data.(D); ok {
			list = append(list, d)
		}
	}
	return list
}

func SharedText(r *Rig, id string) (text string) {
	for _, e := range Must(r.SharedState(r.Ctx, id))(r.T) {
		text += fmt.Sprintf("%s=%s ", e.Key, e.Value)
	}
	return text
}

// HistoryText returns a run's events, one CloudEvent a line.
func HistoryText(r *Rig, id string) string {
	var s strings.Builder
	for _, e := range Must(r.Events(r.Ctx, id))(r.T) {
		s.WriteString(string(Must(e.MarshalJSON())(r.T)) + "\n")
	}
	return s.String()
}

// CopyRun appends events as those of another run, whose workers are gone.
func CopyRun(ctx context.Context, t testing.TB, j *journal.Journal, history []baton.Event, id string) {
	last := map[string]uint64{}
	for _, e := range history {
		if started, ok := e.Data.(events.TurnStarted); ok {
			started.Holder = events.Holder{Worker: "gone", Inbox: "baton.worker.gone", Claim: started.Holder.Claim, LeaseMS: 20}
			e.Data = started
		}
		e.Run = id
		last[e.Branch] = Must(j.Append(ctx, e, last[e.Branch]))(t).Seq
	}
}
