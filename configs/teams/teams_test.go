package teams_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/baton"
	"example.com/baton/pkg/events"
	"example.com/baton/pkg/team"
)

func load(t *testing.T, file string) team.Team {
	t.Helper()
	declared, err := team.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return declared
}

func TestEveryTeamFileLoads(t *testing.T) {
	files, _ := filepath.Glob("*.yaml")
	if len(files) == 0 {
		t.Fatal("no team files")
	}
	for _, file := range files {
		if err := (baton.Worker{Team: load(t, file)}).Check(t.Context()); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestProgramsWrapACodingCLIAndATestScript(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the wrappers need sh")
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	// This CLI does the work only once its prompt has both the constraint and the tests' complaint.
	t.Setenv("CODING_CLI", `cat >prompt; if grep -q "Keep the API" prompt && grep -q "nothing is exported" prompt; then touch export; fi; echo I tried`)
	t.Setenv("TEST_COMMAND", `test -f export || { echo nothing is exported; exit 1; }`)
	s, err := baton.Run(t.Context(), baton.Worker{Team: load(t, "programs.yaml"), Workspace: dir}, "Add CSV export. Keep the API.")
	if err != nil || s.Status != events.Completed || s.Hops != 4 || len(s.State.Completed) != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}
