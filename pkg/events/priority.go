package events

import (
	"fmt"
	"strings"
)

// Priority decides which run goes first when workers or a provider's rate are scarce. Its zero value is normal.
type Priority string

// The priorities besides normal.
const (
	HighPriority Priority = "high"
	LowPriority  Priority = "low"
)

// ParsePriority reads high, normal or low, in any letter case. No text is normal too.
func ParsePriority(text string) (Priority, error) {
	switch p := Priority(strings.ToLower(strings.TrimSpace(text))); p {
	case HighPriority, LowPriority:
		return p, nil
	case "normal", "":
		return "", nil
	}
	return "", fmt.Errorf("a priority is high, normal or low, not %.80q", text)
}
