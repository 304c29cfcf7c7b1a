package trace

import (
	"context"
	"strings"
	"testing"

	"example.com/baton/pkg/events"
)

func TestWithTracingOffARunStillGetsATrace(t *testing.T) {
	first, second := Begin(t.Context(), "t", "r1"), Begin(t.Context(), "t", "r2")
	if len(first) != 55 || !strings.HasSuffix(first, "-01") || first[:35] == second[:35] {
		t.Errorf("want two sampled traces, got %q and %q", first, second)
	}
	if got := Begin(Within(t.Context(), first), "t", "r3"); got != first {
		t.Errorf("a run within %q got %q", first, got)
	}
}

// BenchmarkOff is the spans of a turn with one model call and one tool call.
func BenchmarkOff(b *testing.B) {
	parent := Begin(context.Background(), "t", "r")
	for b.Loop() {
		ctx, turn := Turn(context.Background(), parent, "r", "main", "a")
		_, model := Model(ctx, "openai", "m")
		model.End(events.ModelReplied{})
		_, tool := Tool(ctx, "read_file", "c1")
		tool.End(events.ToolFinished{})
		turn.End(nil)
	}
}
