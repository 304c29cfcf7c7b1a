package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/baton/cmd/internal/report"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func TestOnlyTestsThatRanAndPassedCount(t *testing.T) {
	ran := func(agent string, code int, stdout string) report.Command {
		return report.Command{Agent: agent, Command: events.Command{ExitCode: code, Stdout: stdout}}
	}
	pass, fail := ran("tester", 0, "ok  \tcalculator\t0.1s\n"), ran("tester", 1, "FAIL\n")
	for name, c := range map[string]struct {
		status   events.Stage
		commands []report.Command
		want     string
	}{
		"mended":        {events.Completed, []report.Command{fail, pass}, "passed"},
		"broken again":  {events.Completed, []report.Command{pass, fail, ran("reporter", 0, "ok \n")}, "failed"},
		"never tested":  {events.Completed, nil, "failed"},
		"no test files": {events.Completed, []report.Command{ran("tester", 0, "?   \tcalculator\t[no test files]\n")}, "failed"},
		"no tests":      {events.Completed, []report.Command{ran("tester", 0, "ok  \tcalculator\t0.1s [no tests to run]\n")}, "failed"},
		"run failed":    {events.Failed, []report.Command{pass}, "failed"},
	} {
		if got := Judge(team.Team{}, report.Report{Status: c.status, Commands: c.commands}).Verdict; got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestPrepareLeavesAUsersFilesAlone(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, MarkdownFile), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Prepare(dir)
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "would overwrite") || len(left) != 1 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}
