package markdown

import (
	"slices"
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
	inline    bool   // a label with its text on the same line, which a blank line ends
	archived  bool   // it holds past work, so nothing inside opens a section
	inert     bool   // what it lists is neither done nor to do: it is past work, the goal, criteria or shared paths
	inferred  bool   // its field comes from a mark or from its place in a plan
	task      bool   // it is a step of a plan by its number
	chapter   bool   // a section has opened inside it
	inItem    bool   // a subheading has started one of its items
	divided   bool   // it holds a subheading besides its own
	listed    bool   // it has a list before any such subheading
	path      string // the headings above it, and its own
}

// topic returns what the items of a section would be unclear without, once they leave it.
func (p *section) topic() string {
	if p.field != "" {
		return ""
	}
	return prose.Shorten(strings.TrimRight(plainTitle(syntax.WithoutNumber(p.title)), ":"), longestGroup)
}

// isBackground is true under a heading such as "Overview".
func (p *section) isBackground() bool {
	title := wordsOf(before(headingAside, p.title))
	return p.field == "summary" && (slices.ContainsFunc(title, background.has) || identity.MatchString(withoutNumbering(strings.Join(title, " ")))) && !slices.ContainsFunc(title, foreground.has)
}

// disowns reports whether a subheading that names no field is a note, and no part of the section's field.
func (p *section) disowns(title string, level int) bool {
	switch {
	case p.field == "" || p.field == "notes" || p.field == "decisions":
		return false
	case p.field == "summary" && !p.inItem && (hasText(p.body) || p.chapter): // the summary has been given, or only gathers sections
		return true
	case !isWork(p.field) && p.divided && level > p.level+1: // with chapters of its own, it is no list
		return true
	case outOfScope.MatchString(prose.Words(p.title)): // what needs subheadings is a wish list
		return true
	case p.listed && !stageHeading(title): // the list has been given
		return true
	case p.inferred && !p.task && !namesPlanParts(p.title) && !isTask(title): // a mark or a phase's number says little of what lies deeper
		return true
	}
	other, _ := fieldOf(title, true)
	agree := other == "" || other == p.field || p.field == "summary" || isOpenWork(other) && isOpenWork(p.field)
	return !agree || p.isBackground() || explains(title)
}

func explains(title string) bool {
	return explanation.MatchString(withoutNumbering(prose.Words(before(headingAside, title))))
}

// A tag ranks above every heading, and a label below.
const (
	tagLevel   = 0
	labelLevel = 7
)

var (
	tagLine = prose.MustCompile(`^<(/?)([A-Za-z][\w-]*)>(.*)$`)
	// What stands under one of these explains the work, wherever it stands.
	explanation = prose.MustCompile(`^(?:(?:how|why|notes) |(?:\S+ )?(?:usage|examples?|commands|links|resources|benefits|notes|considerations|stack)$|(?:background|pros|cons|diagnosis|symptoms?)$)`)
	// A sentence may end in the label of the list below it: "It is untested. Next steps:"
	closingLabel = prose.MustCompile(`^(.+\.) (\pL[\pL ]+:)$`)
	// A guide says what to do each time, and nothing of what is done.
	guide      = prose.MustCompile(`(?:^| )(?:(?:after|before|for) (?:each|every)|(?:nach|vor) jede[mr]|(?:después|antes) de cada|после каждо\S+) |^(?:\d+ )*(?:troubleshooting|faq)$`)
	outOfScope = prose.MustCompile(`^(?:\d+ )*(?:out of scope|non goals)`)
	// This is the weakest name of a field: as often, it heads background.
	background = words(`overview überblick 개요 visão densemble 概述 概况 概要 项目概述 项目概况 プロジェクト概要`)
	foreground = words(`status state progress session`)
	pastWork   = prose.MustCompile(`^(?:(?:previous|prior|earlier|older|old|past|archived) (?:sessions?|handoffs?)\b|archive$|historical\b|(?:session )?history$|superseded\b|deprecated\b|obsolete\b)`)
)

// outliner sorts the lines of one session into sections.
type outliner struct {
	exact       bool
	own         bool // it has the writer's title, so its notes are meant as notes
	plan        bool // it is a plan, so what bears no mark is still to do
	planned     int  // how many headings are those of a plan
	topHeadings int  // how many are of level 1
	subheadings bool
	ornaments   [labelLevel]int // how many headings of each level start with an emoji that is no status
	lastDone    int             // the line of the last stage that is said to be done
	tasks       map[int]bool    // the lines of the headings that are steps by their numbers, should it be a plan
	title       string
	sections    []*section // the first is what stands before any section
	stack       []*section // the sections that are open, outermost first
}

