package kvstate

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Overlap reports whether some path is covered by both patterns. It looks at
// the patterns alone, in which any name may be a folder: "src/*.go" and
// "src/*.md" are apart, but "**/*.go" and "**/*.md" meet in "a.go/b.md".
// A malformed pattern overlaps everything.
//
// Deprecated: Only Baton's runtime needs this.
func Overlap(a, b string) bool {
	_, left, errA := parsePattern(a)
	_, right, errB := parsePattern(b)
	if errA != nil || errB != nil {
		return true
	}
	return slices.ContainsFunc(left, func(g glob) bool { return slices.ContainsFunc(right, g.overlaps) })
}

func (g glob) overlaps(other glob) bool {
	for i := range min(len(g), len(other)) {
		if g[i] == anyDepth || other[i] == anyDepth {
			return true // ** matches the rest of the other, and a pattern covers all that is below it
		}
		if !shareName(atoms(g[i]), atoms(other[i])) {
			return false
		}
	}
	return true
}

// contains reports whether outer plainly covers every path that inner does.
// It says false when in doubt.
func contains(outer, inner string) bool {
	_, outers, _ := parsePattern(outer)
	_, inners, _ := parsePattern(inner)
	for _, in := range inners {
		if !slices.ContainsFunc(outers, func(out glob) bool { return out.contains(in) }) {
			return false
		}
	}
	return len(inners) > 0
}

func (g glob) contains(inner glob) bool {
	if len(g) > len(inner) {
		return false
	}
	for i, segment := range g {
		literal := !strings.ContainsAny(inner[i], `*?[\`)
		if segment != inner[i] && (segment != "*" || inner[i] == anyDepth) && (!literal || !doublestar.MatchUnvalidated(segment, inner[i])) {
			return false
		}
	}
	return true
}

// An atom is one character out of a set, or for a star any number of them.
type atom struct {
	star    bool
	negated bool
	ranges  [][2]rune
}

func (a atom) accepts(r rune) bool {
	return a.negated != slices.ContainsFunc(a.ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}

// meets reports whether a character is in both sets. If one is, then so is one
// at or beside the edge of a range.
func (a atom) meets(b atom) bool {
	if a.negated && b.negated {
		return true
	}
	for _, span := range slices.Concat(a.ranges, b.ranges) {
		for _, r := range []rune{span[0], span[1] + 1} {
			if a.accepts(r) && b.accepts(r) {
				return true
			}
		}
	}
	return false
}

// atoms parses a valid segment.
func atoms(segment string) []atom {
	var parsed []atom
	for rest := []rune(segment); len(rest) > 0; {
		var a atom
		switch rest[0] {
		case '*', '?':
			a, rest = atom{star: rest[0] == '*', negated: true}, rest[1:]
		case '[':
			a, rest = class(rest[1:])
		default:
			var r rune
			r, rest = character(rest)
			a.ranges = [][2]rune{{r, r}}
		}
		parsed = append(parsed, a)
	}
	return parsed
}

// class parses what follows an opening bracket.
func class(text []rune) (a atom, rest []rune) {
	rest = text
	if rest[0] == '!' || rest[0] == '^' {
		a.negated, rest = true, rest[1:]
	}
	for rest[0] != ']' {
		var low, high rune
		low, rest = character(rest)
		a.ranges = append(a.ranges, [2]rune{low, low})
		if rest[0] == '-' && rest[1] != ']' {
			high, rest = character(rest[1:])
			a.ranges = append(a.ranges, [2]rune{low, high})
		}
	}
	return a, rest[1:]
}

func character(text []rune) (r rune, rest []rune) {
	if text[0] == '\\' {
		text = text[1:]
	}
	return text[0], text[1:]
}

// shareName reports whether one name matches both segments, by walking the two
// side by side.
func shareName(a, b []atom) bool {
	seen := make([]bool, (len(a)+1)*(len(b)+1))
	var from func(i, j int) bool
	from = func(i, j int) bool {
		position := i*(len(b)+1) + j
		if seen[position] {
			return false
		}
		seen[position] = true
		moreA, moreB := i < len(a), j < len(b)
		if moreA && a[i].star || moreB && b[j].star {
			// The star ends here, or takes what the other side matches next.
			return moreA && from(i+1, j) || moreB && from(i, j+1)
		}
		if !moreA || !moreB {
			return moreA == moreB
		}
		return a[i].meets(b[j]) && from(i+1, j+1)
	}
	return from(0, 0)
}
