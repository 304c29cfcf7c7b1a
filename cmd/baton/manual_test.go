package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"example.com/baton/pkg/provider"
	"example.com/baton/pkg/team"
)

var (
	codeBlock  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlugs = regexp.MustCompile(`[^\pL\pN _-]`)
)

// shipped returns the text of the repository's files that match, by their paths from here.
func shipped(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join("../..", pattern))
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
		}
	}
	return texts
}

func manual(t *testing.T) map[string]string {
	t.Helper()
	return shipped(t, "README.md", "CONTRIBUTING.md", "docs/*.md", "examples/*/README.md", "bench/README.md")
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		for _, l := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target := path
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(path), l[1])
			}
			anchors := []string{""}
			for _, h := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(pages[target], ""), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, l[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, l[0][1:])
			}
		}
	}
}

func TestTheManualsExamplesHold(t *testing.T) {
	t.Setenv("TRACKER_TOKEN", "secret")
	t.Setenv("SLACK_WEBHOOK", "https://chat.example.com/hook")
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	tested := words(strings.Join(slices.Collect(maps.Values(shipped(t, "example_test.go", "pkg/*/example_test.go"))), "\n"))
	for path, page := range manual(t) {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			var err error
			switch code := block[2]; block[1] {
			case "sh":
				checkCalls(t, code)
			case "json":
				for values := json.NewDecoder(strings.NewReader(code)); err == nil; {
					err = values.Decode(new(any))
				}
			case "yaml":
				err = checkYAML(code)
			case "go":
				for part := range strings.SplitSeq(code, "\n\n") {
					if !strings.Contains(tested, words(part)) {
						err = fmt.Errorf("no example_test.go has %q", part)
					}
				}
			}
			if err != nil && !errors.Is(err, io.EOF) {
				t.Errorf("%s: %v\n%s", path, err, block[2])
			}
		}
	}
}

// checkYAML reads an example as what it is. A part of a team file first gets the keys that it lacks.
func checkYAML(code string) error {
	var keys map[string]any
	err := yaml.Unmarshal([]byte(code), &keys)
	switch {
	case err != nil, keys["scrape_configs"] != nil: // Prometheus's
	case keys["coordination"] != nil:
		_, err = team.ParseCoordination([]byte(code))
	case keys["*"] != nil:
		_, err = provider.ParseScript([]byte(code))
	default:
		for key, value := range map[string]string{"team": "example", "agents": "[{name: a, role: Work.}]"} {
			if keys[key] == nil {
				code += key + ": " + value + "\n"
			}
		}
		_, err = team.Parse([]byte(code))
	}
	return err
}

func TestTheManualNamesEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range rootCommand().Commands() {
		if name := "`" + cmd.Name(); !strings.Contains(string(manual), name+" ") && !strings.Contains(string(manual), name+"`") {
			t.Errorf("docs/commands.md lacks %s", cmd.Name())
		}
	}
}
