//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The daemons get free ports, and none outlives the shell.
const tutorialShell = `set -e
trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT
coordinatord() { exec coordinatord --listen 127.0.0.1:0 --http 127.0.0.1:0 "$@"; }
git config --global user.name test
git config --global user.email test@example.com
`

// glance matches a step that a reader repeats until it shows what the page says.
var glance = regexp.MustCompile(`\Abaton (status|agents)\b.*\n\z`)

// TestTheTutorialCanBeFollowed types the page's sh blocks into one shell. A text block has what the one before it prints.
func TestTheTutorialCanBeFollowed(t *testing.T) {
	for _, program := range []string{"bash", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not on PATH")
		}
	}
	t.Parallel()
	type step struct {
		typed string
		shows []string
	}
	var steps []step
	for _, page := range shipped(t, "docs/tutorial.md") {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			if block[1] == "sh" {
				steps = append(steps, step{typed: block[2]})
			} else {
				steps[len(steps)-1].shows = strings.Split(strings.TrimSpace(block[2]), "\n")
			}
		}
	}

	s := site{T: t, dir: t.TempDir(), env: []string{"GIT_CONFIG_NOSYSTEM=1"}}
	script := tutorialShell
	for i, step := range steps {
		typed := fmt.Sprintf("{\n%s} > ~/step%d", step.typed, i)
		if glance.MatchString(step.typed) {
			for _, line := range step.shows {
				typed += fmt.Sprintf(" && grep -qF %q ~/step%d", line, i)
			}
			typed = fmt.Sprintf("until %s; do ((SECONDS < 50)) || { cat ~/step%d; exit 1; }; sleep 0.05; done", typed, i)
		}
		script += typed + "\n"
	}
	s.start("bash", "-c", script+"wait").exits(0)
	for i, step := range steps {
		for _, line := range step.shows {
			if printed := s.read(fmt.Sprint("step", i)); !strings.Contains(printed, line) {
				t.Errorf("%sdid not print %q:\n%s", step.typed, line, printed)
			}
		}
	}
}
