package syntax

import (
	"slices"
	"strings"
	"testing"
)

func TestBlocksKeepTheirNumbers(t *testing.T) {
	lines := Parse("# Kites\n\nThey fly,\nmostly.\n1. Cut\n   twice\n\n| A |\n|-|\n| b |\n\n<!-- hint -->\n")
	type summary struct {
		number int
		kind   Kind
	}
	want := []summary{{1, Heading}, {3, Paragraph}, {5, Item}, {8, Table}, {12, Comment}}
	for i, first := range want {
		var got []summary
		for _, b := range Blocks(lines[first.number-1:]) {
			got = append(got, summary{b.Number(), b.Kind})
		}
		if !slices.Equal(got, want[i:]) {
			t.Errorf("from line %d: got %v, want %v", first.number, got, want[i:])
		}
	}
}

// CommonMark reads each of these otherwise: see the package comment.
func TestLooseMarkdown(t *testing.T) {
	for text, want := range map[string][]string{
		"1. Run\n   ```\nmake\n   ```\n## Risks": {"Run\n```\nmake\n```", "Risks"},
		"<!-- todo\n## Risks":                    {"<!-- todo", "Risks"},
		"##Risks":                                {"Risks"},
		"- Wind\n• Rain\n⚠ Hail":                 {"Wind", "Rain", "⚠ Hail"},
		"1. Cut\n  - twice\n2. Sew":              {"Cut\n- twice", "Sew"},
	} {
		var got []string
		for _, b := range Blocks(Parse(text)) {
			got = append(got, b.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if b := Blocks(Parse("It flies.\n---"))[0]; b.Kind != Paragraph {
		t.Errorf("a sentence above a divider became %+v", b)
	}
	if _, rows := Blocks(Parse("| A | B |\n|-|-|\n| a | b | c |"))[0].Cells(); !slices.Equal(rows[0], []string{"a", "b", "c"}) {
		t.Errorf("a stray pipe left %q", rows)
	}
}

func TestDeepNestingIsOneBlock(t *testing.T) {
	for _, marker := range []string{"- ", "> ", "1. "} {
		if blocks := Blocks(Parse(strings.Repeat(marker, 500_000) + "x")); len(blocks) != 1 {
			t.Errorf("%q gave %d blocks", marker, len(blocks))
		}
	}
}
