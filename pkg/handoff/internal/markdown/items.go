package markdown

import (
	"cmp"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// item is one entry of a list section.
type item struct {
	text       string
	group      string // the subheading or label above it
	status     status // by its status column, or by the mark on its group
	statusCell string
	lines      []syntax.Line // of a loose item
	rank       rank          // as a next step
	numbered   bool          // in its list, or on its subheading
}

var (
	placeholder = prose.MustCompile(`^(?:none|nothing|n a|na|nil|ninguno|ninguna|nada|nenhum|aucun|keine|нет|无|なし|없음|no (?:known |open )?(?:blockers|issues|risks|errors|decisions))` +
		`(?: (?:yet|so far|known|currently|identified|noted|recorded|pending|required|needed|for now|right now|at present|at (?:the|this) (?:moment|time|point)))*$`)
	qualifiedNone = prose.MustCompile(`^(?:none|nothing) (?:critical|major|serious|significant|urgent|blocking|open|outstanding|this session)$`)
	blankToFill   = prose.MustCompile(`^\[\pL[^\[\]]+ [^\[\]]+\]$`) // "[Work for next time]", in a template
	clauseEnd     = prose.MustCompile(` [-—–]+ |[.;!] | \(`)
	boldNumber    = prose.MustCompile(`^\*\*(?:\d+[.)]|M\d+ [-—–]) `)
	remarkLabel   = prose.MustCompile(`^(?:note|nb|caveat|warning|correction|nota|hinweis|remarque|примечание|注意?|备注|補足|참고|주의)$|^known (?:\S+ )?(?:defect|bug|issue|gap|limitation|problem)s?(?: |$)`)
	// A line that starts so introduces a list that is no work.
	asideLead     = prose.MustCompile(`^(?:\S+ )?(?:facts|findings|corrections to|failed attempts|false starts|tried and|tried but)(?: |$)`)
	statusColumns = set("status, state, done, progress, estado, état, statut, stato, статус, 状态, 狀態, 状態, 상태")
	plainColumns  = set("file, files, path, location, name, title, what, action, issue, risk, error, constraint, rule, details, notes")
	taskColumns   = set("task, tasks, step, item, work, feature, description, milestone, phase, deliverable, work item")
)

// list reads a section whose field is a list of text. It returns the fields that got its items.
func (r *reader) list(p *section) (fields []string) {
	var own, other []syntax.Block
	for _, b := range syntax.Blocks(p.body) {
		if p.field == "completed" && !r.exact && saysUnfinished(b) {
			other = append(other, b)
		} else {
			own = append(own, b)
		}
	}
	items, between := sectionItems(own, isWork(p.field) && !r.exact && !r.own)
	other = append(other, between...)
	taken, fields := r.sift(p, other)
	var rest []string
	for _, b := range other {
		if !taken[b.Number()] {
			rest = append(rest, b.Text)
		}
	}
	negated := p.field == "constraints" && prohibition.MatchString(prose.Words(p.title))
	rank := rankOf(p)
	for _, it := range items {
		if none, more := r.isPlaceholder(it.text); none {
			if more {
				rest = append(rest, it.text)
			}
			continue
		}
		field := p.field
		if box, text := cutBox(it.text); field == "important_files" && box != unstated && !r.exact && leadingPath(text) == "" {
			field = "pending" // the box then decides
		}
		if field == "important_files" {
			rest = append(rest, r.files(it)...)
			continue
		}
		it.rank = rank
		if negated {
			it.group = plainTitle(p.title) + prose.Around(": ", it.group, "") // without its heading, the item would say the opposite
		}
		if field == "errors" && !r.exact && !r.own && forbidding.MatchString(prose.Words(firstLine(it.text))) {
			field = "constraints"
		}
		if field == "completed" && r.isNextStep(it.text) || field == "pending" && !r.exact && !r.own && handsOver.MatchString(prose.Words(firstLine(it.text))) {
			field, it.rank = "next_steps", implied
		}
		if field == "completed" && !r.exact && !r.own && isRemark(it.text) {
			field = ""
		} else {
			field = r.place(field, it)
		}
		if field == "" {
			rest = append(rest, "- "+prose.Around("", it.group, ": ")+it.text)
		}
		if field == "pending" && p.field == field {
			r.noteDue(p, it)
		}
		fields = append(fields, cmp.Or(field, "notes"))
	}
	r.keepAsNote(p.title, strings.Join(rest, "\n"))
	return fields
}

// isNextStep is true of an item such as "Next: the sail", under whatever heading.
func (r *reader) isNextStep(text string) bool {
	return !r.exact && !r.own && saysWhatIsNext(syntax.Line{Text: text})
}

// saysUnfinished is true of a paragraph such as "Known limitation: …" or "TODO: …".
func saysUnfinished(b syntax.Block) bool {
	name, value, _ := syntax.Label(b.Text)
	if b.Kind != syntax.Paragraph || value == "" {
		return false
	}
	field, _ := fieldOf(name, true)
	return field == "pending" || field == "next_steps" || field == "risks" || slices.ContainsFunc(strings.Split(name, ","), func(part string) bool { return tagOf(part) == open })
}

// isRemark is true of an item such as "Note: …" or "Known defect: …", unless it is marked as done.
func isRemark(text string) bool {
	name, value, _ := syntax.Label(text)
	return value != "" && remarkLabel.MatchString(prose.Words(name)) && markOf(text) == unstated
}

// isPlaceholder reports whether text only says that there is nothing, and whether it explains why.
func (r *reader) isPlaceholder(text string) (none, more bool) {
	if r.exact {
		return false, false
	}
	first := before(clauseEnd, text[:min(len(text), 80)])
	if placeholder.MatchString(prose.Words(first)) || strings.Trim(text, "-—– ") == "" {
		return true, len(first) < len(text)
	}
	if r.own {
		return false, false
	}
	if blankToFill.MatchString(text) {
		return true, true
	}
	if _, body, _ := strings.Cut(text, "\n"); body != "" { // under a subheading of a template
		first = before(clauseEnd, body[:min(len(body), 80)])
	}
	return placeholder.MatchString(prose.Words(first)) || qualifiedNone.MatchString(prose.Words(first)), true
}

// place adds an item to a field, unless its own marks say otherwise. It returns the field that got it, or "" if in doubt.
func (r *reader) place(field string, it item) string {
	box, text := cutBox(it.text)
	state := box
	if !r.exact {
		state = cmp.Or(markOf(it.text), it.status)
		if it.statusCell != "" && it.status != unstated && state != struck {
			state = it.status
		}
	}
	work := isWork(field)
	mark, rest := cutMark(text)
	saysNo := field == "next_steps" && crossMarked(text)
	if work && !r.exact && box == unstated && mark == state && !saysNo {
		text = rest
	}
	switch {
	case state == struck && (work || struckOut.MatchString(text)):
		return ""
	case state == done && (work || field == "risks" && !r.exact && resolved(it)):
		field = "completed"
	case state == done && field == "risks" && box == unstated && !r.exact && !r.own:
		return "" // a tick may mean that it is over, or that it is no risk
	case state == open && field == "completed":
		field = "pending"
	case box == done:
		text = it.text // a tick on a risk or a constraint is part of what it says
	}
	if field == "completed" && !r.exact && box != done && hedged(text) {
		return ""
	}
	text = prose.Around("", r.inline(it.group), ": ") + r.text(text)
	if field == "next_steps" {
		r.steps[it.rank] = append(r.steps[it.rank], text)
		return field
	}
	r.Lists[field] = append(r.Lists[field], text)
	return field
}

// resolved is true of a risk that is said to be over. A tick alone may only mean that it was looked at.
func resolved(it item) bool {
	_, text := cutBox(it.text)
	return it.status == done || markOf(statusEmoji.ReplaceAllString(text, "|")) == done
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
// In a list of work, that includes what says when the work is done.
func sectionItems(blocks []syntax.Block, ofWork bool) (items []item, rest []syntax.Block) {
	var groups []syntax.Block // the subheadings above this point that label what follows
	for len(blocks) > 0 {
		end := 1
		for end < len(blocks) && blocks[end].Kind != syntax.Heading {
			end++
		}
		run, first := blocks[:end], blocks[0]
		blocks = blocks[end:]
		if ofWork {
			var asides []syntax.Block
			run, asides = cutAsides(run)
			rest = append(rest, asides...)
		}
		if ofWork && len(blocks) > 0 && isPreamble(run) {
			rest = append(rest, run...)
			continue
		}
		if first.Kind == syntax.Heading {
			run = run[1:]
			groups = slices.DeleteFunc(groups, func(g syntax.Block) bool { return g.Level() >= first.Level() })
			isGroup := len(run) > 0 && (run[0].Listed() || boldNumber.MatchString(run[0].Text)) || len(run) == 0 && len(blocks) > 0 && blocks[0].Level() > first.Level()
			if len(blocks) > 0 && blocks[0].Level() > first.Level() && stageHeading(blocks[0].Text) && !slices.ContainsFunc(run, syntax.Block.Listed) {
				isGroup, rest, run = true, append(rest, run...), nil // a phase gives way to its tasks
			}
			if !isGroup && !slices.ContainsFunc(run, hasOwnMark) {
				text := syntax.WithoutNumber(first.Text) + prose.Around("\n", syntax.JoinBlocks(run), "")
				items = append(items, item{text: text, group: groupName(groups), status: statedStatus(run), numbered: syntax.WithoutNumber(first.Text) != first.Text})
				continue
			}
			groups = append(groups, first)
		}
		found, other := runItems(run, groupName(groups))
		items, rest = append(items, found...), append(rest, other...)
	}
	return items, rest
}

// cutAsides takes from a list of work what says when it is done, and the lists that only explain it.
func cutAsides(blocks []syntax.Block) (work, asides []syntax.Block) {
	if !slices.ContainsFunc(blocks, syntax.Block.Listed) {
		return blocks, nil
	}
	inAside := false
	for _, b := range blocks {
		name, value, _ := syntax.Label(b.Text)
		explaining := b.Kind == syntax.Paragraph && value == "" && explains(name) || introduces(b) && asideLead.MatchString(prose.Words(b.Text))
		opens := explaining || b.Kind != syntax.Heading && criteria.MatchString(prose.Words(name))
		if b.Kind == syntax.Paragraph {
			inAside = opens
		}
		if inAside || opens {
			asides = append(asides, b)
		} else {
			work = append(work, b)
		}
	}
	return work, asides
}

// isPreamble is true of prose that gives no order, which before subheadings only introduces them.
func isPreamble(blocks []syntax.Block) bool {
	return !slices.ContainsFunc(blocks, func(b syntax.Block) bool { return b.Kind != syntax.Paragraph || isOrder(b.Text) })
}

// hasOwnMark is true of a list entry that must be judged apart from its heading.
func hasOwnMark(b syntax.Block) bool { return b.Kind == syntax.Item && markOf(b.Text) != unstated }

// statedStatus reads the first "Status:" line among blocks.
func statedStatus(blocks []syntax.Block) status {
	for _, b := range blocks {
		first, _, _ := strings.Cut(b.Text, "\n")
		if name, value, _ := syntax.Label(first); statusColumns[prose.Words(name)] {
			return statusOf(value)
		}
	}
	return unstated
}

// longestGroup bounds what is repeated before every item of a group.
const longestGroup = 120

func groupName(groups []syntax.Block) string {
	return strings.Join(prose.Map(groups, func(g syntax.Block) string {
		return prose.Shorten(strings.TrimRight(plainTitle(syntax.WithoutNumber(g.Text)), ":"), longestGroup)
	}), ": ")
}

// runItems reads blocks that have no subheading among them. Prose alone is one item.
func runItems(blocks []syntax.Block, group string) (items []item, rest []syntax.Block) {
	var paragraphs []syntax.Block
	listed, labelled := slices.ContainsFunc(blocks, syntax.Block.Listed), group
	marked := unstated // by the label above
	for i, b := range blocks {
		name, value, bold := syntax.Label(b.Text)
		switch {
		case b.Kind == syntax.Item:
			items = append(items, item{text: b.Text, group: labelled, status: marked, numbered: b.Ordered})
		case b.Kind == syntax.Table:
			for _, row := range rowItems(b) {
				row.group = labelled
				items = append(items, row)
			}
		case b.Kind == syntax.Paragraph && !listed:
			paragraphs = append(paragraphs, b)
		case name != "" && value == "" && (bold || strings.Count(name, " ") < 3) && i+1 < len(blocks) && blocks[i+1].Listed():
			labelled, marked = prose.Around("", group, ": ")+name, markOf(b.Text)
		case b.Kind == syntax.Paragraph && boldNumber.MatchString(b.Text):
			items = append(items, item{text: b.Text, group: group})
		default:
			rest = append(rest, b)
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
	lines := b.RowLines()
	for n, row := range rows {
		it := item{lines: lines[n : n+1]}
		var cells []string
		for i, cell := range row {
			if i < len(header) && statusColumns[names[i]] {
				it.status, it.statusCell = statusOf(cell), cell
			}
			switch {
			case cell == "" || i == 0 && len(row) > 1 && len(cell) < 3 && number(cell) > 0:
			case i < len(header) && !taskColumns[names[i]] && !plainColumns[names[i]]:
				cells = append(cells, prose.Around("", prose.Shorten(header[i], longestGroup), ": ")+cell)
			default:
				cells = append(cells, cell)
			}
		}
		if i := slices.IndexFunc(row, func(cell string) bool { return len(cell) > 2 }); i >= 0 && struckOut.MatchString(row[i]) && it.status != done {
			it.status = struck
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
