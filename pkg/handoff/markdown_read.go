package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// reader fills a state from the sections of a document.
type reader struct {
	state     State
	exact     bool // the document has the writer's mark
	remarks   []string
	summaries []string
}

// maxRemarks keeps the account of a huge document readable.
const maxRemarks = 100

var goalHeadings = set("task, goal, objective, original task, the task, mission, working on")

func readMarkdown(text string) (State, []string) {
	var r reader
	if !strings.Contains(text, exactMark) {
		text = tidy(text)
	}
	front, text := cutFrontMatter(text)
	lines, older := newestSession(markHeadings(scanLines(text)))
	if len(older) > 0 {
		r.remark("the newest of %d sessions supplies the fields; the others are kept in notes", len(older)+1)
	}
	lines = r.takeMark(lines)
	o := outline(lines, r.exact)
	task, _ := taskOfTitle(o.title)
	r.state.Task = r.inline(task)
	r.keep("Introduction", joinLines(r.header(o.parts[0].body)))
	r.frontMatter(front)

	var qualified []string
	for _, p := range o.parts[1:] {
		if r.section(p) && p.qualified {
			qualified = append(qualified, "- "+p.title)
		}
	}
	r.state.Summary = strings.Join(r.summaries, "\n\n")
	r.keep("Original headings", strings.Join(qualified, "\n"))
	for _, lines := range older {
		text := joinLines(slices.DeleteFunc(slices.Clone(lines[1:]), isExactMark))
		r.state.Notes = append(r.state.Notes, Note{Title: "Earlier session: " + lines[0].title, Text: text})
	}
	if i := slices.IndexFunc(r.state.Notes, func(n Note) bool { return goalHeadings[words(n.Title)] && n.Text != "" }); i >= 0 && blank(r.state.Task) {
		r.state.Task, _, _ = strings.Cut(r.state.Notes[i].Text, "\n\n")
		r.remark("no title: the task is taken from %q", r.state.Notes[i].Title)
	}
	return r.state, r.remarks
}

func isExactMark(l line) bool { return strings.TrimSpace(l.text) == exactMark }

// takeMark removes the writer's mark, unless it is only quoted in a fence.
func (r *reader) takeMark(lines []line) []line {
	for i, l := range slices.Backward(lines) {
		if isExactMark(l) && (i == 0 || !lines[i-1].code || strings.HasSuffix(lines[i-1].text, "-->")) {
			r.exact = true
			return slices.Delete(lines, i, i+1)
		}
	}
	return lines
}

func (r *reader) remark(format string, args ...any) {
	if len(r.remarks) < maxRemarks {
		r.remarks = append(r.remarks, fmt.Sprintf(format, args...))
	} else if len(r.remarks) == maxRemarks {
		r.remarks = append(r.remarks, "further headings are not listed")
	}
}

// text returns what a piece of the document says.
func (r *reader) text(source string) string {
	if r.exact {
		return unescape(source)
	}
	return source
}

// inline is text for a piece of one line, where no fence can start.
func (r *reader) inline(source string) string {
	if r.exact && source != emptyText {
		return unescapeLine(source)
	}
	return r.text(source)
}

// keep saves text that fits no field.
func (r *reader) keep(title, source string) {
	if !blank(source) {
		r.state.Notes = append(r.state.Notes, Note{Title: r.inline(title), Text: r.text(source)})
	}
}

