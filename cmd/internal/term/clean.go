// Package term writes for people at a terminal.
package term

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Clean returns text with every character that a terminal would act on spelled out,
// those that reorder text included. Line breaks and tabs stay.
func Clean(text string) string {
	var s strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&s, `\u%04x`, r)
		} else {
			s.WriteRune(r)
		}
	}
	return s.String()
}

// Line is [Clean] for text that must stay on one line.
func Line(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f := fileOf(stream)
	return f != nil && term.IsTerminal(int(f.Fd()))
}

// Printf is [fmt.Fprintf] with the result cleaned.
func Printf(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, Clean(fmt.Sprintf(format, args...)))
}
