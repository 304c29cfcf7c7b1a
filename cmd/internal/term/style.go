package term

import (
	"os"
	"strings"
)

// Style is whether a stream shows colour.
type Style bool

// StyleOf returns colour for a terminal, unless NO_COLOR is set.
func StyleOf(stream any) Style { return Style(CanRedraw(stream) && os.Getenv("NO_COLOR") == "") }

// CanRedraw reports whether a stream is a terminal that understands escape sequences.
func CanRedraw(stream any) bool {
	return IsTerminal(stream) && os.Getenv("TERM") != "dumb" && enableEscapes(fileOf(stream))
}

// Ink is a colour or a weight.
type Ink string

// The inks.
const (
	Plain   Ink = ""
	Bold    Ink = "1"
	Dim     Ink = "2"
	Red     Ink = "31"
	Green   Ink = "32"
	Yellow  Ink = "33"
	Magenta Ink = "35"
	Cyan    Ink = "36"
)

// Paint returns text cleaned, and in ink if the stream shows colour.
func (s Style) Paint(ink Ink, text string) string {
	text = Clean(text)
	if !s || ink == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(ink) + "m" + text + "\x1b[0m"
}

var patchInks = map[byte]Ink{'+': Green, '-': Red, '@': Cyan}

// Patch returns a diff cleaned, and each of its lines in the ink of its kind.
func (s Style) Patch(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(s.Paint(patchInks[line[0]], strings.TrimSuffix(Clean(line), "\n")) + "\n")
	}
	return out.String()
}
