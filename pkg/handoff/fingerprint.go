package handoff

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// Fingerprint hashes the content of s, to notice a cycle that adds nothing. It
// ignores the sender, receiver, date and reason, and a command that ran again
// with the same exit code. Every process computes the same value.
//
// Deprecated: Only Baton's runtime needs this.
func (s State) Fingerprint() uint64 {
	var h xxhash.Digest
	h.Reset()
	write := func(texts ...string) {
		for _, text := range texts {
			_, _ = h.WriteString(text)
			_, _ = h.WriteString("\xff") // never part of UTF-8
		}
		_, _ = h.WriteString("\xfe")
	}
	write(s.Task, s.Phase, s.Summary, s.Plan, s.Evidence.Branch, s.Evidence.Head)
	for _, list := range s.lists() {
		write(*list...)
	}
	for _, d := range s.Decisions {
		write("decision", d.Decision, d.Rationale)
	}
	for _, n := range s.Notes {
		write("note", n.Title, n.Text)
	}
	for _, r := range s.Retired {
		write("retired", r.Item)
	}
	for _, m := range s.Metadata.members {
		write("metadata", m.key, m.value)
	}
	for _, m := range s.Extra.members {
		write("extra", m.key, m.value)
	}
	write(s.Evidence.Written...)

	// Files and commands are sets: their order and their repeats do not count.
	set := make([]uint64, 0, len(s.Evidence.Files)+len(s.Evidence.Commands))
	for path, hash := range s.Evidence.Files {
		set = append(set, xxhash.Sum64String(path+"\xff"+hash))
	}
	for _, c := range s.Evidence.Commands {
		set = append(set, xxhash.Sum64String(c.Command+"\xfe"+strconv.Itoa(c.ExitCode)))
	}
	slices.Sort(set)
	sum := h.Sum64()
	for _, hash := range slices.Compact(set) {
		sum += hash
	}
	return sum
}
