package run_test

import (
	"testing"
	"time"

	"example.com/baton/internal/run"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
)

func TestATaskBringsItsPriority(t *testing.T) {
	for given, want := range map[string]events.Priority{`"high"`: "high", `" LOW "`: "low", `"normal"`: "", `"P1"`: "", `3`: "", `null`: ""} {
		task := Must(run.ParseTask(nil, []byte(`{"task": "Go", "priority": `+given+`}`), 1))(t)
		first := Must(run.Roster{Agents: []string{"a"}}.Start(task.State, nil, time.Now()))(t)
		Equal(t, given, first.Progress.Priority, want)
	}
}
