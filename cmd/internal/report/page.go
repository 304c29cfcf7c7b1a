package report

import (
	"regexp"
	"strings"

	"example.com/baton/cmd/internal/term"
)

// page builds Markdown. Its methods escape all that they are given, so no text can become markup.
type page struct{ strings.Builder }

// markup matches the characters that can start markup within a line, in CommonMark or on GitHub.
// An underscore inside a word cannot, and stays readable.
var markup = regexp.MustCompile("[\\\\`*\\[\\]<>|#&~$@]|\\b_+|_+\\b|(?i:www\\.)|://|^[-+=]|^\\d+[.)]( |$)")

func inline(text string) string {
	return markup.ReplaceAllStringFunc(term.Line(text), func(match string) string {
		if match[0] == '_' {
			return strings.Repeat(`\_`, len(match))
		}
		at := max(0, strings.IndexAny(match, ".)"))
		return match[:at] + `\` + match[at:]
	})
}

func (p *page) add(block string) {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
	p.WriteString(block + "\n")
}

func (p *page) heading(level int, text string) {
	p.add(strings.Repeat("#", level) + " " + inline(text))
}

func (p *page) paragraph(text string) { p.add(inline(text)) }

var backticks = regexp.MustCompile("`{3,}")

// block shows text as it is, in a fence that nothing in it can close.
func (p *page) block(text string) {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	p.add(fence + "text\n" + strings.TrimRight(term.Clean(text), "\n") + "\n" + fence)
}

func (p *page) items(items []string) {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + inline(item)
	}
	p.add(strings.Join(lines, "\n"))
}

// section writes a list under a heading, unless it is empty.
func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		p.heading(2, title)
		p.items(items)
	}
}

func (p *page) table(header []string, rows [][]string) {
	line := func(cells []string) string {
		text := "|"
		for _, cell := range cells {
			text += " " + inline(cell) + " |"
		}
		return text
	}
	lines := []string{line(header), "|" + strings.Repeat("---|", len(header))}
	for _, row := range rows {
		lines = append(lines, line(row))
	}
	p.add(strings.Join(lines, "\n"))
}