// outline decides which section each line belongs to, and which field each section names.
func outline(lines []syntax.Line, exact bool) *outliner {
	blocks := syntax.Blocks(lines)
	o := &outliner{exact: exact, lastDone: lastDoneStage(lines, blocks), tasks: map[int]bool{}, sections: []*section{{level: -1}}}
	for _, task := range numberedTasks(blocks) {
		o.tasks[task[0].Number()] = true
	}
	o.stack = []*section{o.sections[0]}
	for _, l := range lines {
		o.subheadings = o.subheadings || l.Level > 1
		if l.Level == 1 {
			o.topHeadings++
		}
		if l.Level > 0 {
			o.planned += planSigns(l.Title)
		}
		if l.Level > 0 && hasOrnament(l.Title) {
			o.ornaments[l.Level]++
		}
	}
	footer := footerStart(lines)
	for i, l := range lines {
		if i == footer && !exact && !o.own && !o.top().archived {
			o.close(tagLevel)
		}
		switch {
		case l.Level > 0:
			o.heading(l)
		case exact || l.Code || l.Indent() > 0 || o.top().archived || o.own && o.top().field == "notes":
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

// footerStart returns the index of the last divider if only labelled or emphasised lines follow it, and otherwise -1.
func footerStart(lines []syntax.Line) int {
	for i, l := range slices.Backward(lines) {
		switch {
		case l.Divider():
			return i
		case !l.Blank() && (l.Code || l.Marker() != "" || !strings.HasPrefix(l.Text, "*")):
			return -1
		}
	}
	return -1
}

func (o *outliner) top() *section { return o.stack[len(o.stack)-1] }

func (o *outliner) add(l syntax.Line) {
	p := o.top()
	p.divided = p.divided || l.Level > p.level
	p.listed = p.listed || !p.divided && !l.Code && l.Marker() != ""
	p.body = append(p.body, l)
}

func (o *outliner) open(p *section) {
	parent := o.top()
	parent.chapter = parent.chapter || p.level != labelLevel
	p.path = prose.Shorten(joinGiven(" > ", parent.path, plainTitle(p.title)), longestGroup)
	title := prose.Words(p.title)
	p.inert = p.archived || p.field == "" && (parent.inert || goalHeadings[title] || criteria.MatchString(title) || sharedHeading.MatchString(title) || guide.MatchString(title))
	o.sections, o.stack = append(o.sections, p), append(o.stack, p)
}

func (o *outliner) close(level int) {
	for o.top().level >= level {
		o.stack = o.stack[:len(o.stack)-1]
	}
}

// heading opens a section if it is a known one or bears a mark, at any depth. Any other stays
// in its parent, or else starts a note.
func (o *outliner) heading(l syntax.Line) {
	o.close(l.Level)
	parent := o.top()
	field, qualified := fieldOf(l.Title, parent.field == "" || parent.field == "summary")
	if field == "summary" && o.underTopic() {
		field = "" // the state of one thing, and not of the work
	}
	if field == "decisions" && (parent.field == "errors" || parent.field == "risks") && remedies.has(prose.Words(l.Title)) {
		field = "" // Russian has one word for decisions and solutions
	}
	if field == "" && parent.field != "important_files" && !o.exact && !o.own {
		if named, _ := fieldOf(l.Title, true); named == "important_files" {
			field, qualified = named, true
		}
	}
	marked := o.fieldByMark(l, field)
	switch {
	case o.title == "" && len(o.sections) == 1 && (isTitle(l, field) || l.Level == 1 && o.topHeadings == 1 && qualified && o.subheadings):
		o.title, o.own = l.Title, strings.HasPrefix(l.Title, titlePrefix)
		o.plan = isPlan(l.Title, o.planned)
	case parent.archived, (o.exact || o.own) && parent.field == "notes":
		o.add(l)
	case pastWork.MatchString(prose.Words(l.Title)), !o.exact && parent.field != "notes" && markOf(l.Title) == struck:
		o.open(&section{title: l.Title, level: l.Level, archived: true})
	case marked != "":
		o.open(&section{title: l.Title, field: marked, level: l.Level, inItem: true, inferred: true, task: marked == "next_steps" && o.tasks[l.Number]})
		o.add(l)
	case isWork(parent.field) && criteria.MatchString(prose.Words(l.Title)),
		field == "" && !o.exact && !o.own && parent.disowns(l.Title, l.Level):
		o.open(&section{title: l.Title, level: l.Level})
	case parent.field != "" && (field == "" || field == parent.field || parent.inItem && parent.field == "decisions" && l.Level > parent.level+1):
		parent.inItem = true
		o.add(l)
	default:
		o.plan = o.plan || l.Level == 1 && planTitle.MatchString(prose.Words(l.Title))
		o.open(&section{title: l.Title, field: field, qualified: qualified, level: l.Level})
	}
}

// underTopic reports whether the open section is about one subject, and not a whole session.
func (o *outliner) underTopic() bool {
	p := o.top()
	return p.field != "summary" && p.level > 1 && p.field == "" && !sessionHeading.MatchString(prose.Words(p.title)) && slices.ContainsFunc(wordsOf(firstLine(p.title)), isTopic)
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
	if strings.EqualFold(m[2], "context") { // unlike a heading of that name, it is written for the next agent
		field = "constraints"
	}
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
	if m := closingLabel.FindStringSubmatch(l.Text); m != nil && l.Marker() == "" && !o.own && !o.top().inert && o.top().field != "next_steps" {
		if field, _ := fieldOf(m[2], false); field == "next_steps" {
			o.close(labelLevel)
			o.open(&section{title: o.top().title, level: labelLevel})
			o.add(l.With(m[1]))
			l = l.With(m[2])
		}
	}
	name, value, bold := syntax.Label(l.Text)
	top := o.top()
	if name == "" || top.field == "decisions" && (top.inItem || decisionLabels[prose.Words(name)] != "") {
		return false
	}
	field, qualified := fieldOf(name, false)
	if ownHeadings[prose.Words(name)] != "" || value != "" && (prose.Words(name) == "status" || field == "summary" && top.level == labelLevel) || field == "summary" && o.underTopic() || top.inert {
		field = ""
	}
	if field == "completed" && isFigure(value) {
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

// isFigure is true of the value in "Bugs fixed: 2" or "Finished: May 2, 2026".
func isFigure(value string) bool {
	value, _, _ = strings.Cut(value, "\n")
	return value != "" && (prose.IsDigit(rune(value[0])) || len(value) < 30 && !dateIn(value).IsZero())
}

func hasText(lines []syntax.Line) bool {
	for i := len(lines) - 1; i >= 0; i-- {
		if !lines[i].Blank() {
			return true
		}
	}
	return false
}
