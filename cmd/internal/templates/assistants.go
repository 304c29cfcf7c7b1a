package templates

import (
	"fmt"
	"slices"
	"strings"
)

// Assistants is the template whose team depends on the coding assistants that are installed. [AssistantsText] writes it.
var Assistants = Template{"assistants", "your coding assistants build and review, and stand in for each other at a usage limit"}

// AssistantsText returns the file of a team of these assistants. The first builds, and the next reviews.
func AssistantsText(names []string) string {
	reviewers := slices.Concat(names[1:], names[:1])
	return `team: assistants

# Each program works with its own tools, settings and API key, in Baton's sandbox. baton doctor checks them.
# When one has spent its quota or usage limit, on_limit goes on with the work so far.
agents:` + standIns("coder", names, `
    role: Make the change and test it. Record each decision with its reason.
    handoffs: [reviewer]
    finish: false`) + standIns("reviewer", reviewers[:min(2, len(names))], `
    role: Read the change and run its tests. Finish if it is right, or else hand it back with what to mend.
    handoffs: [coder]
    finish: true`) + `
limits:
  max_hops: 20
`
}

// standIns returns an agent for each assistant, all with the same keys, of which each passes the work to the next at its limit.
func standIns(role string, names []string, keys string) string {
	agents := []string{role}
	for _, name := range names[1:] {
		agents = append(agents, role+"_"+name)
	}
	var text strings.Builder
	for i, name := range names {
		fmt.Fprintf(&text, "\n  - name: %s\n    acp: %s%s\n    require_approval: [run_command]\n", agents[i], name, keys)
		if len(names) > 1 {
			fmt.Fprintf(&text, "    on_limit: %s\n", agents[(i+1)%len(agents)])
		}
	}
	return text.String()
}
