package handoff

import (
	"cmp"
	"slices"

	"example.com/baton/pkg/handoff/internal/prose"
)

// What the compressed protocol allows: tokens for a text, and items of a field.
const (
	compressedTask    = 200
	compressedSummary = 120
	compressedItem    = 50
	compressedItems   = 5
)

// In tokens: what the layout around a note may take, and the least of one that is worth showing.
const (
	noteOverhead = 8
	shortestNote = 24
)

// draft is a view while it is being fitted to its budget.
type draft struct {
	head      heading
	sections  []*section
	protocol  Protocol
	level     Level
	forPrompt bool
	clipped   bool   // the task or the summary lost its middle
	stub      string // the whole text, when the budget has no room for a proper one
	stubbed   bool
}

// heading is the part of a view that is not a list.
type heading struct{ task, summary, from, to, phase, reason, plan, step string }

type section struct {
	factList
	limit       int      // how many items the protocol and the level allow
	shown       []string // the text shown for each item; "" if it is left out
	offBudget   bool     // shown whole, outside the budget
	latestFirst bool     // the last item goes before the others: in a prompt, the last note is news from the run
}

func newDraft(s *State, o ViewOptions, level Level) *draft {
	d := &draft{protocol: o.Protocol, level: level, forPrompt: o.AllConstraints}
	d.head = heading{task: s.Task, summary: s.Summary, from: s.From, to: s.To, phase: s.Phase, reason: s.Reason, plan: s.Plan}
	for _, list := range s.facts() {
		sec := &section{factList: list, shown: make([]string, len(list.items)), offBudget: d.forPrompt && list.field == "constraints"}
		sec.latestFirst = d.forPrompt && list.field == "notes"
		sec.limit = min(len(list.items), level.limit(list.field), o.Protocol.limit(list.field))
		d.sections = append(d.sections, sec)
		if sec.offBudget {
			d.show(sec)
		}
	}
	if level == Emergency {
		d.head = heading{task: s.Task, plan: s.Plan}
		if len(s.NextSteps) > 0 {
			d.head.step = s.NextSteps[0]
		} else if len(s.Pending) > 0 {
			d.head.step = s.Pending[0]
		}
		d.clipped = s.Summary != ""
	} else if d.protocol == Compressed {
		d.head.task = prose.Shorten(s.Task, compressedTask)
		d.head.summary = prose.Shorten(prose.OneLine(s.Summary), compressedSummary)
		d.head.reason = prose.Shorten(prose.OneLine(s.Reason), compressedItem)
	}
	return d
}

// byPriority returns the index of the item that is nth in line for room.
func (sec *section) byPriority(nth int) int {
	last := len(sec.items) - 1
	switch {
	case sec.latestFirst && nth == 0:
		return last
	case sec.latestFirst:
		return nth - 1
	case sec.field == "constraints" || sec.field == "next_steps" || sec.field == "pending" || sec.field == "notes":
		return nth
	}
	return last - nth
}

func (sec *section) count() (n int) {
	for _, text := range sec.shown {
		if text != "" {
			n++
		}
	}
	return n
}

func (d *draft) item(sec *section, i int) string {
	text := sec.items[i]
	if d.protocol == Compressed && sec.field != "constraints" {
		text = prose.Shorten(prose.OneLine(text), compressedItem)
	}
	return cmp.Or(text, " ")
}

func (d *draft) show(sec *section) {
	for nth := range sec.limit {
		sec.shown[sec.byPriority(nth)] = d.item(sec, sec.byPriority(nth))
	}
}

func (d *draft) showAll() {
	for _, sec := range d.sections {
		d.show(sec)
	}
}

func (d *draft) fits(budget int) bool { return prose.Fits(d.text(false), budget) }

// refit chooses anew what to show, and reports whether the text now fits the budget.
func (d *draft) refit(budget int) bool {
	for _, sec := range d.sections {
		if d.level == Emergency && sec.field == "next_steps" {
			d.show(sec) // the heading already names the next step
		} else if !sec.offBudget {
			clear(sec.shown)
		}
	}
	whole := d.head
	for _, text := range []*string{&whole.from, &whole.to, &whole.phase, &whole.reason, &whole.plan} {
		*text = prose.Shorten(*text, max(budget/16, 12))
	}
	// The heading first gets part of the room, so that a huge task cannot crowd
	// out every fact, and then whatever the facts leave.
	if !d.fitHeading(whole, budget*2/3) && !d.fitHeading(whole, budget) {
		d.head = whole
		return false
	}
	d.fill(budget)
	tight, clipped := d.head, d.clipped
	if !d.fitHeading(whole, budget) {
		d.head, d.clipped = tight, clipped
	}
	return true
}

