// Package prose has the small operations on text that views, search and the Markdown form share.
package prose

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Map returns the text that f makes of each item.
func Map[T any](list []T, f func(T) string) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = f(item)
	}
	return texts
}

// Distinct returns texts without blanks and repeats. Space at the ends does not count.
func Distinct(texts []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if key := strings.TrimSpace(text); !seen[key] {
			seen[key] = true
			kept = append(kept, text)
		}
	}
	return slices.Clip(kept)
}

// Around returns text between before and after, or nothing if text is empty.
func Around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// Blank reports whether text is only space. Like HandoffKit, it counts the four separator controls as space.
func Blank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && (r < 0x1c || r > 0x1f) })
}

// OneLine puts a single space for each run of spaces and line breaks.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Words reduces a heading or a label to its lower-case words.
func Words(text string) string {
	words := make([]byte, 0, 256) // most are short enough to stay on the stack
	for _, r := range text {
		switch {
		case IsLetter(r):
			words = append(words, byte(r)|0x20)
		case IsDigit(r):
			words = append(words, byte(r))
		case r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			words = utf8.AppendRune(words, unicode.ToLower(r))
		case r != '\'' && r != '’' && len(words) > 0 && words[len(words)-1] != ' ':
			words = append(words, ' ')
		}
	}
	return strings.TrimSuffix(string(words), " ")
}

// Unspaced is true of the scripts that put no spaces between words.
func Unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// InWord is true of the characters of which words are made in the other scripts.
func InWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !Unspaced(r)
}

// HasWord reports whether text holds word with no letter or digit beside it.
func HasWord(text, word string) bool {
	for from := 0; from < len(text); {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+i])
		after, _ := utf8.DecodeRuneInString(text[from+i+len(word):])
		if !InWord(before) && !InWord(after) {
			return true
		}
		from += i + 1
	}
	return false
}
