package handoff_test

import (
	"fmt"

	"example.com/baton/pkg/handoff"
)

func Example() {
	state := handoff.State{Task: "Add CSV export", Constraints: []string{"Do not change the public API"}}
	state, err := state.Merge(handoff.Update{
		Summary:   "The columns are chosen.",
		Decisions: []handoff.Decision{{Decision: "Use encoding/csv", Rationale: "No new dependency"}},
		NextSteps: []string{"Write export.go"},
	}, "architect", len(state.Constraints))
	if err != nil {
		panic(err)
	}
	fmt.Print(state.View(handoff.ViewOptions{Level: handoff.Emergency}).Text)
	fmt.Println(state.Recall("dependency")[0].Text)
	// Output:
	// Continue task "Add CSV export" from step "Write export.go".
	// Constraints:
	// - Do not change the public API
	//
	// Left out: 1 fact.
	// Use encoding/csv (why: No new dependency) [architect]
}
