package markdown

import (
	"cmp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// Leftover is a paragraph, a list entry or a table row that the rules kept as a note.
type Leftover struct {
	Number  int
	Heading string
	Text    string
}

var (
	leadEnd   = prose.MustCompile(`\s[-—–]+\s|:\**\s|：`)
	openers   = words(`we i also then successfully se`)
	articles  = words(`the a an all to _x_ x`)
	reported  = prose.MustCompile(`^(?:新增|修复|修復|移除|已完成|已添加|已实现)|(?:しました|했습니다|했음)[。.]?$`)
	handsOver = prose.MustCompile(`^(?:the )?next (?:(?:session|agent) should|step is to) `)
	// Before one of these, a verb in the past describes a thing: "Optimized for phones".
	describing = words(`by at when on for after from`)
	// After one of these labels, a verb in the past tells of a fault.
	faultLabels = words(`problem issue cause symptom before wrong error bug problema problème проблема причина 문제 问题 問題`)
)

// sift places the blocks that no heading places, each by what it says of itself. It returns the
// numbers of the lines that it took, and the fields that got them.
func (r *reader) sift(p *section, blocks []syntax.Block) (taken map[int]bool, fields []string) {
	taken = map[int]bool{}
	if r.exact || p.inert {
		return taken, nil
	}
	topic := p.topic()
	mayListTasks := r.bare || r.plan && mentions(p.title, stepWords)
	for len(blocks) > 0 {
		var lead, list []syntax.Block
		lead, list, blocks = nextList(blocks)
		if lead != nil && criteria.MatchString(prose.Words(lead[0].Text)) {
			continue
		}
		label := labelOf(lead)
		ofFault := mentions(before(headingAside, label), faultLabels) && !mentions(label, remedies)
		items, left := looseItems(list, joinGiven(": ", topic, label)), 0
		orders := p.field == "" && list[0].Kind == syntax.Item && givesOrders(items)
		if orders && len(items) > 2 && mayListTasks && markOf(items[0].text) == unstated {
			r.firstOrder = cmp.Or(r.firstOrder, items[0].text)
		}
		hinted := ""
		if list[0].Listed() && p.field == "" {
			hinted = r.fieldByHint(cmp.Or(label, p.title), items)
		}
		for i, field := range r.ownFields(list[0], items, r.ticksTrack(topic, label, items)) {
			it := items[i]
			if field == "" && orders && looksAhead(p.title) && hinted != "constraints" {
				field, it.rank = "next_steps", max(implied, rankOf(p))
			}
			field = cmp.Or(field, hinted)
			if ofFault && (field == "completed" || field == "important_files") && markOf(it.text) == unstated {
				field = ""
			}
			if field == "" {
				field = r.labels[it.lines[0].Number]
			}
			filled, whole := r.placeLoose(field, it)
			if filled == "pending" && (r.plan || hinted == filled || looksAhead(p.title) || r.onLiveRoadmap(p, it)) {
				r.noteDue(p, it)
			}
			if filled != "" {
				fields = append(fields, filled)
			} else if markOf(it.text) != struck {
				r.leftovers = append(r.leftovers, Leftover{it.lines[0].Number, joinGiven(" > ", p.path, label), it.text})
			}
			if !whole {
				left++
			}
			for _, l := range it.lines {
				taken[l.Number] = whole
			}
		}
		if left == 0 && len(items) > 0 && lead != nil && strings.Contains(plainTitle(lead[0].Text), label) {
			taken[lead[0].Number()] = true
		}
	}
	return taken, prose.Distinct(fields)
}

// nextList cuts off a table, a run of items or one other block, with the line that introduces it, if any.
func nextList(blocks []syntax.Block) (lead, list, rest []syntax.Block) {
	if len(blocks) > 1 && blocks[1].Listed() && len(blocks[0].Lines) == 1 && (introduces(blocks[0]) || isHeading(blocks[0])) {
		lead, blocks = blocks[:1], blocks[1:]
	}
	end := 1
	for end < len(blocks) && blocks[0].Kind == syntax.Item && blocks[end].Kind == syntax.Item {
		end++
	}
	return lead, blocks[:end], blocks[end:]
}

// labelOf returns what the lead of a list puts in front of its items.
func labelOf(lead []syntax.Block) string {
	if lead == nil {
		return ""
	}
	return prose.Shorten(strings.Trim(plainTitle(lead[0].Text), ":： "), longestGroup)
}

// introduces is true of a paragraph that only leads to what follows it.
func introduces(b syntax.Block) bool {
	name, value, _ := syntax.Label(b.Text)
	text := strings.TrimRight(b.Text, "*")
	return b.Kind == syntax.Paragraph && (name != "" && value == "" && !strings.HasSuffix(text, ".") || strings.HasSuffix(text, ":") || strings.HasSuffix(text, "："))
}

func looseItems(list []syntax.Block, group string) (items []item) {
	for _, b := range list {
		switch {
		case b.Kind == syntax.Table:
			items = rowItems(b)
		case b.Kind == syntax.Item, b.Kind == syntax.Paragraph && !b.Lines[0].Code && !introduces(b):
			items = append(items, item{text: b.Text, lines: b.Lines, numbered: b.Ordered})
		}
	}
	for i := range items {
		items[i].group, items[i].rank = group, implied
	}
	return items
}

// ownFields returns the field that each item of one list claims by its marks or its first words, or "".
func (r *reader) ownFields(first syntax.Block, items []item, ticksTrack bool) []string {
	var ticks, unticked, verbs, paths int
	type traits struct{ sure, maybe, path bool }
	found := make([]traits, len(items))
	for i, it := range items {
		mark, rest := cutMark(it.text)
		found[i].sure, found[i].maybe = reportsWork(rest)
		found[i].path = leadingPath(it.text) != ""
		if mark == done {
			ticks++
		} else if mark == open && !crossMarked(it.text) {
			unticked++
		}
		if found[i].sure || found[i].maybe {
			verbs++
		}
		if found[i].path {
			paths++
		}
	}
	claim := func(it item, has traits) string {
		box, _ := cutBox(it.text)
		emoji, text := cutMark(it.text)
		name, value := cutLabel(text)
		named, _ := fieldOf(name, false)
		if none, _ := r.isPlaceholder(value); none || leadingPath(value) != "" || named == "completed" && isFigure(value) {
			named = "" // "Roadmap: docs/roadmap.md" only points to it
		}
		switch {
		case box != unstated:
			return "pending" // the box then decides
		case first.Kind == syntax.Item && boxesUnder(it.text) == open:
			return "pending"
		case first.Kind == syntax.Item && boxesUnder(it.text) == done, r.plan && first.Ordered && emoji == done:
			return "completed"
		case first.Kind == syntax.Table && tracksWork(it.statusCell):
			return "pending"
		case first.Kind == syntax.Table && paths < len(items):
			return ""
		case emoji == open && !crossMarked(it.text), emoji == done && (unticked > 0 || ticksTrack && first.Kind == syntax.Item):
			return "pending" // the mark then decides
		case value != "" && slices.Contains([]string{"next_steps", "pending", "decisions", "constraints", "completed"}, named) && prose.Words(name) != "context":
			return named
		case value != "" && named == "risks" && !faultLabels.has(prose.Words(name)):
			return named
		case first.Kind == syntax.Item && markOf(text) != unstated && !statusEmoji.MatchString(text) && prose.Words(name) != "status":
			return "pending"
		case handsOver.MatchString(prose.Words(firstLine(text))):
			return "next_steps"
		case forbids(text):
			return "constraints"
		case strings.HasPrefix(text, "⚠") && ticks == 0:
			return "risks"
		case !r.plan && (has.sure || has.maybe && (verbs > 1 || emoji == done)):
			return "completed"
		case 2*paths > len(items) && first.Listed() && !first.Ordered && has.path:
			return "important_files"
		}
		return ""
	}
	fields := make([]string, len(items))
	for i, it := range items {
		fields[i] = claim(it, found[i])
	}
	return fields
}

// cutLabel also takes a short heading that runs into its text: "**Next step.** Sew".
func cutLabel(text string) (name, value string) {
	if m := boldLead.FindStringSubmatch(text); m != nil && strings.HasSuffix(m[1], ".") && strings.Count(m[1], " ") < 3 {
		return m[1], strings.TrimSpace(text[len(m[0]):])
	}
	name, value, _ = syntax.Label(text)
	return name, value
}

// tracksWork tells a status such as "✅ Done" from one such as "✅ Passing".
func tracksWork(cell string) bool {
	emoji, text := cutMark(cell)
	return markOf(text) != unstated || emoji != unstated && prose.Words(text) == "" || emoji == open && !crossMarked(cell)
}

// crossMarked is true of an item that starts with a cross, which may mean "no" as well as "not yet".
func crossMarked(text string) bool {
	return strings.HasPrefix(text, "❌") || strings.HasPrefix(text, "✗") || strings.HasPrefix(text, "✘")
}

// reportsWork reports whether text, or what follows its lead, starts with a verb in the past.
func reportsWork(text string) (sure, maybe bool) {
	line := firstLine(text)
	if _, nested, _ := strings.Cut(text, "\n"); strings.HasSuffix(strings.TrimRight(line, "*"), ":") {
		line += " " + syntax.WithoutNumber(strings.TrimSpace(firstLine(nested)))
	}
	parts := leadEnd.Split(line, 2)
	if lead := wordsOf(parts[0]); slices.ContainsFunc(lead, faultLabels.has) || len(lead) > 6 {
		parts = parts[:1]
	}
	for _, part := range parts {
		all := wordsOf(part)
		for len(all) > 0 && openers.has(all[0]) {
			all = all[1:]
		}
		if len(all) < 2 || describing.has(all[1]) || all[0] == "designed" && all[1] == "to" || strings.HasSuffix(line, "?") {
			continue
		}
		if first, _, _ := strings.Cut(strings.TrimSpace(part), " "); strings.HasSuffix(first, ",") {
			continue // with no object it describes a thing: "committed, and read at start"
		}
		maybe = maybe || pastOrAdjectives.has(all[0])
		sure = sure || pastVerbs.has(all[0]) || pastOrAdjectives.has(all[0]) && articles.has(all[1])
	}
	return sure || reported.MatchString(line), maybe
}

// leadingPath returns the path with which an item starts, if that is all that stands before its description.
func leadingPath(text string) string {
	lead := strings.Trim(before(pathEnd, text[:min(len(text), 400)]), "*: ")
	name := BarePath(unquoted(lead))
	if strings.Contains(name, " ") {
		return ""
	}
	if paths := pathsIn(lead); len(paths) == 1 && paths[0] == name {
		return paths[0]
	}
	return ""
}

// placeLoose puts an item in a field. It returns the field that got it, if any, and whether that holds all of its text.
func (r *reader) placeLoose(field string, it item) (filled string, whole bool) {
	switch {
	case field == "" || markOf(it.text) == struck:
		return "", false
	case field == "important_files":
		paths := pathsIn(it.text)
		if lead := leadingPath(it.text); lead != "" {
			paths = []string{lead}
		} else if paths == nil {
			return "", false
		}
		r.Lists[field] = append(r.Lists[field], paths...)
		return field, false
	case field == "summary":
		r.lateSummaries = append(r.lateSummaries, prose.Around("", it.group, ": ")+it.text)
	case field == "decisions":
		decision, rationale := splitAtBecause(it.text)
		r.Decisions = append(r.Decisions, Decision{Decision: prose.Around("", it.group, ": ") + decision, Rationale: rationale})
	default:
		field = r.place(field, it)
	}
	return field, field != ""
}
