package handoff

import (
	"regexp"
	"strings"
)

// part is one section of a document.
type part struct {
	title     string
	field     string // "" if the section names none
	qualified bool   // the title says more than the field's name
	level     int
	body      []line
	inline    bool // a label with its text on the same line, which a blank line ends
	sealed    bool // it holds past work, so nothing inside opens a section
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
	exact bool
	title string
	parts []*part // the first is what stands before any section
	stack []*part // the sections that are open, outermost first
}

func outline(lines []line, exact bool) *outliner {
	o := &outliner{exact: exact, parts: []*part{{level: -1}}}
	o.stack = []*part{o.parts[0]}
	for i, l := range lines {
		switch {
		case l.level > 0:
			o.heading(l)
		case exact || l.code || l.indent() > 0 || o.top().sealed:
			o.add(l)
		case l.blank():
			if o.top().inline {
				o.close(labelLevel)
			}
			o.add(l)
		case !o.tag(l, i > 0 && strings.Contains(lines[i-1].text, "<details")) && !o.label(l):
			o.add(l)
		}
	}
	return o
}

func (o *outliner) top() *part { return o.stack[len(o.stack)-1] }

func (o *outliner) add(l line) { o.top().body = append(o.top().body, l) }

func (o *outliner) open(p *part) {
	o.parts, o.stack = append(o.parts, p), append(o.stack, p)
}

func (o *outliner) close(level int) {
	for o.top().level >= level {
		o.stack = o.stack[:len(o.stack)-1]
	}
}

// heading opens a section if it is a known one, at any depth. Any other stays
// in its parent, or else starts a note.
func (o *outliner) heading(l line) {
	o.close(l.level)
	parent := o.top()
	field, qualified := fieldOf(l.title, parent.field == "")
	switch {
	case o.title == "" && len(o.parts) == 1 && isTitle(l, field):
		o.title = l.title
	case parent.sealed, o.exact && parent.field == "notes":
		o.add(l)
	case pastWork.MatchString(words(l.title)):
		o.open(&part{title: l.title, level: l.level, sealed: true})
	case parent.field != "" && (field == "" || field == parent.field || parent.inItem && parent.field == "decisions" && l.level > parent.level+1):
		parent.inItem = true
		o.add(l)
	default:
		o.open(&part{title: l.title, field: field, qualified: qualified, level: l.level})
	}
}

// isTitle reports whether the first heading names the document, and not a section.
func isTitle(l line, field string) bool {
	_, named := taskOfTitle(l.title)
	return l.title != "" && (named && (l.level == 1 || field == "") || l.level == 1 && field == "")
}

// tag handles <name> and </name> around a known section.
func (o *outliner) tag(l line, inDetails bool) bool {
	m := tagLine.FindStringSubmatch(strings.TrimSpace(l.text))
	if m == nil || inDetails {
		if text, closes := strings.CutSuffix(l.text, "</"+o.top().title+">"); closes && o.top().level == tagLevel {
			o.add(line{text: text})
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
		o.open(&part{title: m[2], field: field, level: tagLevel})
	}
	text, closes := strings.CutSuffix(m[3], "</"+m[2]+">")
	if o.add(line{text: text}); closes {
		o.close(tagLevel)
	}
	return true
}

// label handles "Name:" and "**Name:**" where they stand for a heading.
func (o *outliner) label(l line) bool {
	name, value, bold := label(l.text)
	top := o.top()
	if name == "" || top.field == "decisions" && (top.inItem || decisionLabels[words(name)] != "") {
		return false
	}
	field, qualified := fieldOf(name, false)
	if ownHeadings[words(name)] != "" || value != "" && words(name) == "status" {
		field = ""
	}
	// With its text on the same line, a label inside a list or a note is just a sentence.
	free := top.level < 0 || top.level == labelLevel || top.field == "summary" && bold
	switch {
	case field != "" && (field != top.field || top.level == labelLevel) && (value == "" || free):
		o.close(labelLevel)
		o.open(&part{title: name, field: field, qualified: qualified, level: labelLevel, inline: value != ""})
		o.add(line{text: value})
		return true
	case top.level == labelLevel && (bold || value == "" || top.inline) && hasText(top.body):
		o.close(labelLevel)
	}
	return false
}

func hasText(lines []line) bool {
	for i := len(lines) - 1; i >= 0; i-- {
		if !lines[i].blank() {
			return true
		}
	}
	return false
}
