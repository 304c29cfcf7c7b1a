package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/prose"
)

// Line is one line of a text.
type Line struct {
	Number int // its place in the text, from 1
	Text   string
	Code   bool   // part of a fence or a comment, so never structure
	Level  int    // of a heading; 0 for any other line
	Title  string // of a heading
}

// With returns the line with other text, and as no heading.
func (l Line) With(text string) Line { return Line{Number: l.Number, Text: text} }

var (
	boldLabel  = prose.MustCompile(`^(?:\*\*|__)([^*_][^*]{0,79}?)(?:[:：](?:\*\*|__)|(?:\*\*|__) ?[:：]|(?:\*\*|__)$)`)
	plainLabel = prose.MustCompile(`^(\pL[^:：.*\x60|]{0,39})(?::(?:\s|$)|：)`)
)

// Checkbox matches a box at the start of an item, and captures what is in it.
var Checkbox = prose.MustCompile(`^\[([ xX✓✔~/-]?)\](?:[ \t\x{a0}]+|$)`)

// Parse cuts text into lines, and marks its code and its headings.
func Parse(text string) []Line { return markHeadings(Lines(text)) }

// Lines is [Parse] without the headings.
func Lines(text string) []Line {
	lines := make([]Line, 0, strings.Count(text, "\n")+1)
	fence, comment := "", false
	lastCommentEnd, at := strings.LastIndex(text, "-->"), 0
	for text := range strings.SplitSeq(text, "\n") {
		l := Line{Number: len(lines) + 1, Text: text, Code: true}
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
			l.Code = fence != ""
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
func markHeadings(lines []Line) []Line {
	inList := false
	for i := range lines {
		l := &lines[i]
		if l.Code || l.Blank() || l.Indent() > 3 || l.Indent() > 0 && inList {
			continue
		}
		inList = l.Marker() != ""
		text := strings.TrimSpace(l.Text)
		title := strings.TrimLeft(text, "#")
		level := len(text) - len(title)
		spaced := title == "" || strings.TrimLeftFunc(title, unicode.IsSpace) != title
		if level > 0 && level <= 6 && (spaced || level > 1 && unicode.IsLetter(rune(title[0]))) {
			if open := strings.TrimRight(title, "#"); strings.TrimRight(open, " \t") != open {
				title = open
			}
			l.Level, l.Title = level, strings.TrimSpace(title)
		} else if level := underline(lines, i); level > 0 {
			l.Level, l.Title, inList = level, text, false
			lines[i+1].Text = ""
		}
	}
	return lines
}

// underline returns the level that the next line gives to line i, or 0. Dashes
// under a sentence or a label's value are a divider.
func underline(lines []Line, i int) int {
	if i+1 == len(lines) || i > 0 && !lines[i-1].Blank() && lines[i-1].Level == 0 {
		return 0
	}
	text, under := strings.TrimSpace(lines[i].Text), strings.TrimSpace(lines[i+1].Text)
	switch {
	case len(under) < 3 || strings.ContainsAny(text[:1], "-+|>") || strings.HasPrefix(text, "* "):
	case strings.Trim(under, "=") == "":
		return 1
	case strings.Trim(under, "-") == "" && len(text) <= 100 && !strings.HasSuffix(text, ".") && !strings.Contains(text, ":** "):
		return 2
	}
	return 0
}

// Blank is true of an empty line outside code.
func (l Line) Blank() bool { return !l.Code && strings.TrimSpace(l.Text) == "" }

// Indent counts a tab as four spaces.
func (l Line) Indent() int {
	space := l.Text[:len(l.Text)-len(strings.TrimLeft(l.Text, " \t"))]
	return len(space) + 3*strings.Count(space, "\t")
}

// Marker returns the start of a list item, up to its text.
func (l Line) Marker() string {
	if start := strings.TrimLeft(l.Text, " "); start == "" || prose.IsLetter(rune(start[0])) || l.Divider() {
		return ""
	}
	return listMarker(l.Text[:min(len(l.Text), 32)])
}

// listMarker returns the bullet or number with which text starts, and the space around it.
func listMarker(text string) string {
	start := strings.TrimLeft(text, " ")
	first, size := utf8.DecodeRuneInString(start)
	digits := len(start) - len(strings.TrimLeftFunc(start, prose.IsDigit))
	switch {
	case len(text)-len(start) > 3:
		return ""
	case digits > 0 && digits <= 9 && digits < len(start) && (start[digits] == '.' || start[digits] == ')'):
		size = digits + 1
	case !strings.ContainsRune("-*+•‣◦–", first):
		return ""
	}
	rest := strings.TrimLeftFunc(start[size:], func(r rune) bool { return r == ' ' || r == '\t' || r == '\u00a0' })
	if rest != "" && rest == start[size:] {
		return ""
	}
	return text[:len(text)-len(rest)]
}

// WithoutNumber takes a list marker off the start of a title.
func WithoutNumber(title string) string {
	return strings.TrimSpace(title[len(listMarker(title)):])
}

// Divider is true of a line such as "---".
func (l Line) Divider() bool {
	text := strings.TrimSpace(l.Text)
	return !l.Code && text != "" && strings.ContainsAny(text[:1], "-*_=") && strings.Trim(text, text[:1]+" ") == "" && strings.Count(text, text[:1]) >= 3
}

// Label splits "**Name:** value" or "Name: value".
func Label(text string) (name, value string, bold bool) {
	text = strings.TrimLeftFunc(strings.TrimSpace(text), IsDecoration)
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

// IsDecoration is true of emoji and what holds them together.
func IsDecoration(r rune) bool {
	return r == ' ' || r == '\ufe0f' || r == '\u200d' || r > 0x2000 && unicode.Is(unicode.So, r)
}

// JoinLines returns the text of lines without the blanks and dividers around it.
func JoinLines(lines []Line) string {
	for len(lines) > 0 && (lines[0].Blank() || lines[0].Divider()) {
		lines = lines[1:]
	}
	for n := len(lines); n > 0 && (lines[n-1].Blank() || lines[n-1].Divider()); n-- {
		lines = lines[:n-1]
	}
	return strings.TrimRightFunc(strings.Join(prose.Map(lines, func(l Line) string { return l.Text }), "\n"), unicode.IsSpace)
}

// SplitCells splits at each pipe that no backslash protects.
func SplitCells(text string) []string {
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
	return prose.Map(cells, func(cell string) string { return strings.ReplaceAll(strings.TrimSpace(cell), `\|`, "|") })
}
