package tools

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

type summarizeArgs struct {
	Text     string `json:"text"`
	MaxChars *int   `json:"max_chars,omitempty" jsonschema:"default 500"`
}

func summarizeText(_ context.Context, in summarizeArgs) (string, error) {
	limit := *cmp.Or(in.MaxChars, new(500))
	if limit < 0 {
		return "", argumentError{errors.New("max_chars must not be negative")}
	}
	// HandoffKit, whose results these match, counts U+001C to U+001F as space.
	words := strings.FieldsFunc(in.Text, func(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f })
	text := []rune(strings.Join(words, " "))
	switch {
	case len(text) <= limit:
		return string(text), nil
	case limit <= 3:
		return string(text[:limit]), nil
	}
	return strings.TrimRight(string(text[:limit-3]), " ") + "...", nil
}

var (
	keyword   = regexp.MustCompile(`\pL[\pL\pM\pN_+-]{2,}`)
	stopWords = []string{"and", "are", "for", "from", "that", "the", "with"}
)

type keywordArgs struct {
	Text string `json:"text"`
}

// extractKeywords ranks words by frequency, and then by first use.
func extractKeywords(_ context.Context, in keywordArgs) ([]string, error) {
	words, counts := []string{}, map[string]int{}
	for _, word := range keyword.FindAllString(strings.ToLower(in.Text), -1) {
		if counts[word]++; counts[word] == 1 && !slices.Contains(stopWords, word) {
			words = append(words, word)
		}
	}
	slices.SortStableFunc(words, func(a, b string) int { return counts[b] - counts[a] })
	return words[:min(10, len(words))], nil
}
