package markdown

import (
	"regexp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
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
func (r *reader) list(p *section) {
	items, rest := sectionItems(syntax.Blocks(p.body))
	forbids := p.field == "constraints" && prohibition.MatchString(prose.Words(p.title))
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
			it.group = plainTitle(p.title) + prose.Around(": ", it.group, "") // without its heading, the item would say the opposite
		}
		r.place(p.field, it)
	}
	r.keepAsNote(p.title, strings.Join(rest, "\n"))
}

// isPlaceholder reports whether text only says that there is nothing, and whether it explains why.
func (r *reader) isPlaceholder(text string) (none, more bool) {
	if r.exact {
		return false, false
	}
	first := before(clauseEnd, text[:min(len(text), 80)])
	return strings.Trim(text, "-—– ") == "" || placeholder.MatchString(prose.Words(first)), len(first) < len(text)
}

// place adds an item to a field. Among lists of work, its status decides which.
func (r *reader) place(field string, it item) {
	tracked := field == "completed" || field == "pending"
	state, text := cutBox(it.text)
	if state == unstated && !r.exact {
		mark, rest := cutMark(text)
		if tracked {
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
	r.Lists[field] = append(r.Lists[field], prose.Around("", r.inline(it.group), ": ")+r.text(text))
}

// files takes the path from an item, and returns the item if it says more.
func (r *reader) files(it item) (rest []string) {
	_, text := cutBox(it.text)
	paths, literal := []string{r.text(text)}, r.exact && !strings.HasPrefix(text, "`")
	if !literal {
		paths = listedPaths(text)
	}
	if len(paths) != 1 || !literal && paths[0] != unquoted(text) || it.group != "" {
		rest = []string{"- " + prose.Around("", it.group, ": ") + text}
	}
	r.Lists["important_files"] = append(r.Lists["important_files"], paths...)
	return rest
}

// sectionItems finds the items among the blocks of a section, and the text that is not one.
func sectionItems(blocks []syntax.Block) (items []item, rest []string) {
	var groups []syntax.Block // the subheadings above this point that label what follows
	for len(blocks) > 0 {
		end := 1
		for end < len(blocks) && blocks[end].Kind != syntax.Heading {
			end++
		}
		run, first := blocks[:end], blocks[0]
		blocks = blocks[end:]
		if first.Kind == syntax.Heading {
			run = run[1:]
			groups = slices.DeleteFunc(groups, func(g syntax.Block) bool { return g.Level() >= first.Level() })
			isGroup := len(run) > 0 && run[0].Listed() || len(run) == 0 && len(blocks) > 0 && blocks[0].Level() > first.Level()
			if !isGroup {
				items = append(items, item{text: syntax.WithoutNumber(first.Text) + prose.Around("\n", syntax.JoinBlocks(run), ""), group: groupName(groups)})
				continue
			}
			groups = append(groups, first)
		}
		found, other := runItems(run, groupName(groups))
		items, rest = append(items, found...), append(rest, other...)
	}
	return items, rest
}

// longestGroup bounds what is repeated before every item of a group.
const longestGroup = 120

func groupName(groups []syntax.Block) string {
	return strings.Join(prose.Map(groups, func(g syntax.Block) string {
		return prose.Shorten(strings.TrimRight(plainTitle(g.Text), ":"), longestGroup)
	}), ": ")
}

// runItems reads blocks that have no subheading among them. Prose alone is one item.
func runItems(blocks []syntax.Block, group string) (items []item, rest []string) {
	var paragraphs []syntax.Block
	listed, labelled := slices.ContainsFunc(blocks, syntax.Block.Listed), group
	for i, b := range blocks {
		name, value, bold := syntax.Label(b.Text)
		switch {
		case b.Kind == syntax.Item:
			items = append(items, item{text: b.Text, group: labelled})
		case b.Kind == syntax.Table:
			for _, row := range rowItems(b) {
				row.group = labelled
				items = append(items, row)
			}
		case b.Kind == syntax.Paragraph && !listed:
			paragraphs = append(paragraphs, b)
		case name != "" && value == "" && (bold || strings.Count(name, " ") < 3) && i+1 < len(blocks) && blocks[i+1].Listed():
			labelled = prose.Around("", group, ": ") + name
		default:
			rest = append(rest, b.Text)
		}
	}
	if paragraphs != nil {
		items = append(items, item{text: strings.TrimSpace(syntax.JoinBlocks(paragraphs)), group: group})
	}
	return items, rest
}

// rowItems makes an item of each row. A cell carries the name of its column, unless that says nothing.
func rowItems(b syntax.Block) []item {
	header, rows := b.Cells()
	names := prose.Map(header, prose.Words)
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
				cells = append(cells, prose.Around("", prose.Shorten(header[i], longestGroup), ": ")+cell)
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
func isTaskTable(b syntax.Block) bool {
	return slices.ContainsFunc(syntax.SplitCells(b.Lines[0].Text), func(name string) bool { return taskColumns[prose.Words(name)] })
}
