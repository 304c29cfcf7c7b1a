package landing

import (
	"strings"
	"testing"

	"example.com/baton/internal/changes"
	. "example.com/baton/internal/testkit"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
)

func end(task string, decisions ...handoff.Decision) changes.End {
	return changes.End{EventID: "e1", RunEnded: events.RunEnded{State: handoff.State{Task: task, Decisions: decisions}}}
}

const trailers = "\n\nBaton-Run: r1\nBaton-Event: e1\n"

func TestAMessageStartsWithAShortLineOfTheTask(t *testing.T) {
	words := func(n int) string { return strings.TrimSpace(strings.Repeat("word ", n)) }
	for task, want := range map[string]string{
		"Add export":                         "Add export",
		"\uFEFF# Add export\r\n\r\nAs CSV\r": "Add export\n\nAs CSV",
		"Add \x1b[2Jexport\x00":              "Add export",
		"Add export. " + words(15):           "Add export\n\n" + words(14) + "\nword",
		words(15):                            words(14) + "…\n\n" + words(14) + "\nword",
		strings.Repeat("語", 80):              strings.Repeat("語", 71) + "…\n\n" + strings.Repeat("語", 80),
		"#":                                  "Land run r1",
	} {
		Equal(t, "the message", message("r1", changes.End{}, []changes.End{end(task)}), want+trailers)
	}
}

func TestAMessageHasWhatIsNewSinceTheLastLanding(t *testing.T) {
	old := handoff.Decision{Decision: "Use CSV"}
	fresh := handoff.Decision{Decision: "Quote\nalways", Rationale: strings.Repeat("why ", 20)}
	got := message("r1", end("Add export", old), []changes.End{end("Add quoting", old), end("Add quoting"), end("Mend the test\nIt prints a lot", old, fresh)})
	Equal(t, "the message", got, "Add quoting\n\nThen: Mend the test\n\nDecisions:\n- Quote\n  always\n  Why:"+strings.Repeat(" why", 16)+"\n  why why why why"+trailers)
}
