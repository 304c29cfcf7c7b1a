package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// rank says how plainly a document calls something its next step. Steps are ordered by it.
type rank int

const (
	named    rank = iota // by a heading such as "Next steps"
	narrowed             // by a label, or by a heading about one subject
	implied              // by its place in a plan, or by its own words
	routine              // it only says how to get going: "How to resume"
)

var (
	aheadWords   = union(nextWords, words(`priority priorities`))
	routineWords = words(`how quick resume resuming continue back`)
)

// rankOf ranks the steps of a section.
func rankOf(p *section) rank {
	lead, subject, _ := strings.Cut(p.title, ": ")
	title := wordsOf(before(headingAside, p.title))
	saysSteps := slices.ContainsFunc(wordsOf(lead), stepWords.has)
	switch {
	case p.inferred:
		return implied
	case slices.ContainsFunc(title, routineWords.has) && !slices.ContainsFunc(wordsOf(p.title), stepWords.has):
		return routine
	case p.level == labelLevel, subject != "" && !saysSteps:
		return narrowed
	}
	return named
}

// looksAhead is true of a heading that speaks of what comes next, whatever else it says.
func looksAhead(title string) bool { return slices.ContainsFunc(wordsOf(title), aheadWords.has) }

// givesOrders is true of a list of which at least half starts with a verb such as "Add".
func givesOrders(items []item) bool {
	orders := 0
	for _, it := range items {
		if all := wordsOf(firstLine(it.text)); len(all) > 1 && imperatives.has(all[0]) {
			orders++
		}
	}
	return 2*orders >= len(items)
}

// settleSteps puts the next steps in order. A bare list of tasks, of which none is done, starts with its first.
func (r *reader) settleSteps() {
	steps := slices.Concat(r.steps[:]...)
	if steps == nil && r.orders != nil && r.Lists["completed"] == nil && !r.exact && !r.own {
		steps = r.orders[:1]
		r.remark("no next step is named: the first task is taken, %q", prose.Shorten(prose.OneLine(steps[0]), 60))
	}
	r.Lists["next_steps"] = steps
}
