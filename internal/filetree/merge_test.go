package filetree

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "example.com/baton/internal/testkit"
)

func TestMerge(t *testing.T) {
	const clash = "f: a and b changed it in ways that clash; the version of b is in f.conflict-b"
	for _, c := range []struct {
		name             string
		base, a, b, want files
		conflicts        []string
	}{
		{name: "different files", base: files{"f": "1", "gone": "g"}, a: files{"f": "2", "gone": "g", "e": "/"}, b: files{"f": "1", "new": "n"},
			want: files{"f": "2", "new": "n", "e": "/"}},
		{name: "the same change", base: files{"f": "1", "gone": "g"}, a: files{"f": "2", "n": "n"}, b: files{"f": "2", "n": "n"}, want: files{"f": "2", "n": "n"}},
		{name: "different lines", base: files{"f": "1\n2\n3\n"}, a: files{"f": "one\n2\n3\n"}, b: files{"f": "1\ntwo\n3\n4\n"}, want: files{"f": "one\ntwo\n3\n4\n"}},
		{name: "one edit in common", base: files{"f": "1\n2\n3\n"}, a: files{"f": "one\n2\n3\n"}, b: files{"f": "one\n2\nthree\n"}, want: files{"f": "one\n2\nthree\n"}},
		{name: "appends", base: files{"f": "a {\n}\n"}, a: files{"f": "a {\n}\nb {\n}\n"}, b: files{"f": "a {\n}\nc {\n}\n"}, want: files{"f": "a {\n}\nb {\n}\nc {\n}\n"}},
		{name: "appends to an unended line", base: files{"f": "1"}, a: files{"f": "1\n2"}, b: files{"f": "1\n3\n"}, want: files{"f": "1\n2\n3\n"}},
		{name: "mode and content", base: files{"f": "\x001"}, a: files{"f": "x:\x001"}, b: files{"f": "\x002"}, want: files{"f": "x:\x002"}},
		{name: "a new log", a: files{"log": "a"}, b: files{"log": "b\n"}, want: files{"log": "a\nb\n"}},
		{name: "the same entry twice", base: files{"log": "1\n"}, a: files{"log": "1\nok\n"}, b: files{"log": "1\nok\n"}, want: files{"log": "1\nok\nok\n"}},
		{name: "the same line", base: files{"f": "1\n"}, a: files{"f": "a\n"}, b: files{"f": "b\n"}, want: files{"f": "a\n", "f.conflict-b": "b\n"}, conflicts: []string{clash}},
		{name: "the same gap", base: files{"f": "1\n"}, a: files{"f": "a\n1\n"}, b: files{"f": "b\n1\n"}, want: files{"f": "a\n1\n", "f.conflict-b": "b\n1\n"}, conflicts: []string{clash}},
		{name: "both created", a: files{"f": "a\n"}, b: files{"f": "b\n"}, want: files{"f": "a\n", "f.conflict-b": "b\n"}, conflicts: []string{clash}},
		{name: "both filled", base: files{"f": ""}, a: files{"f": "a\n"}, b: files{"f": "b\n"}, want: files{"f": "a\n", "f.conflict-b": "b\n"}, conflicts: []string{clash}},
		{name: "binary", base: files{"f": "\x00\n"}, a: files{"f": "\x00\na"}, b: files{"f": "\x00\nb"}, want: files{"f": "\x00\na", "f.conflict-b": "\x00\nb"}, conflicts: []string{clash}},
		{name: "the name is taken", a: files{"f": "a"}, b: files{"f": "-> b", "f.conflict-b": "old"}, want: files{"f": "a", "f.conflict-b": "old", "f.conflict-b-2": "-> b"},
			conflicts: []string{clash + "-2"}},
		{name: "deleted and changed", base: files{"f": "1", "g": "1"}, a: files{"g": "2"}, b: files{"f": "2"}, want: files{"f": "2", "g": "2"},
			conflicts: []string{"f: a deleted it and b changed it; the changed file is kept", "g: b deleted it and a changed it; the changed file is kept"}},
		{name: "file and directory", a: files{"f": "a"}, b: files{"f/x": "b"}, want: files{"f.conflict-a": "a", "f/x": "b"},
			conflicts: []string{"f: one branch needs it as a directory; the version of a is in f.conflict-a"}},
		{name: "refused", base: files{"log": "1\n", "owned": "o"}, a: files{"log": "2\n"}, b: files{"log": "1\nb\n", "owned": "o"},
			want:      files{"log": "1\nb\n", "log.conflict-a": "2\n", "owned": "o"},
			conflicts: []string{"log: a may not change it (a rule); the version of a is in log.conflict-a", "owned: a may not delete it (a rule)"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			blobs := newMemory()
			rules := func(path string, appending bool) error {
				if path == "owned" || path == "log" && !appending {
					return errors.New("a rule")
				}
				return nil
			}
			sides := []Side{{"a", treeOf(t, blobs, c.a), rules}, {"b", treeOf(t, blobs, c.b), rules}}
			tree, conflicts, err := Merge(t.Context(), blobs, treeOf(t, blobs, c.base), sides, func(path string) bool { return path == "log" })
			NoError(t, err)
			equal(t, filesOf(t, blobs, tree), c.want)
			if !slices.Equal(conflicts, c.conflicts) {
				t.Errorf("got conflicts %q, want %q", conflicts, c.conflicts)
			}
		})
	}
}

func TestMergeLosesNoLineThatABranchWrote(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for round := range 40 {
		blobs, base := newMemory(), randomFiles(r)
		var sides []Side
		var written []string
		for s := range 3 {
			content := base.with(nil)
			if r.IntN(4) == 0 {
				content = randomFiles(r)
			}
			for _, name := range slices.Sorted(maps.Keys(content)) {
				if lines := splitLines(content[name]); len(lines) > 1 && r.IntN(2) == 0 {
					written = append(written, fmt.Sprintf("<%d>", len(written)))
					at := 1 + r.IntN(len(lines))
					content[name] = strings.Join(slices.Replace(lines, at, min(at+r.IntN(2), len(lines)), written[len(written)-1]+"\n"), "")
				}
			}
			side := Side{Name: fmt.Sprint("main/", s), Tree: treeOf(t, blobs, content)}
			if r.IntN(5) == 0 {
				side.Check = func(string, bool) error { return errors.New("no") }
			}
			sides = append(sides, side)
		}
		tree, _, err := Merge(t.Context(), blobs, treeOf(t, blobs, base), sides, nil)
		NoError(t, err)
		merged := fmt.Sprint(filesOf(t, blobs, tree))
		for _, line := range written {
			if n := strings.Count(merged, line); n != 1 {
				t.Fatalf("round %d: %q is there %d times", round, line, n)
			}
		}
	}
}
