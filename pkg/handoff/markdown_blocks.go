package handoff

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

type blockKind int

const (
	proseBlock blockKind = iota
	itemBlock            // a list entry with what is wrapped and nested in it, or a line with a status emoji
	tableBlock
	headingBlock
	commentBlock
)

type block struct {
	kind     blockKind
	lines    []line
	text     string // without the list marker and its indentation
	numbered bool
}

// splitBlocks cuts the body of a section into its top-level blocks.
func splitBlocks(lines []line) []block {
	var blocks []block
	for i := 0; i < len(lines); {
		l, b, end := lines[i], block{}, i+1
		switch {
		case l.blank() || l.divider():
			i++
			continue
		case l.level > 0:
			b = block{kind: headingBlock, text: l.title}
		case startsTable(lines, i):
			b.kind = tableBlock
			end = endOf(lines, end, func(j int) bool { return !lines[j].code && lines[j].level == 0 && strings.Contains(lines[j].text, "|") })
		case startsItem(l):
			end = itemEnd(lines, i)
			marker := l.marker()
			b = block{kind: itemBlock, text: itemText(lines[i:end], marker), numbered: strings.ContainsAny(marker, ".)")}
		case l.code:
			if strings.HasPrefix(strings.TrimSpace(l.text), "<!--") {
				b.kind = commentBlock
			}
			end = endOf(lines, end, func(j int) bool { return lines[j].code })
		default:
			end = endOf(lines, end, func(j int) bool { return continuesProse(lines, j) })
		}
		if b.lines = lines[i:end]; b.kind != itemBlock && b.kind != headingBlock {
			b.text = joinLines(b.lines)
		}
		blocks, i = append(blocks, b), end
	}
	return blocks
}

func endOf(lines []line, from int, continues func(int) bool) int {
	for from < len(lines) && continues(from) {
		from++
	}
	return from
}

func startsItem(l line) bool {
	start := strings.TrimSpace(l.text)
	first, _ := utf8.DecodeRuneInString(start)
	return !l.code && l.indent() < 4 && (l.marker() != "" || checkbox.MatchString(start) || strings.ContainsRune(doneMarks+openMarks+alertMarks, first))
}

func startsTable(lines []line, i int) bool {
	return i+1 < len(lines) && !lines[i].code && strings.Contains(lines[i].text, "|") && lines[i].marker() == "" &&
		strings.Contains(lines[i+1].text, "-") && strings.Contains(lines[i+1].text, "|") && strings.Trim(lines[i+1].text, "|-: \t") == ""
}

func continuesProse(lines []line, i int) bool {
	l := lines[i]
	return !l.blank() && !l.code && l.level == 0 && !l.divider() && !startsItem(l) && !startsTable(lines, i)
}

// itemEnd takes in what is indented under an item, wrapped from it, or fenced right after it.
func itemEnd(lines []line, start int) int {
	end := start + 1
	for i := end; i < len(lines); i++ {
		l := lines[i]
		if l.blank() {
			continue
		}
		nested := l.level == 0 && l.indent() > lines[start].indent()+1
		fenced := l.code && (i == end && lines[i-1].code || fenceOf(l.text) != "")
		if name, _, bold := label(l.text); !nested && !fenced && (i > end || !continuesProse(lines, i) || name != "" && bold) {
			break
		}
		end = i + 1
	}
	return end
}

func itemText(lines []line, marker string) string {
	texts := []string{strings.TrimLeft(lines[0].text[len(marker):], " \t")}
	width := max(utf8.RuneCountInString(marker), 2)
	for _, l := range lines[1:] {
		spaces := len(l.text) - len(strings.TrimLeft(l.text, " "))
		texts = append(texts, l.text[min(spaces, width):])
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

// table returns the cells of a table block. Rows may be longer or shorter than the header.
func (b block) table() (header []string, rows [][]string) {
	for _, l := range b.lines[2:] {
		if row := splitCells(l.text); slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
			rows = append(rows, row)
		}
	}
	return splitCells(b.lines[0].text), rows
}

func joinBlocks(blocks []block) string {
	return strings.Join(describeAll(blocks, func(b block) string { return joinLines(b.lines) }), "\n\n")
}

// status is what a checkbox, an emoji or a table cell says about an item.
type status int

const (
	unstated status = iota
	done
	open
)

const (
	doneMarks  = "✅✔☑✓☒"
	openMarks  = "⏳⌛🔲⬜☐🚧🔄❌✗✘⏸◻"
	alertMarks = "⚠🔴🟠🟡🟢🔵❗⛔🚫🚨"
)

var (
	openWords = regexp.MustCompile(`\b(?:not|no|pending|todo|to do|open|in progress|wip|blocked|planned|partial|partly|partially|started|deferred|incomplete|failed|next|waiting)\b`)
	doneWords = regexp.MustCompile(`\b(?:done|completed?|finished|shipped|merged|fixed|resolved|closed|implemented|yes)\b`)
)

// cutBox takes a checkbox off the start of text.
func cutBox(text string) (status, string) {
	m := checkbox.FindStringSubmatch(text)
	switch {
	case m == nil:
		return unstated, text
	case strings.ContainsAny(m[1], "xX✓✔"):
		return done, text[len(m[0]):]
	}
	return open, text[len(m[0]):]
}

// cutMark takes a status emoji off the start of text.
func cutMark(text string) (status, string) {
	first, size := utf8.DecodeRuneInString(text)
	switch rest := strings.TrimLeft(text[size:], "\ufe0f \t"); {
	case strings.ContainsRune(doneMarks, first):
		return done, rest
	case strings.ContainsRune(openMarks, first):
		return open, rest
	}
	return unstated, text
}

// statusOf reads a cell of a status column, or the value of a Status label.
func statusOf(cell string) status {
	for _, cut := range []func(string) (status, string){cutBox, cutMark} {
		if state, _ := cut(strings.TrimLeft(cell, "*_")); state != unstated {
			return state
		}
	}
	// The first word of either kind decides: "not done", but "done, no tests".
	text := words(cell)
	isOpen, isDone := openWords.FindStringIndex(text), doneWords.FindStringIndex(text)
	switch {
	case isDone != nil && (isOpen == nil || isDone[0] < isOpen[0]):
		return done
	case isOpen != nil:
		return open
	}
	return unstated
}
