package workspace

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

func unique(items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// atMost cuts a list short, and says so in a last item.
func atMost(n int, items []string) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

// oneLine makes stored text short, and unable to steer a terminal or pass for
// another line.
func oneLine(text string) string {
	const limit = 300
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}
