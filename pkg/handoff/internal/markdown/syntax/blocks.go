package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/prose"
)

// The emoji with which a line is an item.
const (
	DoneMarks  = "✅✔☑✓☒"
	OpenMarks  = "⏳⌛🔲⬜☐🚧🔄❌✗✘⏸◻"
	alertMarks = "⚠🔴🟠🟡🟢🔵❗⛔🚫🚨"
)

// Kind says what shape a block has.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Item           // a list entry with what is wrapped and nested in it, or a line with a status emoji
	Table
	Heading
	Comment
)

// Block is a run of lines at the top level of a text.
type Block struct {
	Kind    Kind
	Lines   []Line
	Text    string // without the list marker and its indentation; of a heading, the title
	Ordered bool   // an item of a numbered list
}

// Number names the block by its first line, so it stays the same when a part of the text is split again.
func (b Block) Number() int { return b.Lines[0].Number }

// Level is that of a heading, and 0 for any other block.
func (b Block) Level() int { return b.Lines[0].Level }

// Listed is true of an item and of a table.
func (b Block) Listed() bool { return b.Kind == Item || b.Kind == Table }

// Blocks cuts lines into their top-level blocks.
func Blocks(lines []Line) []Block {
	var blocks []Block
	for i := 0; i < len(lines); {
		l, b, end := lines[i], Block{}, i+1
		switch {
		case l.Blank() || l.Divider():
			i++
			continue
		case l.Level > 0:
			b = Block{Kind: Heading, Text: l.Title}
		case startsTable(lines, i):
			b.Kind = Table
			end = EndOf(lines, end, func(j int) bool { return !lines[j].Code && lines[j].Level == 0 && strings.Contains(lines[j].Text, "|") })
		case startsItem(l):
			end = itemEnd(lines, i)
			marker := l.Marker()
			b = Block{Kind: Item, Text: itemText(lines[i:end], marker), Ordered: strings.ContainsAny(marker, ".)")}
		case l.Code:
			if strings.HasPrefix(strings.TrimSpace(l.Text), "<!--") {
				b.Kind = Comment
			}
			end = EndOf(lines, end, func(j int) bool { return lines[j].Code })
		default:
			end = EndOf(lines, end, func(j int) bool { return ContinuesProse(lines, j) })
		}
		b.Lines = lines[i:end]
		if b.Kind != Item && b.Kind != Heading {
			b.Text = JoinLines(b.Lines)
		}
		blocks, i = append(blocks, b), end
	}
	return blocks
}

// EndOf returns the first index, from the given one on, at which continues is false.
func EndOf(lines []Line, from int, continues func(int) bool) int {
	for from < len(lines) && continues(from) {
		from++
	}
	return from
}

func startsItem(l Line) bool {
	start := strings.TrimSpace(l.Text)
	first, _ := utf8.DecodeRuneInString(start)
	return !l.Code && l.Indent() < 4 && (l.Marker() != "" || Checkbox.MatchString(start) || strings.ContainsRune(DoneMarks+OpenMarks+alertMarks, first))
}

func startsTable(lines []Line, i int) bool {
	return i+1 < len(lines) && !lines[i].Code && strings.Contains(lines[i].Text, "|") && lines[i].Marker() == "" &&
		strings.Contains(lines[i+1].Text, "-") && strings.Contains(lines[i+1].Text, "|") && strings.Trim(lines[i+1].Text, "|-: \t") == ""
}

// ContinuesProse reports whether line i goes on with the paragraph before it.
func ContinuesProse(lines []Line, i int) bool {
	l := lines[i]
	return !l.Blank() && !l.Code && l.Level == 0 && !l.Divider() && !startsItem(l) && !startsTable(lines, i)
}

// itemEnd takes in what is indented under an item, wrapped from it, or fenced right after it.
func itemEnd(lines []Line, start int) int {
	end := start + 1
	for i := end; i < len(lines); i++ {
		l := lines[i]
		if l.Blank() {
			continue
		}
		nested := l.Level == 0 && l.Indent() > lines[start].Indent()+1
		fenced := l.Code && (i == end && lines[i-1].Code || fenceOf(l.Text) != "")
		name, _, bold := Label(l.Text)
		wrapped := i == end && ContinuesProse(lines, i) && (name == "" || !bold)
		if !nested && !fenced && !wrapped {
			break
		}
		end = i + 1
	}
	return end
}

func itemText(lines []Line, marker string) string {
	texts := []string{strings.TrimLeft(lines[0].Text[len(marker):], " \t")}
	width := max(utf8.RuneCountInString(marker), 2)
	for _, l := range lines[1:] {
		spaces := len(l.Text) - len(strings.TrimLeft(l.Text, " "))
		texts = append(texts, l.Text[min(spaces, width):])
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

// Cells returns the cells of a table block. Rows may be longer or shorter than the header.
func (b Block) Cells() (header []string, rows [][]string) {
	for _, l := range b.RowLines() {
		rows = append(rows, SplitCells(l.Text))
	}
	return SplitCells(b.Lines[0].Text), rows
}

// RowLines returns the line of each row that [Block.Cells] gives.
func (b Block) RowLines() []Line {
	return slices.DeleteFunc(slices.Clone(b.Lines[2:]), func(l Line) bool { return strings.Join(SplitCells(l.Text), "") == "" })
}

// JoinBlocks returns the source of the blocks, with a blank line between them.
func JoinBlocks(blocks []Block) string {
	return strings.Join(prose.Map(blocks, func(b Block) string { return JoinLines(b.Lines) }), "\n\n")
}
