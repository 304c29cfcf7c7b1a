package handoff

import (
	"regexp"
	"strings"
	"unicode"
)

// The reader of documents works on lines, not on a Markdown syntax tree: people
// mark sections with labels, tags and emoji that such a tree does not see, and
// each item has to keep its source text.

type line struct {
	text  string
	code  bool // part of a fence or a comment, so never structure
	level int  // of a heading; 0 for any other line
	title string
}

var (
	listMarker = regexp.MustCompile(`^ {0,3}(?:[-*+•‣◦–]|\d{1,9}[.)])(?:[ \t\x{a0}]+|$)`)
	checkbox   = regexp.MustCompile(`^\[([ xX✓✔~/-]?)\](?:[ \t\x{a0}]+|$)`)
	boldLabel  = regexp.MustCompile(`^(?:\*\*|__)([^*_][^*]{0,79}?)(?:[:：](?:\*\*|__)|(?:\*\*|__) ?[:：]|(?:\*\*|__)$)`)
	plainLabel = regexp.MustCompile(`^(\pL[^:：.*\x60|]{0,39})(?::(?:\s|$)|：)`)
)

var colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)

// tidy removes what copying from a page or a terminal leaves behind unseen.
func tidy(text string) string {
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\u00a0", " ")
	return strings.Join(describeAll(strings.Split(text, "\n"), func(l string) string { return strings.TrimRight(l, " \t") }), "\n")
}

func scanLines(text string) []line {
	lines := make([]line, 0, strings.Count(text, "\n")+1)
	fence, comment := "", false
	lastCommentEnd, at := strings.LastIndex(text, "-->"), 0
	for text := range strings.SplitSeq(text, "\n") {
		l := line{text: text, code: true}
		switch start := strings.TrimLeft(text, " \t"); {
		case fence != "":
			if closesFence(text, fence) {
				fence = ""
			}
		case comment || strings.HasPrefix(start, "<!--") && at < lastCommentEnd:
			comment = !strings.Contains(text, "-->")
		default:
			if strings.Contains(start, "```") || strings.Contains(start, "~~~") {
				fence = fenceOf(start[len(containers.FindString(start)):])
			}
			l.code = fence != ""
		}
		at += len(text) + 1
		lines = append(lines, l)
	}
	return lines
}

// fenceOf returns the backticks or tildes with which text opens a fence.
func fenceOf(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	info := strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return text[:len(text)-len(info)]
}

func closesFence(text, fence string) bool {
	text = strings.Trim(text, " \t>")
	return strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == ""
}

// markHeadings finds the headings among lines, and blanks the lines that underline them.
func markHeadings(lines []line) []line {
	inList := false
	for i := range lines {
		l := &lines[i]
		if l.code || l.blank() || l.indent() > 3 || l.indent() > 0 && inList {
			continue
		}
		inList = l.marker() != ""
		text := strings.TrimSpace(l.text)
		title := strings.TrimLeft(text, "#")
		level := len(text) - len(title)
		spaced := title == "" || strings.TrimLeftFunc(title, unicode.IsSpace) != title
		if level > 0 && level <= 6 && (spaced || level > 1 && unicode.IsLetter(rune(title[0]))) {
			if open := strings.TrimRight(title, "#"); strings.TrimRight(open, " \t") != open {
				title = open
			}
			l.level, l.title = level, strings.TrimSpace(title)
		} else if level := underline(lines, i); level > 0 {
			l.level, l.title, inList = level, text, false
			lines[i+1].text = ""
		}
	}
	return lines
}

// underline returns the level that the next line gives to line i, or 0. Dashes
// under a sentence or a label's value are a divider.
func underline(lines []line, i int) int {
	if i+1 == len(lines) || i > 0 && !lines[i-1].blank() && lines[i-1].level == 0 {
		return 0
	}
	text, under := strings.TrimSpace(lines[i].text), strings.TrimSpace(lines[i+1].text)
	switch {
	case len(under) < 3 || strings.ContainsAny(text[:1], "-+|>") || strings.HasPrefix(text, "* "):
	case strings.Trim(under, "=") == "":
		return 1
	case strings.Trim(under, "-") == "" && len(text) <= 100 && !strings.HasSuffix(text, ".") && !strings.Contains(text, ":** "):
		return 2
	}
	return 0
}

func (l line) blank() bool { return !l.code && strings.TrimSpace(l.text) == "" }

func (l line) indent() int {
	space := l.text[:len(l.text)-len(strings.TrimLeft(l.text, " \t"))]
	return len(space) + 3*strings.Count(space, "\t")
}

// marker returns the start of a list item, up to its text.
func (l line) marker() string {
	if start := strings.TrimLeft(l.text, " "); start == "" || isLetter(rune(start[0])) || l.divider() {
		return ""
	}
	return listMarker.FindString(l.text[:min(len(l.text), 32)])
}

func (l line) divider() bool {
	text := strings.TrimSpace(l.text)
	return !l.code && text != "" && strings.ContainsAny(text[:1], "-*_=") && strings.Trim(text, text[:1]+" ") == "" && strings.Count(text, text[:1]) >= 3
}

// label splits "**Name:** value" or "Name: value".
func label(text string) (name, value string, bold bool) {
	text = strings.TrimLeftFunc(strings.TrimSpace(text), isDecoration)
	if m := boldLabel.FindStringSubmatch(text); m != nil {
		return strings.TrimSpace(m[1]), strings.TrimSpace(text[len(m[0]):]), true
	}
	if strings.ContainsAny(text[:min(len(text), 130)], ":：") {
		if m := plainLabel.FindStringSubmatch(text); m != nil {
			return strings.TrimSpace(m[1]), strings.TrimSpace(text[len(m[0]):]), false
		}
	}
	return "", "", false
}

// isDecoration is true of emoji and what holds them together.
func isDecoration(r rune) bool {
	return r == ' ' || r == '\ufe0f' || r == '\u200d' || r > 0x2000 && unicode.Is(unicode.So, r)
}

// joinLines returns the text of lines without the blanks and dividers around it.
func joinLines(lines []line) string {
	for len(lines) > 0 && (lines[0].blank() || lines[0].divider()) {
		lines = lines[1:]
	}
	for n := len(lines); n > 0 && (lines[n-1].blank() || lines[n-1].divider()); n-- {
		lines = lines[:n-1]
	}
	return strings.TrimRightFunc(strings.Join(describeAll(lines, func(l line) string { return l.text }), "\n"), unicode.IsSpace)
}

// splitCells splits at each pipe that no backslash protects.
func splitCells(text string) []string {
	text = strings.TrimPrefix(strings.TrimSpace(text), "|")
	var cells []string
	start := 0
	for i := range len(text) {
		if text[i] == '|' && (i == 0 || text[i-1] != '\\') {
			cells, start = append(cells, text[start:i]), i+1
		}
	}
	if start < len(text) {
		cells = append(cells, text[start:])
	}
	return describeAll(cells, func(cell string) string { return strings.ReplaceAll(strings.TrimSpace(cell), `\|`, "|") })
}

// words reduces a heading or a label to its lower-case words.
func words(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "'", ""), "’", "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

// before returns text up to the first match of separator.
func before(separator *regexp.Regexp, text string) string {
	if at := separator.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// set makes a set of the phrases in a comma-separated list.
func set(list string) map[string]bool { return identities(strings.Split(list, ","), identity) }