// cutToStub leaves only the start of the task.
func (d *draft) cutToStub(budget int) {
	d.stub, d.stubbed = prose.PrefixWithin("Continue: "+d.head.task, budget), true
	for _, sec := range d.sections {
		if !sec.offBudget {
			clear(sec.shown)
		}
	}
}

// fitHeading shortens the long texts of the heading until the view fits, and
// reports whether it does. The shorter text stays whole if it can.
func (d *draft) fitHeading(whole heading, budget int) bool {
	second := func(h *heading) *string {
		if d.level == Emergency {
			return &h.step
		}
		return &h.summary
	}
	d.head = whole
	if d.level != Emergency {
		d.clipped = false
	}
	if d.fits(budget) {
		return true
	}
	d.clipped = true
	d.head.task, *second(&d.head) = "", ""
	task, other := EstimateTokens(whole.task), EstimateTokens(*second(&whole))
	const least = 16
	for room := budget - EstimateTokens(d.text(false)); room >= least; room -= max(2, room/50) {
		forTask := min(task, max(room/2, room-other))
		d.head.task, *second(&d.head) = prose.Shorten(whole.task, forTask), prose.Shorten(*second(&whole), room-forTask)
		if d.fits(budget) {
			return true
		}
	}
	return false
}

// fill shows facts by priority while there is room.
func (d *draft) fill(budget int) {
	room := budget - EstimateTokens(d.text(false))
	var added []*string
	for _, claim := range priority {
		for _, sec := range d.sections {
			if sec.field == claim.field && !sec.offBudget {
				added = append(added, d.showWhileRoom(sec, min(claim.limit, sec.limit), &room, longestItem(budget))...)
			}
		}
	}
	d.takeBack(added, budget)
}

// longestItem keeps one item from crowding out the others.
func longestItem(budget int) int { return max(budget/5, compressedItem) }

// takeBack hides the last of the added items until the view fits: the estimates of the parts may add up to less than that of the whole.
func (d *draft) takeBack(added []*string, budget int) {
	for len(added) > 0 && !d.fits(budget) {
		keep := len(added) - 1 - len(added)/100
		for _, shown := range added[keep:] {
			*shown = ""
		}
		added = added[:keep]
	}
}

// spendOnNotes gives the room that is left to notes, in their order: first some to each, then more to those that were shortened.
func (d *draft) spendOnNotes(budget int) {
	at := slices.IndexFunc(d.sections, func(sec *section) bool { return sec.field == "notes" })
	if at < 0 {
		return
	}
	sec := d.sections[at]
	room := budget - EstimateTokens(d.text(false))
	limit := min(len(sec.items), d.protocol.limit(sec.field))
	d.takeBack(d.showWhileRoom(sec, limit, &room, min(longestItem(budget), max(room-noteOverhead, shortestNote))), budget)
	for i, shown := range sec.shown {
		if shown == "" || shown == d.item(sec, i) {
			continue
		}
		room = budget - EstimateTokens(d.text(false)) - noteOverhead
		if room <= 0 {
			return
		}
		sec.shown[i] = prose.Shorten(d.item(sec, i), EstimateTokens(shown)+room)
		if !d.fits(budget) {
			sec.shown[i] = shown
			return
		}
	}
}

// showWhileRoom shows up to limit items of a section, none longer than most tokens.
func (d *draft) showWhileRoom(sec *section, limit int, room *int, most int) (added []*string) {
	style := d.style()
	opening := 0
	if sec.count() == 0 {
		opening = EstimateTokens(style.open(sec.field) + style.close)
	}
	for nth := range limit {
		i := sec.byPriority(nth)
		if sec.shown[i] != "" {
			continue
		}
		text := d.item(sec, i)
		if sec.field != "constraints" {
			text = prose.Shorten(text, most)
		}
		cost := opening + EstimateTokens(style.separator+text)
		if cost > *room && sec.field == "constraints" {
			continue // a shorter one may still fit
		} else if cost > *room {
			break
		}
		*room, opening = *room-cost, 0
		sec.shown[i] = text
		added = append(added, &sec.shown[i])
	}
	return added
}
