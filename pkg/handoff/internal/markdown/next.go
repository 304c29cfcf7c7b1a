package markdown

import (
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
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
	routineWords = words(`how quick resume resuming continue back cómo como comment come как`)
)

// rankOf ranks the steps of a section.
func rankOf(p *section) rank {
	lead, subject, _ := strings.Cut(p.title, ": ")
	title := wordsOf(before(headingAside, p.title))
	saysSteps := mentions(lead, stepWords)
	switch {
	case p.inferred:
		return implied
	case slices.ContainsFunc(title, routineWords.has) && !mentions(p.title, stepWords), easternRoutine.MatchString(p.title):
		return routine
	case p.level == labelLevel, subject != "" && !saysSteps:
		return narrowed
	}
	return named
}

// looksAhead is true of a heading that speaks of what comes next, whatever else it says.
func looksAhead(title string) bool { return mentions(title, aheadWords) }

//nolint:misspell // not all of it is English
var (
	// Work under a heading with one of these is open, but nobody is asked to start on it.
	someday = words(`future futur* later ideas backlog roadmap wishlist deferred postponed skipped parked optional potential possible nicetohave techdebt
		questions decisions gaps ideias idées ideen идеи будущ* потом später tard preguntas perguntas fragen domande вопросы problemas problèmes probleme problemi проблемы issues bugs blocked onhold improvements enhancements 백로그 향후`)
	waiting       = words(`future later blocked deferred postponed parked onhold optional`)
	ordering      = union(nextWords, words(`order ordered prioritized prioritised first resuming orden ordem ordre reihenfolge порядке`))
	firstPriority = prose.MustCompile(`(?:^| )(?:p[01]|(?:priority|tier|step) [01])(?: |$)`)
)

// noteDue remembers the item that has just become pending, if it is the first of work that the document
// puts in an order. A plain list of open work does not say where to start.
func (r *reader) noteDue(p *section, it item) {
	if r.due != "" {
		return
	}
	above := p.path + " " + it.group
	scheduled := r.plan && (stageHeading(it.group) || stageHeading(p.title) || syntax.Checkbox.MatchString(it.text))
	ordered := (it.numbered || mentions(above, ordering) || firstPriority.MatchString(prose.Words(above+" "+firstLine(it.text)))) && !isForSomeday(above)
	if (scheduled || ordered || r.onLiveRoadmap(p, it)) && !mentions(above+" "+firstLine(it.text), waiting) {
		r.due = r.Lists["pending"][len(r.Lists["pending"])-1]
	}
}

// onLiveRoadmap is true of an open box on a roadmap that is being worked through.
func (r *reader) onLiveRoadmap(p *section, it item) bool {
	box, _ := cutBox(it.text)
	return box == open && r.Lists["completed"] != nil && strings.HasSuffix(prose.Words(p.title), "roadmap")
}

func isForSomeday(headings string) bool {
	return mentions(headings, someday) || easternSomeday.MatchString(headings)
}

// givesOrders is true of a list of which at least half starts with a verb such as "Add".
func givesOrders(items []item) bool {
	orders := 0
	for _, it := range items {
		if isOrder(it.text) {
			orders++
		}
	}
	return 2*orders >= len(items)
}

func isOrder(text string) bool {
	all := wordsOf(firstLine(text))
	return len(all) > 1 && imperatives.has(all[0])
}

// settleSteps puts the next steps in order. If none is named, ordered work that is left starts with its
// first item, and so does a bare list of tasks of which none is done.
func (r *reader) settleSteps() {
	steps, first := slices.Concat(r.steps[:]...), r.due
	if first == "" && r.Lists["completed"] == nil {
		first = r.firstOrder
	}
	if steps == nil && first != "" && !r.exact && !r.own {
		steps = []string{first}
		r.remark("no next step is named: the first task is taken, %q", prose.Shorten(prose.OneLine(first), 60))
	}
	r.Lists["next_steps"] = steps
}
