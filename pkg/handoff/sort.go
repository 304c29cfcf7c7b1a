package handoff

import (
	"fmt"
	"slices"
)

// Block is a paragraph, a list entry or a table row that no rule could place.
type Block struct {
	Number  int    // tells it from the other blocks of its document
	Heading string // the headings above it, outermost first
	Text    string
}

// A Sorter gives fields to blocks, by their numbers. The fields are summary, completed, pending, next_steps,
// decisions, constraints, important_files, errors and risks. A block with any other, or none, stays a note.
//
// That is all it can do: the text is always the document's, and an item's own mark beats the field that it is given.
type Sorter func(blocks []Block) (fields map[int]string)

var sortableFields = []string{"summary", "completed", "pending", "next_steps", "decisions", "constraints", "important_files", "errors", "risks"}

func readSorted(text string, sort Sorter) (State, []string) {
	state, byRules := readMarkdown(text, nil)
	if sort == nil || len(byRules.Leftovers) == 0 {
		return state, byRules.Remarks
	}
	var blocks []Block
	for _, leftover := range byRules.Leftovers {
		blocks = append(blocks, Block(leftover))
	}
	given, labels := sort(blocks), map[int]string{}
	for _, leftover := range byRules.Leftovers {
		if field := given[leftover.Number]; slices.Contains(sortableFields, field) {
			labels[leftover.Number] = field
		}
	}
	if len(labels) == 0 {
		return state, byRules.Remarks
	}
	state, sorted := readMarkdown(text, labels)
	placed := len(byRules.Leftovers) - len(sorted.Leftovers)
	return state, append(sorted.Remarks, fmt.Sprintf("sorting placed %d of the %s that the rules left over", placed, plural(len(blocks), "block")))
}
