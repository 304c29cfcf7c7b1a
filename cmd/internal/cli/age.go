package cli

import (
	"fmt"
	"strings"
	"time"
)

// ParseAge reads a flag's Go duration, or number of days.
func ParseAge(flag, text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789") == "" && len(days) <= len("99999") {
		age, err = time.ParseDuration(days + "h")
		age *= 24
	}
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%s %q is not an age such as 720h or 30d", flag, text)
	}
	return age, nil
}

// ParseSince reads --since: an age, or a date in UTC. Without one it returns the zero time.
func ParseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, nil
	}
	age, err := ParseAge("--since", text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w, nor a date such as 2026-03-01", err)
	}
	return time.Now().Add(-age), nil
}
