package syntax

import (
	"regexp"
	"strings"

	"example.com/baton/pkg/handoff/internal/prose"
)

var colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)

// Tidy removes what copying from a page or a terminal leaves behind unseen, and a stray fence.
func Tidy(text string) string {
	text = strings.ReplaceAll(colourCode.ReplaceAllString(text, ""), "\u00a0", " ")
	lines := prose.Map(strings.Split(text, "\n"), func(l string) string { return strings.TrimRight(l, " \t") })
	return withoutStrayFence(strings.Join(lines, "\n"))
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

// withoutStrayFence blanks a fence that was meant to close a template with fences of its own, and would
// hide the rest of the text. A gap and a heading follow it, and the next fence, if any, names a language.
func withoutStrayFence(text string) string {
	if !strings.Contains(text, "\n```\n\n#") {
		return text
	}
	lines := Lines(text)
	for i := 1; i+2 < len(lines); i++ {
		if lines[i].Text != "```" || lines[i-1].Code || lines[i+1].Text != "" || !strings.HasPrefix(lines[i+2].Text, "##") {
			continue
		}
		next := EndOf(lines, i+1, func(j int) bool { return fenceOf(lines[j].Text) == "" })
		if next == len(lines) || !closesFence(lines[next].Text, "```") {
			lines[i].Text = ""
			return strings.Join(prose.Map(lines, func(l Line) string { return l.Text }), "\n")
		}
	}
	return text
}
