package syntax

import (
	"regexp"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

var colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)

// Tidy removes what copying from a page or a terminal leaves behind unseen.
func Tidy(text string) string {
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\u00a0", " ")
	return strings.Join(prose.Map(strings.Split(text, "\n"), func(l string) string { return strings.TrimRight(l, " \t") }), "\n")
}

// Unwrap removes a fence around the whole document, as chat models write one.
func Unwrap(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	fence := fenceOf(first)
	switch strings.ToLower(strings.TrimSpace(strings.TrimPrefix(first, fence))) {
	case "markdown", "md", "json":
		if inner, closed := strings.CutSuffix(rest, "\n"+fence); fence != "" && closed {
			return inner
		}
	}
	return text
}

// FrontKey matches a line of front matter, and captures its key and its value.
var FrontKey = regexp.MustCompile(`^([A-Za-z][\w -]*):(?:\s+(.*))?$`)

// CutFrontMatter splits off a block of YAML between lines of dashes.
func CutFrontMatter(text string) (front []string, rest string) {
	first, body, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text
	}
	for body != "" {
		var l string
		l, body, _ = strings.Cut(body, "\n")
		l = strings.TrimRight(l, " \t")
		switch {
		case l == "---" || l == "...":
			return front, body
		case front == nil && !FrontKey.MatchString(l):
			return nil, text
		}
		front = append(front, l)
	}
	return nil, text
}
