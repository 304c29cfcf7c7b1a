package markdown

import (
	"regexp"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

const handoffWords = `(?:(?:agent|session|project|context|work) )?hand[- ]?(?:off|over)(?:\.md| (?:document|doc|notes?|summary|report))?`

var (
	titleStart  = prose.MustCompile(`(?i)^` + handoffWords + `(?:\s*(?:[:：|—–]|- )\s*| for |$| (\(?#?\d))`)
	titleEnd    = prose.MustCompile(`(?i)(?:\s*[:|—–-])?\s\(?` + handoffWords + `\)?$`)
	remarkStart = regexp.MustCompile(`[.;] | [-—–]+ | \(`)
	nextLabel   = prose.MustCompile(`[\s·•,;]+(\*\*[^*:]{1,30}(?::\*\*|\*\*:))`)
)

// headerKeys are the labels and front matter keys that fill a field.
var headerKeys = map[string]map[string]bool{
	"task":       set("task, working on, title, topic"),
	"from_agent": set("from, from agent, author, agent, sender, written by"),
	"to_agent":   set("to, to agent, receiver, recipient, next agent"),
	"date":       set("date, last updated, updated, generated, created, session date, current date, timestamp, fecha, última revisión, data, datum, дата, 日期, 날짜"),
	"phase":      set("phase, current phase, fase"),
	"plan":       set("plan, plan file"),
	"reason":     set("reason, handoff reason"),
}

// taskOfTitle returns what a title says besides being a handoff, and whether it says that.
func taskOfTitle(title string) (task string, named bool) {
	if n := len(titlePrefix); len(title) >= n && strings.EqualFold(title[:n], titlePrefix) {
		return strings.TrimSpace(title[n:]), true
	}
	title = plainTitle(title)
	if m := titleStart.FindStringSubmatch(title); m != nil {
		return title[len(m[0])-len(m[1]):], true
	}
	if at := titleEnd.FindStringIndex(title); at != nil {
		return title[:at[0]], true
	}
	return title, false
}

// plainTitle takes emoji off the start of a title, and bold off the whole.
func plainTitle(title string) string {
	title = strings.TrimLeftFunc(title, syntax.IsDecoration)
	if inner, bold := strings.CutPrefix(title, "**"); bold && strings.Count(inner, "**") == 1 {
		return strings.Replace(inner, "**", "", 1)
	}
	return title
}

// frontMatter takes the plain values that name a field, and keeps the rest as written.
func (r *reader) frontMatter(lines []string) {
	var rest []string
	for i, l := range lines {
		m := syntax.FrontKey.FindStringSubmatch(l)
		plain := m != nil && m[2] != "" && !strings.ContainsAny(m[2][:1], "[{|>&*#") && (i+1 == len(lines) || !strings.HasPrefix(lines[i+1], " "))
		if !plain || !r.headerValue(m[1], unquoted(m[2])) {
			rest = append(rest, l)
		}
	}
	r.keepAsNote("Front matter", strings.Join(rest, "\n"))
}

// header takes the labelled values out of lines, and returns what is left.
func (r *reader) header(lines []syntax.Line) (rest []syntax.Line) {
	for _, l := range lines {
		if l.Code || !strings.ContainsAny(l.Text, ":：") {
			rest = append(rest, l)
			continue
		}
		text := strings.TrimLeft(l.Text[len(l.Marker()):], "> ")
		if !r.exact {
			text = nextLabel.ReplaceAllString(text, "|$1")
		}
		var unused []string
		used := false
		for _, cell := range syntax.SplitCells(text) {
			name, value, _ := syntax.Label(cell)
			if value, remark := r.cutRemark(name, value); r.headerValue(name, value) {
				used, cell = true, remark
			}
			if cell != "" {
				unused = append(unused, cell)
			}
		}
		if used {
			l.Text = strings.Join(unused, " | ")
		}
		if !used || l.Text != "" {
			rest = append(rest, l)
		}
	}
	return rest
}

// cutRemark parts a date from what else its line says.
func (r *reader) cutRemark(name, value string) (date, remark string) {
	if r.exact || r.own || !headerKeys["date"][prose.Words(name)] {
		return value, ""
	}
	for _, at := range remarkStart.FindAllStringIndex(value, 3) {
		if date, remark = value[:at[0]], strings.TrimLeft(value[at[0]:], ".,; —–-"); !dateIn(date).IsZero() && len(strings.Fields(remark)) > 2 {
			return date, remark
		}
	}
	return value, ""
}

// headerValue fills the field that name stands for, unless it is filled already.
func (r *reader) headerValue(name, value string) bool {
	for key, names := range headerKeys {
		if !names[prose.Words(name)] {
			continue
		}
		if key == "task" && strings.Trim(value, "0123456789/ of") == "" || r.Text[key] != "" {
			return false // a bare number counts the tasks of a plan
		}
		if key == "plan" {
			value = unquoted(value)
		}
		r.Text[key] = r.inline(value)
		return true
	}
	return false
}
