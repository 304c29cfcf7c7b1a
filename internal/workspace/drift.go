package workspace

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"example.com/baton/pkg/handoff"
)

// The kinds of [Drift].
const (
	Branch  = "branch"  // another branch is checked out
	Head    = "head"    // commits were made, or taken back
	Changed = "changed" // a file's content differs
	Missing = "missing" // a file is gone
	Created = "created" // a file that was missing is there
)

// Drift is one way in which a workspace differs from what a handoff says.
type Drift struct {
	Kind      string   `json:"kind"`
	Path      string   `json:"path,omitempty"`
	Detail    string   `json:"detail"`              // a sentence that stands alone
	Commits   []string `json:"commits,omitempty"`   // short id and subject, newest first
	Decisions []string `json:"decisions,omitempty"` // those that name the files concerned
}

// Describe puts drift into words for a prompt or a person. It is brief however
// much has changed, and "" if nothing has.
func Describe(drift []Drift) string {
	if len(drift) == 0 {
		return ""
	}
	const maxDrift, maxHeadCommits, maxPerFile = 30, 15, 3
	var text strings.Builder
	text.WriteString("The workspace differs from the handoff:")
	for _, d := range drift[:min(len(drift), maxDrift)] {
		fmt.Fprintf(&text, "\n- %s", oneLine(d.Detail))
		limit := maxPerFile
		if d.Kind == Head {
			limit = maxHeadCommits
		}
		for _, commit := range atMost(limit, d.Commits) {
			fmt.Fprintf(&text, "\n    %s", oneLine(commit))
		}
		for _, decision := range atMost(limit, d.Decisions) {
			fmt.Fprintf(&text, "\n    Decision to check: %s", oneLine(decision))
		}
	}
	if len(drift) > maxDrift {
		fmt.Fprintf(&text, "\n- and %d more", len(drift)-maxDrift)
	}
	return text.String()
}

func fileDrift(kind, name, detail string, since history, decisions []handoff.Decision) Drift {
	return Drift{kind, name, name + " " + detail, since.touching(name).lines(), naming(decisions, name)}
}

// naming returns the decisions that mention one of the files, by its path or by
// the end of it.
func naming(decisions []handoff.Decision, files ...string) []string {
	names := map[string]bool{}
	var spaced []string
	for _, file := range files {
		for name, more := file, true; more; _, name, more = strings.Cut(name, "/") {
			// A bare name with no extension is too often an ordinary word.
			names[name] = names[name] || name == file || strings.ContainsAny(name, "./") || name != strings.ToLower(name)
		}
		if base := path.Base(file); strings.ContainsFunc(base, endsPath) {
			spaced = append(spaced, base)
		}
	}
	var found []string
	for _, d := range decisions {
		text := d.Decision + "\n" + d.Rationale
		if slices.ContainsFunc(spaced, func(name string) bool { return strings.Contains(text, name) }) ||
			slices.ContainsFunc(strings.FieldsFunc(text, endsPath), func(word string) bool { return names[path.Clean(strings.TrimRight(word, "."))] }) {
			found = append(found, d.Decision)
		}
	}
	return found
}

// endsPath includes the scripts that put no space around a file's name.
func endsPath(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@", r) ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
