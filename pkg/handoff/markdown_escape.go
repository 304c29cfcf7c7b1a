package handoff

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text that goes into a document may keep its emphasis, lists and code, but it
// must not become a heading, a link or HTML, nor reach a terminal as a control
// character. The escapes are Markdown's own, so any viewer shows the text as it was.

const (
	emptyText   = "<!---->" // an item with no text at all
	lineBreak   = "<br>"
	longestSpan = 2000 // bytes; bounds the search for the end of a code span
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

var (
	entityStart = regexp.MustCompile(`^&#?\w+;`)
	containers  = regexp.MustCompile(`^(?:[\p{Z}\t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*`)
	blockStart  = regexp.MustCompile(`^(?:#(?:[^\pL\pN]|$)|~~~|[-=*_][-=*_\p{Z}\t]*$)`)
)

// escapeBlock escapes text of many lines. Unless it stands alone, it follows a list marker.
func escapeBlock(text string, alone bool) string {
	lead, core, trail := splitEdges(text)
	lines := strings.Split(core, "\n")
	for i, noFence := 0, 0; i < len(lines); i++ {
		if i >= noFence && (i > 0 || alone && lead == "") && fenceOf(lines[i]) != "" {
			end, sound := fenceEnd(lines, i)
			if sound && (end < len(lines)-1 || trail == "") {
				i = end
				continue
			}
			noFence = end
		}
		line := escapeLine(lines[i])
		start := 0
		if !blockStart.MatchString(line) {
			start = len(containers.FindString(line))
		}
		if blockStart.MatchString(line[start:]) || i == 0 && !alone && checkbox.MatchString(line[start:]) {
			line = line[:start] + `\` + line[start:]
		}
		lines[i] = line
	}
	return lead + strings.Join(lines, "\n") + trail
}

// fenceEnd finds the line that closes the fence, and whether every reader would agree that it does.
func fenceEnd(lines []string, start int) (end int, sound bool) {
	fence := fenceOf(lines[start])
	sound = !strings.ContainsFunc(lines[start], hidden)
	for end = start + 1; end < len(lines); end++ {
		if closesFence(lines[end], fence) {
			return end, sound && lines[end] == fence
		}
		sound = sound && !strings.ContainsFunc(lines[end], hidden)
	}
	return end, false
}

// escapeInline escapes text that must stay on one line.
func escapeInline(text string) string {
	body := strings.TrimRight(text, "\n")
	lead, core, trail := splitEdges(body)
	return lead + strings.Join(describeAll(strings.Split(core, "\n"), escapeLine), lineBreak) + trail + strings.Repeat(lineBreak, len(text)-len(body))
}

func escapeCell(text string) string { return strings.ReplaceAll(escapeInline(text), "|", `\|`) }

func escapeHeading(text string) string {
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
	entities := func(text string) string { return strings.Join(describeAll([]rune(text), entity), "") }
	return entities(text[:len(text)-len(rest)]), core, entities(rest[len(core):])
}

func entity(r rune) string { return "&#" + strconv.Itoa(int(r)) + ";" }

func hidden(r rune) bool { return r != '\t' && unicode.IsControl(r) || r == '\ufeff' }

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
			if span == "" || strings.ContainsFunc(span, hidden) {
				span = strings.Repeat("\\`", ticks)
				i -= ticks
			}
			out.WriteString(span)
			i += len(span)
			continue
		case '\\':
			escaped = atEnd || hidden(next) || strings.ContainsRune(punctuation, next)
		case '<':
			escaped = !atEnd && next != ' ' && next != '=' && !isDigit(next)
		case '&':
			escaped = entityStart.MatchString(line[i:min(i+40, len(line))])
		case '(', ':':
			escaped = i > 0 && line[i-1] == ']'
		}
		if escaped {
			out.WriteByte('\\')
		}
		if hidden(r) {
			out.WriteString(entity(r))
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

// unescape undoes the escapes of this file. Code stays as it is.
func unescape(text string) string {
	if text == emptyText {
		return ""
	}
	return strings.Join(describeAll(scanLines(text), func(l line) string {
		if l.code {
			return l.text
		}
		return unescapeLine(l.text)
	}), "\n")
}

func unescapeLine(line string) string {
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
