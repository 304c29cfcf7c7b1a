package prose

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAPatternFindsWhatItsExpressionFinds(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", "ab", "K", "é", " ", "[ab]", "[^a]", `\s`, `\b`, "^", "$", "|", "(a|bk)", "(?:b|)", "a?", "b*", "(ab)+", "(k|é b){1,2}", "."})
	rapid.Check(t, func(t *rapid.T) {
		expression := rapid.SampledFrom([]string{"", "(?i)"}).Draw(t, "flags") + strings.Join(rapid.SliceOfN(atom, 1, 6).Draw(t, "atoms"), "")
		pattern, plain := MustCompile(expression), regexp.MustCompile(expression)
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("abkAKéÉ\u212a ")), 0, 8, -1), 30, 30).Draw(t, "texts") {
			if got, want := pattern.FindStringIndex(text), plain.FindStringIndex(text); !slices.Equal(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", expression, text, got, want)
			}
		}
	})
}

func TestAPatternTurnsDownTextWithoutAClue(t *testing.T) {
	pattern := MustCompile(`(?i)^\d* ?(?:phase|plan) \w+`)
	for text, want := range map[string]bool{"A kite on a line": false, "planned": false, "The PLAN is set": true} {
		if got := pattern.mayMatch(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
