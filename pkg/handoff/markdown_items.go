package handoff

import (
	"regexp"
	"slices"
	"strings"
)

// item is one entry of a list section.
type item struct {
	text   string
	group  string // the subheading or label above it
	status status
}

var (
	placeholder = regexp.MustCompile(`^(?:none|nothing|n a|na|nil|ninguno|ninguna|nada|nenhum|aucun|keine|нет|无|なし|없음|no (?:known |open )?(?:blockers|issues|risks|errors|decisions))` +
		`(?: (?:yet|so far|known|currently|identified|noted|recorded|pending|for now|right now|at present|at (?:the|this) (?:moment|time|point)))*$`)
	clauseEnd     = regexp.MustCompile(` [-—–]+ |[.;] | \(`)
	statusColumns = set("status, state, done, progress, estado, état, статус, 状态, 상태")
	plainColumns  = set("file, files, path, location, name, title, what, action, issue, risk, error, constraint, rule, details, notes")
	taskColumns   = set("task, tasks, step, item, work, feature, description, milestone, phase, deliverable")
)

// list reads a section whose field is a list of text.
func (r *reader) list(p *part) {
	items, rest := sectionItems(splitBlocks(p.body))
	forbids := p.field == "constraints" && prohibition.MatchString(words(p.title))
	for _, it := range items {
		if none, more := r.isPlaceholder(it.text); none {
			if more {
				rest = append(rest, it.text)
			}
			continue
		}
		if p.field == "important_files" {
			rest = append(rest, r.files(it)...)
			continue
		}
		if forbids {
			it.group = plainTitle(p.title) + around(": ", it.group, "") // without its heading, the item would say the opposite
		}
		r.place(p.field, it)
	}
	r.keep(p.title, strings.Join(rest, "\n"))
}

// isPlaceholder reports whether text only says that there is nothing, and whether it explains why.
func (r *reader) isPlaceholder(text string) (none, more bool) {
	if r.exact {
		return false, false
	}
	first := before(clauseEnd, text[:min(len(text), 80)])
	return strings.Trim(text, "-—– ") == "" || placeholder.MatchString(words(first)), len(first) < len(text)
}

// place adds an item to a field. Among lists of work, its status decides which.
func (r *reader) place(field string, it item) {
	tracked := field == "completed" || field == "pending"
	state, text := cutBox(it.text)
	if state == unstated && !r.exact {
		if mark, rest := cutMark(text); tracked {
			state, text = mark, rest
		} else if mark == open && field == "next_steps" && !strings.ContainsAny(text[:len(text)-len(rest)], "❌✗✘") {
			text = rest
		}
	}
	if state == unstated {
		state = it.status
	}
	switch {
	case state == done && (tracked || field == "next_steps"):
		field = "completed"
	case state == open && tracked:
		field = "pending"
	case state == done:
		text = it.text // a tick on a risk or a constraint is part of what it says
	}
	list := r.state.field(field).(*[]string)
	*list = append(*list, around("", r.inline(it.group), ": ")+r.text(text))
}

// files takes the path from an item, and returns the item if it says more.
func (r *reader) files(it item) (rest []string) {
	_, text := cutBox(it.text)
	paths, literal := []string{r.text(text)}, r.exact && !strings.HasPrefix(text, "`")
	if !literal {
		paths = listedPaths(text)
	}
	if len(paths) != 1 || !literal && paths[0] != unquoted(text) || it.group != "" {
		rest = []string{"- " + around("", it.group, ": ") + text}
	}
	r.state.ImportantFiles = append(r.state.ImportantFiles, paths...)
	return rest
}

// sectionItems finds the items among the blocks of a section, and the text that is not one.
func sectionItems(blocks []block) (items []item, rest []string) {
	var groups []block // the subheadings above this point that label what follows
	for len(blocks) > 0 {
		end := 1
		for end < len(blocks) && blocks[end].kind != headingBlock {
			end++
		}
		run, first := blocks[:end], blocks[0]
		if blocks = blocks[end:]; first.kind == headingBlock {
			run = run[1:]
			groups = slices.DeleteFunc(groups, func(g block) bool { return g.lines[0].level >= first.lines[0].level })
			labels := len(run) > 0 && run[0].listed() || len(run) == 0 && len(blocks) > 0 && blocks[0].lines[0].level > first.lines[0].level
			if !labels {
				items = append(items, item{text: withoutNumber(first.text) + around("\n", joinBlocks(run), ""), group: groupName(groups)})
				continue
			}
			groups = append(groups, first)
		}
		found, other := runItems(run, groupName(groups))
		items, rest = append(items, found...), append(rest, other...)
	}
	return items, rest
}

func (b block) listed() bool { return b.kind == itemBlock || b.kind == tableBlock }

// longestGroup bounds what is repeated before every item of a group.
const longestGroup = 120

func groupName(groups []block) string {
	return strings.Join(describeAll(groups, func(g block) string {
		return shorten(strings.TrimRight(plainTitle(g.text), ":"), longestGroup)
	}), ": ")
}

func withoutNumber(title string) string {
	return strings.TrimSpace(title[len(listMarker.FindString(title)):])
}

// runItems reads blocks that have no subheading among them. Prose alone is one item.
func runItems(blocks []block, group string) (items []item, rest []string) {
	var prose []block
	listed, labelled := slices.ContainsFunc(blocks, block.listed), group
	for i, b := range blocks {
		name, value, bold := label(b.text)
		switch {
		case b.kind == itemBlock:
			items = append(items, item{text: b.text, group: labelled})
		case b.kind == tableBlock:
			for _, row := range rowItems(b) {
				row.group = labelled
				items = append(items, row)
			}
		case b.kind == proseBlock && !listed:
			prose = append(prose, b)
		case name != "" && value == "" && (bold || strings.Count(name, " ") < 3) && i+1 < len(blocks) && blocks[i+1].listed():
			labelled = around("", group, ": ") + name
		default:
			rest = append(rest, b.text)
		}
	}
	if prose != nil {
		items = append(items, item{text: strings.TrimSpace(joinBlocks(prose)), group: group})
	}
	return items, rest
}

// rowItems makes an item of each row. A cell carries the name of its column, unless that says nothing.
func rowItems(b block) []item {
	header, rows := b.table()
	names := describeAll(header, words)
	var items []item
	for _, row := range rows {
		var it item
		var cells []string
		for i, cell := range row {
			if i < len(header) && statusColumns[names[i]] {
				it.status = statusOf(cell)
			}
			switch {
			case cell == "" || i == 0 && len(row) > 1 && len(cell) < 3 && number(cell) > 0:
			case i < len(header) && !taskColumns[names[i]] && !plainColumns[names[i]]:
				cells = append(cells, around("", shorten(header[i], longestGroup), ": ")+cell)
			default:
				cells = append(cells, cell)
			}
		}
		it.text = strings.Join(cells, " — ")
		items = append(items, it)
	}
	return items
}

// isTaskTable tells a table of work from one of services or test suites.
func isTaskTable(b block) bool {
	return slices.ContainsFunc(splitCells(b.lines[0].text), func(name string) bool { return taskColumns[words(name)] })
}
