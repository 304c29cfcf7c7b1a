package source

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"example.com/baton/pkg/events"
)

// runID returns TEAM-SOURCE-KEY, so that no payload can take the id of another source's run.
// A key that does not fit is replaced by its digest.
func runID(teamName, name, key string) string {
	// With their dashes doubled, the names cannot run into each other or into the key.
	prefix := strings.ReplaceAll(teamName, "-", "--") + "-" + strings.ReplaceAll(name, "-", "--") + "-"
	if events.CheckID(prefix+key) == nil && !strings.HasPrefix(key, "-") {
		return prefix + key
	}
	digest := sha256.Sum256([]byte(teamName + " " + name + " " + key))
	return fmt.Sprintf("%.44s%x", prefix, digest[:10])
}
