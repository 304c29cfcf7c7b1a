package baton_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheGoManualQuotesExamplesThatRun(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	examples := words(string(must(os.ReadFile("example_test.go"))(t)))
	blocks := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("docs/go-api.md"))(t)), -1)
	equal(t, "the manual has code", len(blocks) > 0, true)
	for _, block := range blocks {
		if !strings.Contains(examples, words(block[1])) {
			t.Errorf("example_test.go lacks:\n%s", block[1])
		}
	}
}