// section reads one section, and reports whether it filled its field.
func (r *reader) section(p *part) bool {
	filled := true
	switch p.field {
	case "":
		filled = false
	case "summary":
		r.summary(p)
	case "decisions":
		r.decisions(p)
	case "notes":
		r.notes(p.body)
	case "retired":
		filled = r.retired(p)
	case "evidence":
		filled = readJSONFence(p.body, &r.state.Evidence)
	case "metadata":
		filled = readJSONFence(p.body, &r.state.Metadata)
	case extraKey:
		filled = readJSONFence(p.body, &r.state.Extra)
	case taskRest, "reason", "plan":
		field := r.state.field(p.field).(*string)
		if *field != "" && !strings.HasSuffix(*field, "\n") {
			*field += "\n\n"
		}
		*field += r.text(joinLines(p.body))
	default:
		r.list(p)
	}
	if filled {
		r.remark("%q -> %s", p.title, p.field)
		return true
	}
	r.remark("%q -> notes", p.title)
	if p.field == "metadata" || sessionHeading.MatchString(words(p.title)) {
		p.body = r.header(p.body)
	}
	r.state.Notes = append(r.state.Notes, Note{Title: r.inline(p.title), Text: r.text(joinLines(p.body))})
	return false
}

// summary keeps its text whole. Checkboxes and task tables in it also count as work.
func (r *reader) summary(p *part) {
	for i, l := range p.body {
		if l.level > 0 { // as a heading, it would end the section once written out again
			p.body[i].text = around("**", plainTitle(l.title), "**")
		}
	}
	text := r.text(joinLines(p.body))
	if text == "" {
		return
	}
	if len(r.summaries) > 0 {
		text = p.title + ":\n" + text
	}
	r.summaries = append(r.summaries, text)
	if r.exact {
		return
	}
	for _, b := range splitBlocks(p.body) {
		if state, text := cutBox(b.text); b.kind == itemBlock && state != unstated {
			r.place("completed", item{text: text, status: state})
		} else if b.kind == tableBlock && isTaskTable(b) {
			for _, row := range rowItems(b) {
				if row.status != unstated {
					r.place("completed", row)
				}
			}
		}
	}
}

// notes makes a note of each subheading, and of what stands before the first.
func (r *reader) notes(lines []line) {
	for start := 0; start < len(lines); {
		end := endOf(lines, start+1, func(i int) bool { return lines[i].level == 0 })
		heading, body := lines[start], lines[start:end]
		if start = end; heading.level > 0 {
			body = body[1:]
		}
		var keys Object
		if n := len(r.state.Notes); n > 0 && heading.level == 4 && heading.title == otherKeys && readJSONFence(body, &keys) {
			_ = r.state.Notes[n-1].unknown.read(keys.appendJSON(nil))
		} else if text := joinLines(body); text != "" || heading.level > 0 {
			r.state.Notes = append(r.state.Notes, Note{Title: r.inline(heading.title), Text: r.text(text)})
		}
	}
}

func (r *reader) retired(p *part) bool {
	blocks := splitBlocks(p.body)
	if len(blocks) == 0 || blocks[0].kind != tableBlock {
		return false
	}
	header, rows := blocks[0].table()
	columns := []string{"item", "why", "by", extraKey}
	if len(header) > len(columns) || !slices.Equal(describeAll(header, words), columns[:len(header)]) {
		return false
	}
	var unused []string
	for _, row := range rows {
		row = append(describeAll(row, r.inline), "", "", "")
		retired := Retirement{Item: row[0], Why: row[1], By: row[2]}
		if retired.unknown.read([]byte(cmp.Or(row[3], "{}"))) == nil {
			row[3] = ""
		}
		r.state.Retired = append(r.state.Retired, retired)
		unused = grow(unused, row[3:], identity)
	}
	r.keep(p.title, strings.TrimSpace(strings.Join(append(unused, joinBlocks(blocks[1:])), "\n")))
	return true
}

// readJSONFence fills an empty target from a section that is one fence of JSON and nothing else.
func readJSONFence[T Object | Evidence](lines []line, target *T) bool {
	object, opened := strings.CutPrefix(joinLines(lines), "```json\n")
	object, closed := strings.CutSuffix(object, "\n```")
	var value T
	if !opened || !closed || !isEmpty(target) || decodeValue([]byte(object), "", &value) != nil {
		return false
	}
	*target = value
	return true
}
