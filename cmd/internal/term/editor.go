package term

import (
	"strings"
	"unicode"
)

// The keys that an [Editor] or its user acts on.
const (
	KeyEndOfInput = 'D' - '@'
	keyEraseLine  = 'U' - '@'
	keyEraseWord  = 'W' - '@'
	keyEscape     = '\x1b'
	keyDelete     = '\x7f'
)

// Editor makes lines of keys. It edits as a terminal does: Backspace, Ctrl-W and Ctrl-U erase from the end.
type Editor struct {
	line   []rune
	escape []rune // what has come of a key that is a sequence, such as an arrow
}

// Press takes a key, and returns the line if that key has ended it.
func (e *Editor) Press(key rune) (line string, entered bool) {
	if e.skips(key) {
		return "", false
	}
	switch {
	case key == '\n':
		line, e.line = e.Text(), nil
		return line, true
	case key == keyDelete || key == '\b':
		e.line = e.line[:max(0, len(e.line)-1)]
	case key == keyEraseWord:
		kept := strings.TrimRight(e.Text(), " ")
		e.line = []rune(kept[:strings.LastIndex(kept, " ")+1])
	case key == keyEraseLine:
		e.line = nil
	case key == '\t' || !unicode.IsControl(key):
		e.line = append(e.line, key)
	}
	return "", false
}

// skips reports whether a key is a part of an escape sequence.
func (e *Editor) skips(key rune) bool {
	switch {
	case key == keyEscape:
		e.escape = []rune{key}
	case len(e.escape) == 1 && (key == '[' || key == 'O'), len(e.escape) > 1 && key >= ' ' && key < '@':
		e.escape = append(e.escape, key)
	case len(e.escape) > 1 && key >= '@' && key <= '~':
		e.escape = nil
	default:
		e.escape = nil
		return false
	}
	return true
}

// Text returns the line so far.
func (e *Editor) Text() string { return string(e.line) }

// Empty reports whether no line is begun.
func (e *Editor) Empty() bool { return len(e.line) == 0 }

// Tail returns, cleaned, as much of the line's end as fits that many columns.
func (e *Editor) Tail(columns int) string {
	end := e.line[max(0, len(e.line)-max(0, 2*columns)):] // so that a long paste costs no more than a short one
	shown := []rune(Clean(strings.ReplaceAll(string(end), "\t", " ")))
	for i := len(shown) - 1; i >= 0; i-- {
		columns -= runeWidth(shown[i])
		if columns < 1 {
			return "…" + string(shown[i+1:])
		}
	}
	return string(shown)
}
