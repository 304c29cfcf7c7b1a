package filetree

import (
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// maxText is the largest file that is compared line by line, in memory.
const maxText = 8 << 20

// texts returns the content of the entries, or nil if one is binary or too large.
func texts(ctx context.Context, blobs Blobs, entries ...entry) ([]string, error) {
	if slices.ContainsFunc(entries, func(e entry) bool { return e.Size > maxText }) {
		return nil, nil
	}
	var all []string
	for _, e := range entries {
		var text strings.Builder
		if err := copyContent(ctx, &text, blobs, e); err != nil || strings.Contains(text.String(), "\x00") {
			return nil, err
		}
		all = append(all, text.String())
	}
	return all, nil
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// An edit replaces the old lines from start up to end.
type edit struct {
	start, end int
	lines      []string
}

// edits returns what turns before into after, in order.
func edits(before, after []string) []edit {
	const rounds = 32 // bounds the work on two files that have little in common
	return refine(nil, before, after, 0, rounds)
}

// refine appends the edits of a passage that starts at offset. The library gives
// up on the middle of a much-changed passage, so that is compared again.
func refine(found []edit, before, after []string, offset, rounds int) []edit {
	// With the common start cut off, an append always shows as one at the end.
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after, offset = before[1:], after[1:], offset+1
	}
	for _, d := range lcs.DiffLines(before, after) {
		gone, added := before[d.Start:d.End], after[d.ReplStart:d.ReplEnd]
		if rounds > 0 && len(gone) > 0 && len(added) > 0 && len(gone) < len(before) {
			found = refine(found, gone, added, offset+d.Start, rounds-1)
		} else {
			found = append(found, edit{offset + d.Start, offset + d.End, added})
		}
	}
	return found
}

// mergeText joins two versions of base. It fails if they change the same lines,
// or add different ones at the same place other than the end.
func mergeText(base, ours, theirs string) (string, bool) {
	// The last newline is merged apart, or adding one would count as an edit of the last line.
	unended := func(text string) bool { return text != "" && !strings.HasSuffix(text, "\n") }
	lines := func(text string) []string {
		if unended(text) {
			text += "\n"
		}
		return splitLines(text)
	}
	old := lines(base)
	all := append(edits(old, lines(ours)), edits(old, lines(theirs))...)
	slices.SortStableFunc(all, func(a, b edit) int {
		if a.start != b.start {
			return a.start - b.start
		}
		return a.end - b.end
	})
	var merged []string
	last := edit{start: -1}
	for _, e := range all {
		samePlace := e.start == last.start && e.end == last.end
		switch {
		case samePlace && slices.Equal(e.lines, last.lines):
			continue
		case e.start < last.end, samePlace && (e.start < len(old) || len(old) == 0):
			return "", false
		}
		merged = append(append(merged, old[last.end:e.start]...), e.lines...)
		last = e
	}
	text := strings.Join(append(merged, old[last.end:]...), "")
	if bare, _ := pick(unended(base), unended(ours), unended(theirs)); bare {
		text = strings.TrimSuffix(text, "\n")
	}
	return text, true
}

// pick merges one value. It fails if the two sides changed it differently.
func pick[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}
