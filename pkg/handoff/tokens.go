package handoff

import (
	"sort"
	"unicode"
	"unicode/utf8"
)

// token is the cost of one token. Costs are counted in twentieths.
const token = 20

// EstimateTokens guesses how many tokens a model makes of text, and errs on the
// high side. It follows how tokenizers cut text, so JSON, Base64 and Chinese
// count for far more than their length suggests. It is never below a quarter of
// the length in bytes.
func EstimateTokens(text string) int {
	cost := 0
	run, consonants := 0, 0 // lengths of the current run of one class, and of consonants
	previous := rune('\n')
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf:
			cost += wideCost(r)
		case isLetter(r):
			if !isLetter(previous) || r <= 'Z' && previous >= 'a' {
				run, consonants = 0, 0
			}
			run++
			if consonants++; isVowel(r) {
				consonants = 0
			}
			cost += letterCost(r, previous, run, consonants)
		case isDigit(r):
			if !isDigit(previous) {
				run = 0
			}
			if run++; previous == ' ' {
				cost += token // a space joins a word, but not a number
			}
			if run%3 == 1 {
				cost += token + 4
			}
		default:
			cost += symbolCost(r, previous)
		}
		previous = r
	}
	return max((cost+token-1)/token, (len(text)+3)/4)
}

// letterCost makes a short word one token, and charges for what real words
// rarely do: run long, change case, or pile up consonants.
func letterCost(r, previous rune, place, consonants int) int {
	switch {
	case place == 1 && (isLetter(previous) || isDigit(previous)):
		return token + 10
	case place == 1:
		return token
	case consonants > 3:
		return 18
	case r <= 'Z':
		return 9
	case place > 6 || consonants == 3:
		return 6
	case place > 3:
		return 2
	}
	return 0
}

func symbolCost(r, previous rune) int {
	switch {
	case r == ' ' && previous != ' ':
		return 0
	case r == ' ':
		return 3
	case r < ' ' && r != '\n' && r != '\t':
		return token
	case r == previous:
		return 5
	case r == '\n' || r == '\t' || previous == ' ' || isLetter(previous) || isDigit(previous):
		return 16
	}
	return 11
}

func wideCost(r rune) int {
	switch {
	case r >= 0x400 && r < 0x460: // Cyrillic
		return 12
	case r < 0x800:
		return token + 4
	case r > 0xffff:
		return 3 * token
	case r < 0xe80, unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Punct):
		return token + 6
	}
	return 2 * token
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isDigit(r rune) bool  { return r >= '0' && r <= '9' }

func isVowel(r rune) bool {
	switch r | 0x20 {
	case 'a', 'e', 'i', 'o', 'u', 'y':
		return true
	}
	return false
}

// Clip cuts the middle out of text, so that head and tail together are
// estimated at no more than tokens. If nothing is cut, head is all of text.
func Clip(text string, tokens int) (head, tail string, cut bool) {
	tokens = max(tokens, 0)
	if fits(text, tokens) {
		return text, "", false
	}
	head = prefixWithin(text, tokens-tokens/3)
	rest, left := text[len(head):], tokens-EstimateTokens(head)
	suffix := func(size int) string { return rest[runeStart(rest, len(rest)-size):] }
	size := sort.Search(min(len(rest)/4, left)*4+1, func(size int) bool { return !fits(suffix(size), left) })
	// Estimates of parts need not add up exactly, so check the whole as well.
	for size--; size > 0 && (!fits(suffix(size), left) || !fits(head+suffix(size), tokens)); {
		size--
	}
	return head, suffix(max(size, 0)), true
}

// fits does not read a text that is too long by its length alone.
func fits(text string, tokens int) bool {
	return (len(text)+3)/4 <= tokens && EstimateTokens(text) <= tokens
}

// prefixWithin returns the longest start of text that fits.
func prefixWithin(text string, tokens int) string {
	size := sort.Search(len(text)+1, func(size int) bool { return !fits(text[:runeStart(text, size)], tokens) })
	return text[:runeStart(text, max(size-1, 0))]
}

// runeStart moves an offset back to the start of its character.
func runeStart(text string, at int) int {
	for back := 0; back < utf8.UTFMax-1 && at > 0 && at < len(text) && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}
