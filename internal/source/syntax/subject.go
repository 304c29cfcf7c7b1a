// Package syntax has the three small languages that a source is written in: subjects, schedules and
// templates. It knows nothing of teams or the bus, so the team file's reader can check them.
package syntax

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// CheckSubject returns an error unless subject is a NATS subject, with or without wildcards.
func CheckSubject(subject string) error {
	const longest = 255
	if len(subject) > longest || strings.ContainsFunc(subject, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return errors.New("may have 255 bytes, and no spaces")
	}
	tokens := strings.Split(subject, ".")
	for i, token := range tokens {
		switch {
		case token == "":
			return errors.New("has an empty part")
		case len(token) > 1 && strings.ContainsAny(token, "*>"), token == ">" && i < len(tokens)-1:
			return errors.New("may have * only as a whole part, and > only as the last one")
		}
	}
	return nil
}

// Covers reports whether wide matches every subject that narrow does.
func Covers(wide, narrow string) bool {
	both, overlap := join(wide, narrow)
	return overlap && both == wide
}

// Cover returns subjects that match all that the given ones do, and do not overlap, as a stream needs them.
func Cover(subjects []string) []string {
	var cover []string
	for _, subject := range slices.Sorted(slices.Values(subjects)) {
		for i := 0; i < len(cover); i++ {
			if both, overlap := join(cover[i], subject); overlap {
				subject, cover = both, slices.Delete(cover, i, i+1)
				i = -1 // the wider subject may overlap one that was passed
			}
		}
		cover = append(cover, subject)
	}
	slices.Sort(cover)
	return cover
}

// join returns the narrowest subject that covers two, if they overlap.
func join(a, b string) (both string, overlap bool) {
	x, y := strings.Split(a, "."), strings.Split(b, ".")
	for i := range min(len(x), len(y)) {
		switch {
		case x[i] == ">" || y[i] == ">":
			return strings.Join(append(x[:i], ">"), "."), true
		case x[i] == "*" || y[i] == "*":
			x[i] = "*"
		case x[i] != y[i]:
			return "", false
		}
	}
	return strings.Join(x, "."), len(x) == len(y)
}
