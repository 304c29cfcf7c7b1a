package kvstate

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var coderRules = Rules{
	Mine:     []string{"src/"},
	Others:   []Owner{{"writer", []string{"docs"}}, {"fixer", []string{"src/**"}}},
	Siblings: []Owner{{"branch b2", []string{"src/ui"}}},
	Zones: []Zone{
		{"docs/CHANGELOG.md", AppendOnly}, {"docs/index.json", Exclusive}, {"src/version.go", CoordinatorOnly},
	},
	Coordinator: "lead",
}

func TestCheck(t *testing.T) {
	lead := Rules{Others: []Owner{{"coder", []string{"src"}}}, Zones: coderRules.Zones, IsCoordinator: true}
	for _, c := range []struct {
		rules     Rules
		path      string
		appending bool
		want      string
	}{
		{coderRules, "README.md", false, "free"},
		{coderRules, "src/a.go", false, "free"},
		{coderRules, "docs/a.md", true, "docs/a.md is owned by writer (docs)"},
		{coderRules, "src/ui/a.go", false, "src/ui/a.go is owned by branch b2 (src/ui)"},
		{coderRules, "docs/CHANGELOG.md", true, "free"},
		{coderRules, "docs/index.json", false, "lease"},
		{coderRules, "src/version.go", true, "src/version.go is coordinator_only: only lead may write it"},
		{lead, "src/version.go", false, "free"},
		{lead, "src/a.go", false, "src/a.go is owned by coder (src)"},
		{lead, "docs/CHANGELOG.md", false, "docs/CHANGELOG.md is append_only: add to its end, and leave what is there"},
	} {
		needsLease, err := c.rules.Check(c.path, c.appending)
		got := map[bool]string{false: "free", true: "lease"}[needsLease]
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}

func TestProtected(t *testing.T) {
	readOnly, except := coderRules.Protected([]string{"src", "docs/index.json"})
	if !slices.Equal(readOnly, []string{"docs/CHANGELOG.md", "src/version.go", "src/ui", "docs"}) || !slices.Equal(except, []string{"docs/index.json"}) {
		t.Errorf("read-only %q, except %q", readOnly, except)
	}
	readOnly, except = Rules{Mine: []string{"src/ui/"}, Others: []Owner{{"all", []string{"src"}}}}.Protected(nil)
	if !slices.Equal(readOnly, []string{"src"}) || !slices.Equal(except, []string{"src/ui"}) {
		t.Errorf("read-only %q, except %q", readOnly, except)
	}
}

func TestCommandsNeverGetMoreThanFileTools(t *testing.T) {
	t.Parallel()
	paths := words([]string{"a", "b"}, 3, "/")
	patterns := rapid.SliceOfN(joined(rapid.SampledFrom([]string{"a", "b", "*", "**"}), 3, "/"), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		r := Rules{
			Mine:          patterns.Draw(t, "mine"),
			Others:        []Owner{{"other", patterns.Draw(t, "others")}},
			Siblings:      []Owner{{"sibling", patterns.Draw(t, "siblings")}},
			IsCoordinator: rapid.Bool().Draw(t, "coordinator"),
		}
		for _, p := range patterns.Draw(t, "zones") {
			r.Zones = append(r.Zones, Zone{p, rapid.SampledFrom([]string{Exclusive, AppendOnly, CoordinatorOnly}).Draw(t, "rule")})
		}
		held := patterns.Draw(t, "held")
		readOnly, except := r.Protected(held)
		for _, path := range paths {
			needsLease, err := r.Check(path, false)
			writable := !covered(readOnly, path) || covered(except, path)
			if writable && (err != nil || needsLease && !covered(held, path)) {
				t.Fatalf("%s is writable under %q except %q: %v", path, readOnly, except, err)
			}
		}
	})
}
