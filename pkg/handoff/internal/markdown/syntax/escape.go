package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/prose"
)

// Text that goes into a document may keep its emphasis, lists and code, but it
// must not become a heading, a link or HTML, nor reach a terminal as a control
// character. The escapes are Markdown's own, so any viewer shows the text as it was.

// EmptyText stands for an item with no text at all.
const EmptyText = "<!---->"

const (
	lineBreak   = "<br>"
	longestSpan = 2000 // bytes; bounds the search for the end of a code span
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

var (
	entityStart = regexp.MustCompile(`^&#?\w+;`)
	containers  = regexp.MustCompile(`^(?:[\p{Z}\t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*`)
	blockStart  = regexp.MustCompile(`^(?:#(?:[^\pL\pN]|$)|~~~|[-=*_][-=*_\p{Z}\t]*$)`)
)

// EscapeBlock escapes text of many lines. Alone is false if it will follow a list marker.
func EscapeBlock(text string, alone bool) string {
	lead, core, trail := splitEdges(text)
	lines := strings.Split(core, "\n")
	for i, plainUntil := 0, 0; i < len(lines); i++ {
		if i >= plainUntil && (i > 0 || alone && lead == "") && fenceOf(lines[i]) != "" {
			end, unambiguous := fenceEnd(lines, i)
			if unambiguous && (end < len(lines)-1 || trail == "") {
				i = end
				continue
			}
			plainUntil = end
		}
		line := escapeLine(lines[i])
		start := 0
		if !blockStart.MatchString(line) {
			start = len(containers.FindString(line))
		}
		if blockStart.MatchString(line[start:]) || i == 0 && !alone && Checkbox.MatchString(line[start:]) {
			line = line[:start] + `\` + line[start:]
		}
		lines[i] = line
	}
	return lead + strings.Join(lines, "\n") + trail
}

// fenceEnd finds the line that closes the fence, and whether every reader would agree that it does.
func fenceEnd(lines []string, start int) (end int, unambiguous bool) {
	fence := fenceOf(lines[start])
	unambiguous = !strings.ContainsFunc(lines[start], isControl)
	for end = start + 1; end < len(lines); end++ {
		if closesFence(lines[end], fence) {
			return end, unambiguous && lines[end] == fence
		}
		unambiguous = unambiguous && !strings.ContainsFunc(lines[end], isControl)
	}
	return end, false
}

// escapeInline escapes text that must stay on one line.
func escapeInline(text string) string {
	body := strings.TrimRight(text, "\n")
	lead, core, trail := splitEdges(body)
	return lead + strings.Join(prose.Map(strings.Split(core, "\n"), escapeLine), lineBreak) + trail + strings.Repeat(lineBreak, len(text)-len(body))
}

// EscapeCell escapes text for a cell of a table.
func EscapeCell(text string) string { return strings.ReplaceAll(escapeInline(text), "|", `\|`) }

// EscapeHeading escapes text for a heading, whose closing #s Markdown would drop.
func EscapeHeading(text string) string {
	escaped := escapeInline(text)
	if open := strings.TrimRight(escaped, "#"); open != escaped && strings.TrimRight(open, " \t") != open || open == "" && escaped != "" {
		return open + `\` + escaped[len(open):]
	}
	return escaped
}

// splitEdges returns the space at both ends as entities, since Markdown would drop it.
func splitEdges(text string) (lead, core, trail string) {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	core = strings.TrimRightFunc(rest, unicode.IsSpace)
	entities := func(text string) string { return strings.Join(prose.Map([]rune(text), Entity), "") }
	return entities(text[:len(text)-len(rest)]), core, entities(rest[len(core):])
}

// Entity writes a character as its number.
func Entity(r rune) string { return "&#" + strconv.Itoa(int(r)) + ";" }

func isControl(r rune) bool { return r != '\t' && unicode.IsControl(r) || r == '\ufeff' }

func escapeLine(line string) string {
	line = strings.ToValidUTF8(line, "\ufffd")
	var out strings.Builder
	for i := 0; i < len(line); {
		r, size := utf8.DecodeRuneInString(line[i:])
		next, _ := utf8.DecodeRuneInString(line[i+size:])
		atEnd, escaped := i+size == len(line), false
		switch r {
		case '`':
			ticks, span := codeSpan(line[i:])
			if span == "" || strings.ContainsFunc(span, isControl) {
				out.WriteString(strings.Repeat("\\`", ticks))
				i += ticks
			} else {
				out.WriteString(span)
				i += len(span)
			}
			continue
		case '\\':
			escaped = atEnd || isControl(next) || strings.ContainsRune(punctuation, next)
		case '<':
			escaped = !atEnd && next != ' ' && next != '=' && !prose.IsDigit(next)
		case '&':
			escaped = entityStart.MatchString(line[i:min(i+40, len(line))])
		case '(', ':':
			escaped = i > 0 && line[i-1] == ']'
		}
		if escaped {
			out.WriteByte('\\')
		}
		if isControl(r) {
			out.WriteString(Entity(r))
		} else {
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// codeSpan counts the backticks that start text, and returns the span that they open on this line, if any.
func codeSpan(text string) (ticks int, span string) {
	run := func(at int) int { return len(text[at:]) - len(strings.TrimLeft(text[at:], "`")) }
	ticks = run(0)
	for i := ticks; i < min(len(text), longestSpan) && text[i] != '\n'; i++ {
		n := run(i)
		if n == ticks {
			return ticks, text[:i+n]
		}
		i += max(n-1, 0)
	}
	return ticks, ""
}

// Unescape undoes the escapes of this file. Code stays as it is.
func Unescape(text string) string {
	if text == EmptyText {
		return ""
	}
	return strings.Join(prose.Map(Lines(text), func(l Line) string {
		if l.Code {
			return l.Text
		}
		return UnescapeLine(l.Text)
	}), "\n")
}

// UnescapeLine is [Unescape] for one line, where no fence can start.
func UnescapeLine(line string) string {
	var out strings.Builder
	for rest := line; rest != ""; {
		text, size := rest[:1], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1 && strings.IndexByte(punctuation, rest[1]) >= 0:
			text, size = rest[1:2], 2
		case rest[0] == '`':
			ticks, span := codeSpan(rest)
			size = max(ticks, len(span))
			text = rest[:size]
		case strings.HasPrefix(rest, lineBreak):
			text, size = "\n", len(lineBreak)
		case strings.HasPrefix(rest, "&#"):
			digits, _, closed := strings.Cut(rest[2:min(10, len(rest))], ";")
			if code, err := strconv.ParseUint(digits, 10, 21); closed && err == nil {
				text, size = string(rune(code)), len(digits)+3
			}
		}
		out.WriteString(text)
		rest = rest[size:]
	}
	return out.String()
}
