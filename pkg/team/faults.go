package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// These keep the report on a wholly wrong file readable, and quick.
const (
	maxFaults      = 30
	maxSuggestions = 30
)

// A place is a position in a document, such as "agents[1].tools".
type place string

func (p place) key(name string) place {
	if p == "" {
		return place(name)
	}
	return p + "." + place(name)
}

func (p place) item(i int) place { return place(fmt.Sprintf("%s[%d]", p, i)) }
func (p place) parent() place    { return p[:max(0, strings.LastIndexAny(string(p), ".["))] }

// faults collects all that is wrong with a document.
type faults struct {
	lines   map[place]int    // empty for a team written in Go
	unread  map[place]bool   // values that could not be read, and so are not judged
	written map[place]string // text before ${VAR} was replaced: what a fault may quote
	found   []fault
}

type fault struct {
	line int
	text string
}

func (f *faults) add(at place, format string, args ...any) {
	line := 0
	for p := at; p != ""; p = p.parent() {
		if f.unread[p] {
			return
		}
		line = cmp.Or(line, f.lines[p])
	}
	f.addOnLine(line, at, format, args...)
}

func (f *faults) addOnLine(line int, at place, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if at != "" {
		text = string(at) + ": " + text
	}
	if line > 0 {
		text = fmt.Sprintf("line %d: %s", line, text)
	}
	f.found = append(f.found, fault{line, printable(text)})
}

// err returns the faults, one a line and in the order of the file, or nil.
func (f *faults) err() error {
	slices.SortStableFunc(f.found, func(a, b fault) int { return a.line - b.line })
	var errs []error
	for i, found := range f.found {
		if i == maxFaults {
			errs = append(errs, fmt.Errorf("and %d more faults", len(f.found)-i))
			break
		}
		errs = append(errs, errors.New(found.text))
	}
	return errors.Join(errs...)
}

// printable keeps a file's control characters away from the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// nearest returns the known word that is most like word, and whether it is
// near enough to be what was meant.
func nearest(word string, known []string) (best string, near bool) {
	least := 0
	for _, candidate := range known {
		d := distance(word, candidate)
		if len(word) > 2 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			d = min(d, 2)
		}
		if best == "" || d < least {
			best, least = candidate, d
		}
	}
	return best, best != "" && least <= min(2, len(word)/2)
}

// distance counts the insertions, deletions, changes and swaps between two words.
func distance(a, b string) int {
	a, b = a[:min(len(a), 64)], b[:min(len(b), 64)] // no name is longer
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}

// suggest ends a message about a word that is not among the known ones.
func suggest(word string, known []string) string {
	if len(known) == 0 || len(known) > maxSuggestions {
		return ""
	}
	if best, near := nearest(word, known); near {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; use one of " + strings.Join(known, ", ")
}
