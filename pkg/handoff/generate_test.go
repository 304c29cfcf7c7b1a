package handoff

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/baton/pkg/handoff/internal/prose"
)

// TestMain seeds the property tests; -rapid.seed chooses another seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// awkward are pieces of text that mean something to Markdown, JSON or the reader of documents.
var awkward = []string{"word", "Two words", " ", "  ", "    ", "\n", "\n\n", "\r", "\t", "|", `\`, `\|`, "`", "```", "~~~", "#", "## Next Actions",
	"- ", "- [x] ", "[ ]", "1. ", "---", "===", "**", "*", "_", "<br>", "<context>", "<!--", "-->", "&amp;", "&#10;", "&", ">", "None", "✅", ":",
	"**From:**", "Risks:", " because ", "[a](b)", "\x00", "\x1b", "\u00a0", "\u2028", "\ufeff", "\ufffd", "設定を変える", "🚀", `"`, "{", "a.go", "user", "agent"}

var anyText = rapid.OneOf(
	rapid.Map(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 7), func(pieces []string) string { return strings.Join(pieces, "") }),
	rapid.StringN(0, 12, -1),
)

func listOf[T any](t *rapid.T, item func() T) (list []T) {
	for range rapid.IntRange(0, 3).Draw(t, "items") {
		list = append(list, item())
	}
	return list
}

var anyState = rapid.Custom(func(t *rapid.T) State {
	text := func() string { return anyText.Draw(t, "text") }
	named := func() string { return anyText.Filter(func(s string) bool { return !prose.Blank(s) }).Draw(t, "name") }
	s := State{Task: named(), From: named(), To: named(), Phase: text(), Reason: text(), Summary: text(), Plan: text(), Date: text()}
	for _, list := range s.lists() {
		*list = listOf(t, text)
	}
	unknown := func() unknownKeys {
		return rapid.SampledFrom([]unknownKeys{"", "", "", `{"x":[1]}`}).Draw(t, "unknown")
	}
	s.Decisions = listOf(t, func() Decision { return Decision{text(), text(), text(), unknown()} })
	s.Notes = listOf(t, func() Note { return Note{text(), text(), unknown()} })
	s.Retired = listOf(t, func() Retirement { return Retirement{text(), text(), text(), unknown()} })
	if rapid.Bool().Draw(t, "observed") {
		s.Evidence = Evidence{Branch: text(), Files: map[string]string{text(): ""}, Written: listOf(t, text), unknown: unknown(),
			Commands: listOf(t, func() Command { return Command{text(), text(), -1, unknown()} })}
	}
	value := func() json.RawMessage {
		return rapid.SampledFrom([]json.RawMessage{[]byte(encode(new(text()))), []byte("1.0"), []byte(`{"b":123456789012345678901,"a":null}`),
			[]byte(`{"baton_format":1,"phase":"x"}`)}).Draw(t, "value")
	}
	for _, key := range listOf(t, func() string { return rapid.SampledFrom([]string{text(), parcelKey}).Draw(t, "key") }) {
		s.Metadata = s.Metadata.With(key, value())
	}
	for _, key := range listOf(t, text) {
		s.Extra = s.Extra.With("x"+key, value())
	}
	return s
})

// workedState is a state of the size that a few hops of real work leave.
func workedState(t testing.TB) State {
	return stateOf(t, `{"task":"Add CSV export","from_agent":"architect","to_agent":"coder","phase":"build","reason":"The design is settled",
	"summary":"The columns are chosen.\n\nNothing is written yet.","completed":["Chose the columns","Read RFC 4180"],"pending":["Dates"],
	"decisions":[{"decision":"Use encoding/csv","rationale":"No new dependency","by":"architect"},{"decision":"Stream the rows","rationale":"Exports can be large"}],
	"constraints":["Do not change the public API","Keep `+"`a|b`"+` as it is"],"next_steps":["Write export.go","Test the quoting"],"important_files":["export.go"],
	"errors":["A fixed buffer overflowed"],"risks":["Excel guesses the encoding"],"notes":[{"title":"Set-up","text":"Run make first."}],
	"plan":"docs/plan.md","date":"2026-03-09T10:00:00Z","evidence":{"branch":"main","commands":[{"command":"go test","exit_code":1}]},"metadata":{"ticket":7}}`)
}
