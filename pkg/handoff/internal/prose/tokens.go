package prose

import (
	"sort"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Costs are counted in twentieths of a token.
const oneToken = 20

// Tokens estimates how many tokens a model makes of text, and errs on the high side.
func Tokens(text string) int {
	cost := 0
	run, consonants := 0, 0 // lengths of the current run of one class, and of consonants
	previous := rune('\n')
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf:
			cost += wideCost(r)
		case IsLetter(r):
			if !IsLetter(previous) || r <= 'Z' && previous >= 'a' {
				run, consonants = 0, 0
			}
			run++
			consonants++
			if isVowel(r) {
				consonants = 0
			}
			cost += letterCost(r, previous, run, consonants)
		case IsDigit(r):
			if !IsDigit(previous) {
				run = 0
			}
			run++
			if previous == ' ' {
				cost += oneToken // a space joins a word, but not a number
			}
			if run%3 == 1 {
				cost += oneToken + 4
			}
		default:
			cost += symbolCost(r, previous)
		}
		previous = r
	}
	return max((cost+oneToken-1)/oneToken, (len(text)+3)/4)
}

// letterCost makes a short word one token, and charges for what real words
// rarely do: run long, change case, or pile up consonants.
func letterCost(r, previous rune, place, consonants int) int {
	switch {
	case place == 1 && (IsLetter(previous) || IsDigit(previous)):
		return oneToken + 10
	case place == 1:
		return oneToken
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
		return oneToken
	case r == previous:
		return 5
	case r == '\n' || r == '\t' || previous == ' ' || IsLetter(previous) || IsDigit(previous):
		return 16
	}
	return 11
}

func wideCost(r rune) int {
	switch {
	case r >= 0x400 && r < 0x460: // Cyrillic
		return 12
	case r < 0x800:
		return oneToken + 4
	case r > 0xffff:
		return 3 * oneToken
	case r < 0xe80, unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Punct):
		return oneToken + 6
	}
	return 2 * oneToken
}

// IsLetter is true of the letters of ASCII.
func IsLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }

// IsDigit is true of the digits of ASCII.
func IsDigit(r rune) bool { return r >= '0' && r <= '9' }

func isVowel(r rune) bool {
	switch r | 0x20 {
	case 'a', 'e', 'i', 'o', 'u', 'y':
		return true
	}
	return false
}

// Clip cuts the middle out of text, so that head and tail together fit in tokens.
func Clip(text string, tokens int) (head, tail string, cut bool) {
	tokens = max(tokens, 0)
	if Fits(text, tokens) {
		return text, "", false
	}
	head = PrefixWithin(text, tokens-tokens/3)
	rest, left := text[len(head):], tokens-Tokens(head)
	suffix := func(size int) string { return rest[RuneStart(rest, len(rest)-size):] }
	size := sort.Search(min(len(rest)/4, left)*4+1, func(size int) bool { return !Fits(suffix(size), left) })
	// Estimates of parts need not add up exactly, so check the whole as well.
	for size--; size > 0 && (!Fits(suffix(size), left) || !Fits(head+suffix(size), tokens)); {
		size--
	}
	return head, suffix(max(size, 0)), true
}

// Fits reports whether text is estimated at no more than tokens. Its length is checked first, which is quicker.
func Fits(text string, tokens int) bool {
	return (len(text)+3)/4 <= tokens && Tokens(text) <= tokens
}

// PrefixWithin returns the longest start of text that fits.
func PrefixWithin(text string, tokens int) string {
	size := sort.Search(len(text)+1, func(size int) bool { return !Fits(text[:RuneStart(text, size)], tokens) })
	return text[:RuneStart(text, max(size-1, 0))]
}

// RuneStart moves an offset back to the start of its character.
func RuneStart(text string, at int) int {
	for back := 0; back < utf8.UTFMax-1 && at > 0 && at < len(text) && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}

// Shorten fits text into about that many tokens, and marks the cut.
func Shorten(text string, tokens int) string {
	const mark, markTokens, roomy = "…", 2, 60
	if Fits(text, tokens) {
		return text
	}
	if tokens < roomy {
		return PrefixWithin(text, tokens-markTokens) + mark
	}
	notice := func(bytes int) string { return " […" + strconv.Itoa(bytes) + " bytes left out…] " }
	head, tail, _ := Clip(text, tokens-Tokens(notice(len(text))))
	return head + notice(len(text)-len(head)-len(tail)) + tail
}
