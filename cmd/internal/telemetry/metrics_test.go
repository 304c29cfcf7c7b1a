package telemetry

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"example.com/baton"
	"example.com/baton/pkg/events"
)

func event(second int64, d events.Data) baton.Event {
	return baton.Event{Address: events.Address{Team: "t", Run: "r", Branch: "main"}, Agent: "a", Time: time.Unix(second, 0), Data: d}
}

func TestATurnIsCountedAndTimed(t *testing.T) {
	m := NewMetrics()
	m.Observe(event(10, events.TurnStarted{}))
	m.Observe(event(11, events.MessageSent{}))
	m.Observe(event(13, events.ModelReplied{Usage: events.Usage{PromptTokens: 70, CachedTokens: 50, CacheWriteTokens: 10, CompletionTokens: -1, Cost: 0.5}}))
	m.Observe(event(14, events.ToolStarted{Name: "read_file"}))
	m.Observe(event(15, events.HandoffRequested{}))
	m.Observe(event(19, events.ToolFinished{Name: "read_file", Success: true}))
	m.Observe(event(20, events.RunEnded{Status: events.Completed, Created: time.Unix(9, 0)}))
	m.Observe(event(102, events.RunEnded{Status: events.Completed, Created: time.Unix(9, 0), Continued: time.Unix(100, 0)}))
	want := map[string]float64{
		"baton_model_call_duration_seconds": 3, "baton_tool_call_duration_seconds": 5, "baton_run_duration_seconds": 13,
		"baton_tokens_total": 70, "baton_cached_tokens_total": 60, "baton_cost_total": 0.5, "baton_events_total": 8, "baton_runs_ended_total": 2,
	}
	families, err := m.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, f := range families {
		for _, series := range f.Metric {
			got[f.GetName()] += series.GetCounter().GetValue() + series.GetHistogram().GetSampleSum()
		}
	}
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
	if problems, err := testutil.GatherAndLint(m.registry); len(problems) > 0 || err != nil {
		t.Errorf("against Prometheus's naming rules: %v, %v", problems, err)
	}
	if len(m.steps.last) > 0 {
		t.Error("a turn that has ended is still timed")
	}
}

func TestMadeUpNamesAddNoSeries(t *testing.T) {
	m := NewMetrics()
	for i := range 1000 {
		m.Observe(event(0, events.ToolFinished{Name: fmt.Sprint("invented\xff", i)}))
		m.Observe(baton.Event{Address: events.Address{Team: fmt.Sprint("unknown", i)}, Data: events.RunEnded{Status: events.Failed}})
	}
	if tools, teams := testutil.CollectAndCount(m.toolCalls), testutil.CollectAndCount(m.runs); tools != 1 || teams != 1 {
		t.Errorf("%d series of tools and %d of teams, want one each", tools, teams)
	}
}

func BenchmarkObserve(b *testing.B) {
	m, e := NewMetrics(), event(0, events.ModelReplied{})
	for b.Loop() {
		m.Observe(e)
	}
}
