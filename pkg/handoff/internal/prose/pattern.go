package prose

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Pattern is a regular expression for text that seldom matches. Package regexp is slow to turn
// text down, so a Pattern first looks for the strings of which every match holds one.
// It is compiled on first use, since most processes read no Markdown.
type Pattern struct {
	re      func() *regexp.Regexp
	clues   func() []string
	anyCase bool
}

// MustCompile is like [regexp.MustCompile], but a bad expression panics only when it is used.
func MustCompile(expression string) *Pattern {
	p := &Pattern{anyCase: strings.Contains(expression, "(?i")}
	p.re = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	p.clues = sync.OnceValue(func() []string { return fewestClues(expression, p.anyCase) })
	return p
}

// fewestClues leaves out each clue that holds a shorter one.
func fewestClues(expression string, anyCase bool) (kept []string) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		panic(err)
	}
	clues, _ := cluesOf(tree)
	if anyCase {
		clues = Map(clues, foldCase)
	}
	slices.SortFunc(clues, func(a, b string) int { return len(a) - len(b) })
	for _, clue := range clues {
		if !holdsAny(clue, kept) {
			kept = append(kept, clue)
		}
	}
	return kept
}

// MatchString reports whether text holds a match.
func (p *Pattern) MatchString(text string) bool { return p.mayMatch(text) && p.re().MatchString(text) }

// FindStringSubmatch returns the first match and its groups, or nil.
func (p *Pattern) FindStringSubmatch(text string) []string {
	if !p.mayMatch(text) {
		return nil
	}
	return p.re().FindStringSubmatch(text)
}

// FindStringIndex returns where the first match is, or nil.
func (p *Pattern) FindStringIndex(text string) []int {
	if !p.mayMatch(text) {
		return nil
	}
	return p.re().FindStringIndex(text)
}

// Split returns the text around the matches, in n parts at most unless n is negative.
func (p *Pattern) Split(text string, n int) []string {
	if !p.mayMatch(text) {
		return []string{text}
	}
	return p.re().Split(text, n)
}

// ReplaceAllString is like [regexp.Regexp.ReplaceAllString].
func (p *Pattern) ReplaceAllString(text, replacement string) string {
	if !p.mayMatch(text) {
		return text
	}
	return p.re().ReplaceAllString(text, replacement)
}

func (p *Pattern) mayMatch(text string) bool {
	if p.anyCase {
		text = foldCase(text)
	}
	return holdsAny(text, p.clues())
}

func holdsAny(text string, clues []string) bool {
	for _, clue := range clues {
		if strings.Contains(text, clue) {
			return true
		}
	}
	return false
}

func foldCase(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

// maxClues bounds how many strings a sequence or a class is spelt out as.
const maxClues = 24

// cluesOf returns strings of which every match of re holds one. Whole means that a match is nothing more.
func cluesOf(re *syntax.Regexp) (clues []string, whole bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}, true
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary:
		return []string{""}, true
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1] && len(clues) <= maxClues; r++ {
				clues = append(clues, string(r))
			}
		}
		if len(clues) <= maxClues {
			return clues, true
		}
	case syntax.OpCapture:
		return cluesOf(re.Sub[0])
	case syntax.OpPlus:
		clues, _ = cluesOf(re.Sub[0])
		return clues, false
	case syntax.OpAlternate:
		whole = true
		for _, sub := range re.Sub {
			more, isWhole := cluesOf(sub)
			clues, whole = append(clues, more...), whole && isWhole
		}
		return clues, whole
	case syntax.OpConcat:
		return cluesOfSequence(re.Sub)
	default:
	}
	return []string{""}, false
}

// cluesOfSequence spells out each run of whole parts, and takes the run or the part that tells most.
func cluesOfSequence(parts []*syntax.Regexp) (best []string, whole bool) {
	run := []string{""}
	best, whole = run, true
	for _, part := range parts {
		clues, isWhole := cluesOf(part)
		if isWhole && len(run)*len(clues) <= maxClues {
			var longer []string
			for _, start := range run {
				longer = append(longer, Map(clues, func(end string) string { return start + end })...)
			}
			clues = longer
		} else {
			whole = false
		}
		if shortest(clues) > shortest(best) || whole {
			best = clues
		}
		run = clues
		if !isWhole {
			run = []string{""}
		}
	}
	return best, whole
}

func shortest(texts []string) int {
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}
