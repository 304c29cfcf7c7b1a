package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// Screen is a stream with a footer: lines that stay below whatever is written, and are redrawn in place.
type Screen struct {
	out io.Writer

	mu     sync.Mutex
	footer []string
	input  string
}

// ScreenOf returns w as a screen. Writers that share a terminal must share its screen.
func ScreenOf(w io.Writer) *Screen {
	if s, ok := w.(*Screen); ok {
		return s
	}
	return &Screen{out: w}
}

// Write puts whole lines above the footer.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(p), s.draw(string(p), s.input, s.footer)
}

// SetFooter replaces the footer. Each line must fit the width. With none, it erases it.
func (s *Screen) SetFooter(lines ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.draw("", s.input, lines)
}

// SetInput replaces the row above the footer, on which a person types. It must fit the width.
func (s *Screen) SetInput(row string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.draw("", row, s.footer)
}

// draw leaves the cursor on the row for input, where a key that the terminal echoes does no harm.
func (s *Screen) draw(text, input string, footer []string) error {
	if len(s.footer) > 0 || s.input != "" {
		text = "\r\x1b[J" + text
	}
	s.input, s.footer = input, footer
	if len(footer) > 0 {
		// Wrapping is off meanwhile: a terminal may draw an emoji wider than it was measured.
		text += fmt.Sprintf("\n\x1b[?7l%s\x1b[?7h\x1b[%dA\r", strings.Join(footer, "\n"), len(footer))
	}
	_, err := io.WriteString(s.out, text+input)
	return err
}

// Size returns a terminal's columns and rows, or zeros for any other stream.
func Size(stream any) (columns, rows int) {
	if !IsTerminal(stream) {
		return 0, 0
	}
	columns, rows, err := term.GetSize(int(fileOf(stream).Fd()))
	if err != nil || columns <= 0 {
		return 80, 24
	}
	return columns, rows
}

func fileOf(stream any) *os.File {
	if s, ok := stream.(*Screen); ok {
		stream = s.out
	}
	f, _ := stream.(*os.File)
	return f
}

// Width returns how many columns a line of clean text takes.
func Width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Fit cuts a line of clean text to at most that many columns, and marks the cut.
func Fit(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	for i, r := range text {
		columns -= runeWidth(r)
		if columns < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

// Pad fills a line of clean text with spaces up to that many columns.
func Pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-Width(text)))
}

// Wrap returns text cleaned, in rows of at most that many columns. It breaks at spaces where it can.
func Wrap(text string, columns int) (rows []string) {
	for line := range strings.Lines(strings.ReplaceAll(Clean(text), "\t", "    ")) {
		line = strings.TrimRight(line, " \n")
		start, space, used := 0, 0, 0
		for i, r := range line {
			for used+runeWidth(r) > columns && i > start && r != ' ' {
				end := i
				if space > start {
					end = space
				}
				rows = append(rows, strings.TrimRight(line[start:end], " "))
				start, used = end, Width(line[end:i])
			}
			used += runeWidth(r)
			if r == ' ' {
				space = i + 1
			}
		}
		rows = append(rows, line[start:])
	}
	return rows
}
