package markdown

import (
	"regexp"
	"strings"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// section is a part of a document under one heading, label or tag.
type section struct {
	title     string
	field     string // "" if the section names none
	qualified bool   // the title says more than the field's name
	level     int
	body      []syntax.Line
	inline    bool // a label with its text on the same line, which a blank line ends
	archived  bool // it holds past work, so nothing inside opens a section
	inItem    bool // a subheading has started one of its items
}

// A tag ranks above every heading, and a label below.
const (
	tagLevel   = 0
	labelLevel = 7
)

var (
	tagLine  = regexp.MustCompile(`^<(/?)([A-Za-z][\w-]*)>(.*)$`)
	pastWork = regexp.MustCompile(`^(?:(?:previous|prior|earlier|older|old|past|archived) (?:sessions?|handoffs?)\b|archive$|superseded\b)`)
)

// outliner sorts the lines of one session into sections.
type outliner struct {
	exact    bool
	title    string
	sections []*section // the first is what stands before any section
	stack    []*section // the sections that are open, outermost first
}

// outline decides which section each line belongs to, and which field each section names.
func outline(lines []syntax.Line, exact bool) *outliner {
	o := &outliner{exact: exact, sections: []*section{{level: -1}}}
	o.stack = []*section{o.sections[0]}
	for i, l := range lines {
		switch {
		case l.Level > 0:
			o.heading(l)
		case exact || l.Code || l.Indent() > 0 || o.top().archived:
			o.add(l)
		case l.Blank():
			if o.top().inline {
				o.close(labelLevel)
			}
			o.add(l)
		case !o.tag(l, i > 0 && strings.Contains(lines[i-1].Text, "<details")) && !o.label(l):
			o.add(l)
		}
	}
	return o
}

func (o *outliner) top() *section { return o.stack[len(o.stack)-1] }

func (o *outliner) add(l syntax.Line) { o.top().body = append(o.top().body, l) }

func (o *outliner) open(p *section) {
	o.sections, o.stack = append(o.sections, p), append(o.stack, p)
}

func (o *outliner) close(level int) {
	for o.top().level >= level {
		o.stack = o.stack[:len(o.stack)-1]
	}
}

// heading opens a section if it is a known one, at any depth. Any other stays
// in its parent, or else starts a note.
func (o *outliner) heading(l syntax.Line) {
	o.close(l.Level)
	parent := o.top()
	field, qualified := fieldOf(l.Title, parent.field == "")
	switch {
	case o.title == "" && len(o.sections) == 1 && isTitle(l, field):
		o.title = l.Title
	case parent.archived, o.exact && parent.field == "notes":
		o.add(l)
	case pastWork.MatchString(prose.Words(l.Title)):
		o.open(&section{title: l.Title, level: l.Level, archived: true})
	case parent.field != "" && (field == "" || field == parent.field || parent.inItem && parent.field == "decisions" && l.Level > parent.level+1):
		parent.inItem = true
		o.add(l)
	default:
		o.open(&section{title: l.Title, field: field, qualified: qualified, level: l.Level})
	}
}

// isTitle reports whether the first heading names the document, and not a section.
func isTitle(l syntax.Line, field string) bool {
	_, named := taskOfTitle(l.Title)
	return l.Title != "" && (named && (l.Level == 1 || field == "") || l.Level == 1 && field == "")
}

// tag handles <name> and </name> around a known section.
func (o *outliner) tag(l syntax.Line, inDetails bool) bool {
	m := tagLine.FindStringSubmatch(strings.TrimSpace(l.Text))
	if m == nil || inDetails {
		if text, closes := strings.CutSuffix(l.Text, "</"+o.top().title+">"); closes && o.top().level == tagLevel {
			o.add(l.With(text))
			o.close(tagLevel)
			return true
		}
		return false
	}
	field, _ := fieldOf(m[2], false)
	if field == "" {
		return false
	}
	o.close(tagLevel)
	if m[1] == "" {
		o.open(&section{title: m[2], field: field, level: tagLevel})
	}
	text, closes := strings.CutSuffix(m[3], "</"+m[2]+">")
	o.add(l.With(text))
	if closes {
		o.close(tagLevel)
	}
	return true
}

// label handles "Name:" and "**Name:**" where they stand for a heading.
func (o *outliner) label(l syntax.Line) bool {
	name, value, bold := syntax.Label(l.Text)
	top := o.top()
	if name == "" || top.field == "decisions" && (top.inItem || decisionLabels[prose.Words(name)] != "") {
		return false
	}
	field, qualified := fieldOf(name, false)
	if ownHeadings[prose.Words(name)] != "" || value != "" && prose.Words(name) == "status" {
		field = ""
	}
	// With its text on the same line, a label inside a list or a note is just a sentence.
	standsAlone := top.level < 0 || top.level == labelLevel || top.field == "summary" && bold
	switch {
	case field != "" && (field != top.field || top.level == labelLevel) && (value == "" || standsAlone):
		o.close(labelLevel)
		o.open(&section{title: name, field: field, qualified: qualified, level: labelLevel, inline: value != ""})
		o.add(l.With(value))
		return true
	case top.level == labelLevel && (bold || value == "" || top.inline) && hasText(top.body):
		o.close(labelLevel)
	}
	return false
}

func hasText(lines []syntax.Line) bool {
	for i := len(lines) - 1; i >= 0; i-- {
		if !lines[i].Blank() {
			return true
		}
	}
	return false
}
