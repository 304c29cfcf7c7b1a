package progress

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/baton/pkg/events"
)

// Count returns a number with its noun, such as "2 hops".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Usage returns the tokens, how many of them a cache gave or took, and the cost if there is one.
func Usage(u events.Usage) string {
	tokens := Count(u.Tokens(), "token") + Cached(u)
	if u.Cost > 0 {
		return fmt.Sprintf("%s · cost %.4f", tokens, u.Cost)
	}
	return tokens
}

// Cached returns what to put after a count of tokens, such as " (900 cached)", or nothing.
func Cached(u events.Usage) string {
	var parts []string
	if u.CachedTokens > 0 {
		parts = append(parts, fmt.Sprint(u.CachedTokens, " cached"))
	}
	if u.CacheWriteTokens > 0 {
		parts = append(parts, fmt.Sprint(u.CacheWriteTokens, " written to the cache"))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// Duration returns a time in at most six characters, less exact as it grows.
func Duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// JSON returns a value indented, or as it is if it is no JSON.
func JSON(value json.RawMessage) string {
	var indented bytes.Buffer
	if json.Indent(&indented, value, "", "  ") != nil {
		return string(value)
	}
	return indented.String()
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
