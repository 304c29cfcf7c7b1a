package source

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"example.com/baton/pkg/events"
)

// keptOfPrefix is as much of a prefix as fits before a digest.
const keptOfPrefix = 44

// runID returns TEAM-SOURCE-KEY, so that no payload can take the id of another source's run.
// A key that does not fit is replaced by its digest.
func runID(teamName, name, key string) string {
	prefix := runPrefix(teamName, name)
	if events.CheckID(prefix+key) == nil && !strings.HasPrefix(key, "-") {
		return prefix + key
	}
	digest := sha256.Sum256([]byte(teamName + " " + name + " " + key))
	return fmt.Sprintf("%.*s%x", keptOfPrefix, prefix, digest[:10])
}

// runPrefix doubles the dashes of the names, so that they cannot run into each other or into the key.
func runPrefix(teamName, name string) string {
	return strings.ReplaceAll(teamName, "-", "--") + "-" + strings.ReplaceAll(name, "-", "--") + "-"
}
