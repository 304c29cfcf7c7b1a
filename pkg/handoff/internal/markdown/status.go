package markdown

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"example.com/baton/pkg/handoff/internal/markdown/syntax"
	"example.com/baton/pkg/handoff/internal/prose"
)

// status is what a checkbox, an emoji or a table cell says about an item.
type status int

const (
	unstated status = iota
	done
	open
)

var (
	openWords = regexp.MustCompile(`\b(?:not|no|pending|todo|to do|open|in progress|wip|blocked|planned|partial|partly|partially|started|deferred|incomplete|failed|next|waiting)\b`)
	doneWords = regexp.MustCompile(`\b(?:done|completed?|finished|shipped|merged|fixed|resolved|closed|implemented|yes)\b`)
)

// cutBox takes a checkbox off the start of text.
func cutBox(text string) (status, string) {
	m := syntax.Checkbox.FindStringSubmatch(text)
	switch {
	case m == nil:
		return unstated, text
	case strings.ContainsAny(m[1], "xX✓✔"):
		return done, text[len(m[0]):]
	}
	return open, text[len(m[0]):]
}

// cutMark takes a status emoji off the start of text.
func cutMark(text string) (status, string) {
	first, size := utf8.DecodeRuneInString(text)
	switch rest := strings.TrimLeft(text[size:], "\ufe0f \t"); {
	case strings.ContainsRune(syntax.DoneMarks, first):
		return done, rest
	case strings.ContainsRune(syntax.OpenMarks, first):
		return open, rest
	}
	return unstated, text
}

// statusOf reads a cell of a status column, or the value of a Status label.
func statusOf(cell string) status {
	for _, cut := range []func(string) (status, string){cutBox, cutMark} {
		if state, _ := cut(strings.TrimLeft(cell, "*_")); state != unstated {
			return state
		}
	}
	// The first word of either kind decides: "not done", but "done, no tests".
	text := prose.Words(cell)
	isOpen, isDone := openWords.FindStringIndex(text), doneWords.FindStringIndex(text)
	switch {
	case isDone != nil && (isOpen == nil || isDone[0] < isOpen[0]):
		return done
	case isOpen != nil:
		return open
	}
	return unstated
}
