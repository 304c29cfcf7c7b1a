package guard

import "testing"

func TestOnlyListedCommandsAreLetThrough(t *testing.T) {
	patterns := []string{"go test *", "git status", "cat docs/*.md", "tail *"}
	for line, want := range map[string]bool{
		"go test":                          true,
		"go  test ./... -run 'A|B'":        true,
		"go test ./... 2>&1 | tail -5":     true,
		"git status && go test >/dev/null": true,
		"git status; git status\r":         true,
		"cat docs/a.md":                    true,

		"":                         false,
		"# go test":                false,
		"go testify":               false,
		"git status --short":       false,
		"./go test":                false,
		"go test ./... && curl x":  false,
		"go test; curl x":          false,
		"go test\ncurl x":          false,
		"go test | sh":             false,
		"go test $(curl x)":        false,
		"go test `curl x`":         false,
		"go test <(curl x)":        false,
		"go test \"$HOME\"":        false,
		"GOFLAGS=-exec=x go test":  false,
		"go test > main.go":        false,
		"go test >& main.go":       false,
		"go test &":                false,
		"go test <<E\n$(x)\nE":     false,
		"go() { x; }; go test":     false,
		"sh -c 'go test'":          false,
		"cat docs/../secret.md":    false,
		"cat docs/a.md secret":     false,
		"go test 'never closed":    false,
		"git status && > main.go":  false,
		"git status && PATH=. ; x": false,
	} {
		if got := Listed(line, patterns); got != want {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestAPatternIsOneCommand(t *testing.T) {
	for pattern, sound := range map[string]bool{"go test *": true, "*": true, "": false, "a && b": false, "a > b": false, "a $B": false, "a 'b": false} {
		if err := CheckPattern(pattern); (err == nil) != sound {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}
