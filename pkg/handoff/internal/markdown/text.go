package markdown

import (
	"slices"
	"strconv"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

// before returns text up to the first match of separator.
func before(separator *prose.Pattern, text string) string {
	if at := separator.FindStringIndex(text); at != nil {
		return text[:at[0]]
	}
	return text
}

// set makes a set of the phrases in a comma-separated list.
func set(list string) map[string]bool {
	phrases := map[string]bool{}
	for phrase := range strings.SplitSeq(list, ",") {
		phrases[strings.TrimSpace(phrase)] = true
	}
	return phrases
}

func unquoted(value string) string {
	if n := len(value); n > 1 && value[0] == value[n-1] && strings.ContainsAny(value[:1], "\"'`") && !strings.Contains(value[1:n-1], value[:1]) {
		return value[1 : n-1]
	}
	return value
}

// number returns 0 for anything but digits.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// joinGiven joins the texts that are not empty.
func joinGiven(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}
