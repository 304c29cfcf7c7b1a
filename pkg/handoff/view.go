package handoff

import (
	"cmp"
	"math"
)

// ViewOptions says what a view may show. The zero value shows everything.
type ViewOptions struct {
	Protocol Protocol
	Level    Level
	Tokens   int // the budget, by [EstimateTokens]; 0 for none. If the level has one too, the smaller holds

	// AllConstraints makes the view fit for an agent's prompt: every constraint
	// is in it word for word, on top of the budget.
	AllConstraints bool
}

// View is a state as one reader sees it.
type View struct {
	Text    string
	Tokens  int            // the estimate for Text
	Facts   int            // the list items, notes, observations and metadata keys in the state
	Shown   int            // those of them that Text holds, whole or shortened
	Level   Level          // the level asked for, or the richest that the budget allowed
	LeftOut map[string]int // the facts that Text lacks, by JSON field name
}

const every = math.MaxInt

// share gives room to up to limit items of a field.
type share struct {
	field string
	limit int
}

// priority is the order in which facts get room in a view.
var priority = []share{
	{"next_steps", 1}, {"constraints", every}, {"next_steps", 5}, {"errors", 1}, {"decisions", every}, {"notes", 1},
	{"next_steps", every}, {"pending", every}, {"errors", every}, {"risks", every}, {"important_files", every},
	{"completed", every}, {"notes", every}, {"evidence", every}, {"metadata", every},
}

// limit returns how many items of a field the level holds.
func (l Level) limit(field string) int {
	switch {
	case l.Tokens() == 0, field == "constraints":
		return every
	case l == Standard && (field == "decisions" || field == "next_steps" || field == "pending"):
		return every
	case field == "next_steps":
		return 1
	}
	return 0
}

// limit returns how many items of a field the protocol holds.
func (p Protocol) limit(field string) int {
	switch {
	case field == "constraints":
	case p == HybridMin && field != "next_steps":
		return 0
	case p == Compressed && field != "decisions":
		return compressedItems
	}
	return every
}

// View renders s for a reader, and says in the text what it left out.
//
// Under a budget it keeps the task and the summary, cutting out their middles
// if they are huge, and then adds facts by priority: the next step, constraints,
// decisions, open work, and the rest. Within a field the newest go first, except
// that constraints, open work and notes keep their order. A constraint is never
// shortened. Room that is left over goes to notes, at any level but [Emergency].
func (s State) View(o ViewOptions) View {
	level, budget := cmp.Or(o.Level, Full), max(o.Tokens, 0)
	if own := level.Tokens(); own > 0 && (budget == 0 || own < budget) {
		budget = own
	}
	d := newDraft(&s, o, level)
	d.showAll()
	if budget > 0 && !d.fits(budget) {
		if budget <= Emergency.Tokens() || !d.refit(budget) {
			d = newDraft(&s, o, Emergency)
			if !d.refit(budget) {
				d.cutToStub(budget)
			}
		}
		level = d.levelWithin(budget)
	}
	if budget > 0 && d.level != Emergency {
		d.spendOnNotes(budget)
	}
	v := View{Text: d.text(true), Level: level}
	v.Tokens = EstimateTokens(v.Text)
	for _, sec := range d.sections {
		v.Facts += len(sec.items)
		v.Shown += sec.count()
		if left := len(sec.items) - sec.count(); left > 0 {
			if v.LeftOut == nil {
				v.LeftOut = map[string]int{}
			}
			v.LeftOut[sec.field] = left
		}
	}
	return v
}

// levelWithin returns the level of a view that had to be cut: the richest level
// that the budget covers, or whose facts are all shown.
func (d *draft) levelWithin(budget int) Level {
	for _, level := range []Level{Standard, Minimal} {
		whole := !d.clipped
		for _, sec := range d.sections {
			whole = whole && sec.count() >= min(sec.limit, level.limit(sec.field))
		}
		allowed := d.level.Tokens() == 0 || level.Tokens() <= d.level.Tokens()
		if allowed && (whole || budget >= level.Tokens()) {
			return level
		}
	}
	return Emergency
}
