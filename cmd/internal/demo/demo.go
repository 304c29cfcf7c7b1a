// Package demo is what baton demo runs: a team that builds a small Go calculator,
// the script that stands in for its model, and the verdict on the result.
//
// The demo has one folder, with the team's two files, the project and its two reports.
package demo

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/baton"
	"example.com/baton/cmd/internal/report"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/handoff"
	"example.com/baton/pkg/team"
)

// The names within the demo's folder.
const (
	TeamFile     = "demo.yaml"
	ScriptFile   = "demo.script.yaml"
	Project      = "calculator"
	MarkdownFile = "report.md"
	JSONFile     = "report.json"
)

//go:embed demo.yaml demo.script.yaml
var files embed.FS

// Task returns what the team is asked to do.
func Task() baton.Task {
	return baton.Task{
		Text:        "Build a small calculator CLI in Go (add, subtract, multiply, divide), with tests.",
		Constraints: []string{"Use only the standard library"},
	}
}

// Prepare makes dir ready, or a new temporary folder if dir is empty, and returns the team, whose Dir is that folder.
// It overwrites only what an earlier demo left.
func Prepare(dir string) (t team.Team, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return t, errors.New("the demo builds and tests a Go program, so it needs go on PATH: see https://go.dev/dl/")
	}
	if dir == "" {
		if dir, err = os.MkdirTemp("", "baton-demo-"); err != nil {
			return t, err
		}
	}
	if !exists(filepath.Join(dir, ScriptFile)) {
		for _, name := range []string{TeamFile, Project, MarkdownFile, JSONFile} {
			if path := filepath.Join(dir, name); exists(path) {
				return t, fmt.Errorf("the demo would overwrite %s: choose another workspace", path)
			}
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return t, err
	}
	for _, name := range []string{ScriptFile, TeamFile} {
		data, _ := files.ReadFile(name)
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			return t, err
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, Project), 0o777); err != nil {
		return t, err
	}
	return team.Load(filepath.Join(dir, TeamFile))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Result is the run's report, with the verdict.
type Result struct {
	report.Report
	Workspace string           `json:"workspace"`
	Protocol  handoff.Protocol `json:"protocol"`
	// Test is the tester's last run, or nil if it never ran.
	Test *events.Command `json:"test_result"`
	// Verdict is "passed" or "failed".
	Verdict string `json:"final_status"`
}

// Judge returns the result of a run of the team.
func Judge(t team.Team, r report.Report) Result {
	result := Result{Report: r, Workspace: filepath.Join(t.Dir, Project), Protocol: t.Protocol, Verdict: "passed"}
	for _, c := range slices.Backward(r.Commands) {
		if c.Agent == "tester" {
			result.Test = &c.Command
			break
		}
	}
	if result.Err() != nil {
		result.Verdict = "failed"
	}
	return result
}

// testsRan matches go test's line for a package with tests. It exits with 0 also when there are none.
var testsRan = regexp.MustCompile(`(?m)^ok\s[^\[\n]*$`)

// Err says why the demo failed, or is nil.
func (r Result) Err() error {
	switch {
	case r.Test != nil && r.Test.ExitCode != 0:
		return fmt.Errorf("go test does not pass:\n%s%s", r.Test.Stdout, r.Test.Stderr)
	case r.Status != events.Completed:
		return fmt.Errorf("run %s %s: %s", r.ID, r.Status, r.Error)
	case r.Test == nil || !testsRan.MatchString(r.Test.Stdout):
		return errors.New("go test ran no tests")
	}
	return nil
}

// Save writes the two reports beside the project.
func (r Result) Save() error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	dir := filepath.Dir(r.Workspace)
	markdown := r.Markdown() + "\n## Final status\n\nThe demo " + r.Verdict + ".\n"
	return errors.Join(os.WriteFile(filepath.Join(dir, JSONFile), append(data, '\n'), 0o666), os.WriteFile(filepath.Join(dir, MarkdownFile), []byte(markdown), 0o666))
}
