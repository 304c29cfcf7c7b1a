package markdown

import (
	"fmt"
	"slices"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// reader fills a handoff from the sections of a document.
type reader struct {
	Handoff
	readJSON  JSONReader
	exact     bool // the document has the writer's mark
	own       bool // it has the writer's title
	plan      bool
	bare      bool // it has no sections
	labels    map[int]string
	remarks   []string
	summaries []string
	leftovers []Leftover

	lateSummaries []string // they follow those that a heading names
	steps         [routine + 1][]string
	due           string // the first pending item on which work may start
	firstOrder    string // the first item of a list that may be the tasks of a plan
}

// maxRemarks keeps the account of a huge document readable.
const maxRemarks = 100

var goalHeadings = set("task, goal, objective, original task, the task, mission, working on")

// Reading is what came of reading a document.
type Reading struct {
	Handoff
	Remarks   []string // tell a person how its headings were mapped
	Leftovers []Leftover
}

// Read reads a document of any shape. Labels give fields to the leftovers of an earlier reading, by their numbers.
func Read(text string, readJSON JSONReader, labels map[int]string) Reading {
	r := reader{Handoff: NewHandoff(), readJSON: readJSON, labels: labels}
	if !strings.Contains(text, exactMark) {
		text = syntax.Tidy(text)
	}
	front, text := syntax.CutFrontMatter(text)
	lines, older := newestSession(syntax.Parse(text))
	if len(older) > 0 {
		r.remark("the newest of %d sessions supplies the fields; the others are kept in notes", len(older)+1)
	}
	lines = r.takeMark(lines)
	o := outline(lines, r.exact)
	task, _ := taskOfTitle(o.title)
	r.Text["task"] = r.inline(task)
	r.plan, r.own, r.bare = o.plan, o.own, len(o.sections) == 1
	introduction, _ := r.unplaced(o.sections[0], r.header(o.sections[0].body))
	r.keepAsNote("Introduction", introduction)
	r.frontMatter(front)

	var qualified []string
	for _, p := range o.sections[1:] {
		if r.section(p) && p.qualified {
			qualified = append(qualified, "- "+p.title)
		}
	}
	r.Text["summary"] = strings.Join(append(r.summaries, r.lateSummaries...), "\n\n")
	r.settleSteps()
	r.keepAsNote("Original headings", strings.Join(qualified, "\n"))
	for _, lines := range older {
		text := syntax.JoinLines(slices.DeleteFunc(slices.Clone(lines[1:]), isExactMark))
		r.Notes = append(r.Notes, Note{Title: "Earlier session: " + lines[0].Title, Text: text})
	}
	if i := slices.IndexFunc(r.Notes, func(n Note) bool { return goalHeadings[prose.Words(n.Title)] && n.Text != "" }); i >= 0 && prose.Blank(r.Text["task"]) {
		r.Text["task"], _, _ = strings.Cut(r.Notes[i].Text, "\n\n")
		r.remark("no title: the task is taken from %q", r.Notes[i].Title)
	}
	if r.Text["summary"] == "" && !r.exact && !r.own {
		r.summariseByGoal()
	}
	return Reading{r.Handoff, r.remarks, r.leftovers}
}

func isExactMark(l syntax.Line) bool { return strings.TrimSpace(l.Text) == exactMark }

// takeMark removes the writer's mark, unless it is only quoted in a fence.
func (r *reader) takeMark(lines []syntax.Line) []syntax.Line {
	for i, l := range slices.Backward(lines) {
		if isExactMark(l) && (i == 0 || !lines[i-1].Code || strings.HasSuffix(lines[i-1].Text, "-->")) {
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

// text undoes the escapes, if the document has them.
func (r *reader) text(source string) string {
	if r.exact {
		return syntax.Unescape(source)
	}
	return source
}

// inline is like text, for a piece of one line.
func (r *reader) inline(source string) string {
	if r.exact && source != syntax.EmptyText {
		return syntax.UnescapeLine(source)
	}
	return r.text(source)
}

// keepAsNote saves text that fits no field.
func (r *reader) keepAsNote(title, source string) {
	if !prose.Blank(source) {
		r.Notes = append(r.Notes, Note{Title: r.inline(title), Text: r.text(source)})
	}
}

// section reads one section, and reports whether it filled its field.
func (r *reader) section(p *section) bool {
	filled, got := true, []string{p.field}
	if _, value, _ := strings.Cut(p.title, ": "); !hasText(p.body) && p.level != labelLevel && (p.field == "summary" || p.field == "next_steps") {
		p.body = []syntax.Line{{Text: value}} // "Next: ship it" is all in its heading
	}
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
	case "evidence", "metadata", OtherKeys:
		filled = r.object(p)
	case "task", "reason", "plan":
		if earlier := r.Text[p.field]; earlier != "" && !strings.HasSuffix(earlier, "\n") {
			r.Text[p.field] += "\n\n"
		}
		r.Text[p.field] += r.text(syntax.JoinLines(p.body))
	default:
		got = prose.Distinct(append(got, r.list(p)...))
	}
	if filled {
		r.remark("%q -> %s", p.title, strings.Join(got, ", "))
		return true
	}
	if p.field == "metadata" || sessionHeading.MatchString(prose.Words(p.title)) {
		p.body = r.header(p.body)
	}
	p.field = ""
	text, fields := r.unplaced(p, p.body)
	if text != "" || fields == nil || !strings.Contains(p.title, p.topic()) {
		r.Notes, fields = append(r.Notes, Note{Title: r.inline(p.title), Text: r.text(text)}), append(fields, "notes")
	}
	r.remark("%q -> %s", p.title, strings.Join(fields, ", "))
	return false
}

// unplaced sifts lines, and returns the text that is left of them.
func (r *reader) unplaced(p *section, lines []syntax.Line) (text string, fields []string) {
	taken, fields := r.sift(p, syntax.Blocks(lines))
	return syntax.JoinLines(slices.DeleteFunc(slices.Clone(lines), func(l syntax.Line) bool { return taken[l.Number] })), fields
}

// notes makes a note of each subheading, and of what stands before the first.
func (r *reader) notes(lines []syntax.Line) {
	for start := 0; start < len(lines); {
		end := syntax.EndOf(lines, start+1, func(i int) bool { return lines[i].Level == 0 })
		heading, body := lines[start], lines[start:end]
		start = end
		if heading.Level > 0 {
			body = body[1:]
		}
		if n := len(r.Notes); n > 0 && heading.Level == 4 && heading.Title == otherKeysTitle {
			if keys, ok := r.fencedJSON(ItemKeys, body); ok {
				r.Notes[n-1].OtherKeys = keys
				continue
			}
		}
		if text := syntax.JoinLines(body); text != "" || heading.Level > 0 {
			r.Notes = append(r.Notes, Note{Title: r.inline(heading.Title), Text: r.text(text)})
		}
	}
}

func (r *reader) retired(p *section) bool {
	blocks := syntax.Blocks(p.body)
	if len(blocks) == 0 || blocks[0].Kind != syntax.Table {
		return false
	}
	header, rows := blocks[0].Cells()
	columns := []string{"item", "why", "by", OtherKeys}
	if len(header) > len(columns) || !slices.Equal(prose.Map(header, prose.Words), columns[:len(header)]) {
		return false
	}
	var unused []string
	for _, row := range rows {
		row = append(prose.Map(row, r.inline), "", "", "")
		retired := Retirement{Item: row[0], Why: row[1], By: row[2]}
		if keys, ok := r.readJSON(ItemKeys, row[3]); ok {
			retired.OtherKeys, row[3] = keys, ""
		}
		r.Retired = append(r.Retired, retired)
		unused = append(unused, row[3:]...)
	}
	r.keepAsNote(p.title, strings.TrimSpace(strings.Join(append(prose.Distinct(unused), syntax.JoinBlocks(blocks[1:])), "\n")))
	return true
}

// object fills a field that is still empty from a section of JSON.
func (r *reader) object(p *section) bool {
	object, ok := r.fencedJSON(p.field, p.body)
	if !ok || r.Objects[p.field] != "" {
		return false
	}
	r.Objects[p.field] = object
	return true
}

// fencedJSON reads lines that are one fence of JSON and nothing else.
func (r *reader) fencedJSON(field string, lines []syntax.Line) (object string, ok bool) {
	text, opened := strings.CutPrefix(syntax.JoinLines(lines), "```json\n")
	text, closed := strings.CutSuffix(text, "\n```")
	if !opened || !closed {
		return "", false
	}
	return r.readJSON(field, text)
}
