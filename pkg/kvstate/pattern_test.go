package kvstate

import (
	"flag"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed=0 picks a new seed each time.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func TestCleanPattern(t *testing.T) {
	for given, want := range map[string]string{
		" ./src//a/ ": "src/a", "src/**": "src/**", ".": "**", `src\*.go`: "src/*.go", `app\\[id\]`: `app/\[id\]`,
	} {
		if got, err := CleanPattern(given); got != want || err != nil {
			t.Errorf("CleanPattern(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
	for given, want := range map[string]string{
		" ": "blank", "/etc": "relative", `C:\src`: "relative", "{a,/b}": "relative", "a/../b": "inside", "{..,a}/x": "inside",
		"a[": "not closed", "{a": "not closed", "[a/b]": "not closed", "\xff": "UTF-8",
		strings.Repeat("{a,b}", 40): "alternatives", strings.Repeat("a", 2000): "longer",
	} {
		if _, err := CleanPattern(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("CleanPattern(%.20q) gave %v, want %q", given, err, want)
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"src", "src/a/b.go", true}, {"src/", "src/a.go", true}, {"src/**", "src", true}, {"src", "src2/a", false},
		{"docs/fr/*", "docs/fr/a/b.md", true}, {"docs/fr/*", "docs/fr", false}, {"*.go", "a/b.go", false},
		{"**/*.go", "b.go", true}, {"**", ".hidden", true}, {"{a,b/{c,d}}/x", "b/d/x", true},
		{`app/\[id\]`, "app/[id]/page.tsx", true}, {"docs/é?", "docs/é日", true}, {"src", "./lib/../src/a", true}, {"a[", "a[", false},
	} {
		if got := Match(c.pattern, c.path); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.path, got)
		}
	}
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"src/**", "src/a.go", true}, {"src/*.go", "src/*.md", false}, {"src/a*", "src/*z", true}, {"docs/de/", "docs/fr/*", false},
		{"src", "src2", false}, {"**/*.go", "docs", true}, {"src/**/*.go", "docs/**/*.go", false}, {"*.{go,md}", "*.{ts,md}", true},
		{"[a-m]*", "[n-z]*", false}, {"[a-m]*", "[!a-l]*", true}, {"??", "???", false}, {"*_test.go", "main.go", false}, {"a[", "b", true},
		{strings.Repeat("*a", 300) + "b", strings.Repeat("a*", 300) + "c", false},
	} {
		if Overlap(c.a, c.b) != c.want || Overlap(c.b, c.a) != c.want {
			t.Errorf("Overlap(%.20q, %.20q) is not %v", c.a, c.b, c.want)
		}
	}
}

func joined(parts *rapid.Generator[string], most int, separator string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(parts, 1, most), func(parts []string) string { return strings.Join(parts, separator) })
}

var (
	someSegment = joined(rapid.SampledFrom([]string{"a", "b", "*", "?", "[ab]", "[!a]", "[b-c]", "{a,b}"}), 2, "")
	somePattern = joined(rapid.OneOf(someSegment, someSegment, rapid.SampledFrom([]string{"a", "b", "**", "{a/b,c}"})), 3, "/")
	somePath    = joined(joined(rapid.SampledFrom([]string{"a", "b", "c"}), 2, ""), 4, "/")
)

// words returns every sequence of 1 to most parts.
func words(parts []string, most int, separator string) []string {
	all := slices.Clone(parts)
	if most > 1 {
		for _, rest := range words(parts, most-1, separator) {
			for _, part := range parts {
				all = append(all, part+separator+rest)
			}
		}
	}
	return all
}

// matcher is Match with the pattern parsed once.
func matcher(pattern string) func(path string) bool {
	_, globs, _ := parsePattern(pattern)
	return func(path string) bool {
		return slices.ContainsFunc(globs, func(g glob) bool { return g.matches(splitPath(path)) })
	}
}

func TestOverlapAndContainsAgreeWithMatch(t *testing.T) {
	t.Parallel()
	paths := words([]string{"a", "b", "c", "ab", "ba", "bb"}, 3, "/")
	rapid.Check(t, func(t *rapid.T) {
		a, b := somePattern.Draw(t, "a"), somePattern.Draw(t, "b")
		inA, inB, overlap, within := matcher(a), matcher(b), Overlap(a, b), contains(a, b)
		for _, path := range paths {
			if inB(path) && (inA(path) && !overlap || !inA(path) && within) {
				t.Fatalf("%q disproves overlap = %v, contains = %v", path, overlap, within)
			}
		}
	})
}

// Two segments of two atoms that share a name share one of three letters at most.
func TestOverlapOfNamesIsExact(t *testing.T) {
	t.Parallel()
	names := words([]string{"a", "b", "c"}, 3, "")
	segments := words([]string{"a", "b", "*", "?", "[!a]", "[b-c]"}, 2, "")
	for _, a := range segments {
		for _, b := range segments {
			inA, inB := matcher(a), matcher(b)
			if want := slices.ContainsFunc(names, func(name string) bool { return inA(name) && inB(name) }); Overlap(a, b) != want {
				t.Errorf("Overlap(%q, %q) is not %v", a, b, want)
			}
		}
	}
}

func TestMatchAgreesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		segments, file := rapid.SliceOfN(someSegment.Filter(func(s string) bool { return s != "**" }), 1, 3).Draw(t, "segments"), somePath.Draw(t, "path")
		names := strings.Split(file, "/")
		want := len(segments) <= len(names)
		for i := 0; want && i < len(segments); i++ {
			want, _ = path.Match(strings.NewReplacer("!", "^", "{a,b}", "[ab]").Replace(segments[i]), names[i])
		}
		if pattern := strings.Join(segments, "/"); Match(pattern, file) != want {
			t.Fatalf("Match(%q, %q) is not %v", pattern, file, want)
		}
	})
}

func FuzzOverlap(f *testing.F) {
	f.Add("src/**/[a-c]*.{go,md}", `src/\[x\]/?.go`, "src/[x]/a.go")
	f.Add("[a-]", "[--a-c]", "-")
	f.Fuzz(func(t *testing.T, a, b, path string) {
		if Match(a, path) && Match(b, path) && !Overlap(a, b) || Overlap(a, b) != Overlap(b, a) {
			t.Fatal("an overlap was missed")
		}
		if clean, err := CleanPattern(a); err == nil && (!doublestar.ValidatePattern(clean) || Match(clean, path) != Match(a, path)) {
			t.Fatalf("the clean form %q means something else", clean)
		}
	})
}
